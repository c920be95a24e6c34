// The show's settings in the analysis view: presets, a mistake in the file, and the editor's door.

import { find, notify, setText } from "../dom.js";
import { offer } from "./fields.js";
import { Panel } from "./panel.js";
import { Requests } from "./requests.js";

export class Editor {
  #button = find("edit");
  #requests;
  #options;
  #panel = null;
  #loading = null;
  #canPlay = false;

  constructor(hands, options) {
    this.#requests = new Requests((command) => hands.send(command));
    this.#options = options;
    this.#button.onclick = () => (this.#isOpen ? this.#close() : this.#open());
    find("preset").onchange = ({ target }) => hands.send({ type: "preset", name: target.value });
  }

  follow(message) {
    if (message.type === "hello") this.#welcome(message);
    if (message.type === "setup") showSetup(message);
    if (message.type === "edited") this.#requests.answer(message);
    if (message.type === "tables") this.#button.classList.toggle("unsaved", !message.is_saved);
    if (message.type === "refusal" && message.reason.startsWith("not a command")) {
      this.#requests.answer({ mistake: message.reason });
    }
    this.#panel?.follow(message);
  }

  interrupt() {
    this.#canPlay = false;
    this.#requests.abandon();
    if (this.#panel) find("editor").inert = true;
  }

  draw(now) {
    if (this.#isOpen) this.#panel.draw(now);
  }

  get #isOpen() {
    return this.#button.ariaExpanded === "true";
  }

  #welcome({ can_play, state }) {
    const isBack = can_play && !this.#canPlay;
    this.#canPlay = can_play;
    this.#button.hidden = !can_play;
    this.#button.disabled = false; // It was there already, or the header might now wrap.
    showSetup(state.find(({ type }) => type === "setup") ?? {});
    if (!this.#panel) return;
    find("editor").inert = !can_play;
    if (!can_play) this.#reveal(false);
    if (isBack && this.#isOpen) this.#panel.watch();
  }

  async #open() {
    try {
      this.#loading ??= this.#load();
      await this.#loading;
    } catch {
      this.#loading = null;
      return notify("Cannot open the editor; check that the show is running");
    }
    if (!this.#canPlay) return;
    this.#reveal(true);
    this.#panel.watch();
    this.#requests.ask({ type: "ports" });
    find("lists").focus();
  }

  #close() {
    this.#reveal(false);
    this.#requests.ask({ type: "editor", open: false });
    this.#button.focus();
  }

  #reveal(isOpen) {
    this.#button.ariaExpanded = String(isOpen);
    find("editor").hidden = !isOpen;
  }

  async #load() {
    const markup = await (await fetch(new URL("panel.html", import.meta.url))).text();
    const section = new DOMParser().parseFromString(markup, "text/html").getElementById("editor");
    section.onkeydown = ({ key }) => {
      if (key === "Escape" && !this.#panel.escape()) this.#close();
    };
    find("plots").before(section);
    this.#panel = new Panel(this.#requests, this.#options);
  }
}

function showSetup({ preset, presets = [], mistake }) {
  const menu = find("preset");
  offer(menu, [["No preset", ""], ...presets.map((name) => [name, name])]);
  menu.value = preset ?? "";
  menu.hidden = presets.length === 0;
  setText(find("mistake"), mistake ?? "");
}
