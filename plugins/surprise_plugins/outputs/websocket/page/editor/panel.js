// The open editor. The show holds every edit, so this only shows its tables and asks for changes.

import { find, setText } from "../dom.js";
import { complain, finishTyping, forgetTyping, isTyping, offer, sentence } from "./fields.js";
import { Lists } from "./lists.js";
import { MappingForm } from "./mapping.js";
import { Scope } from "./scope.js";
import { SignalForms } from "./signal.js";
import { ownValue, place, withDefaults } from "./tables.js";

export class Panel {
  #requests;
  #options;
  #lists = new Lists((key) => this.#choose(key));
  #scope;
  #mappingForm;
  #signalForms;
  #tables = null;
  #readings = { values: {}, sent: {}, wiggled: null };
  #chosen = null; // A mapping's id, or a signal's name.
  #voice = null; // Whose signals are being read.

  constructor(requests, options) {
    this.#requests = requests;
    this.#options = options;
    this.#scope = new Scope(options);
    // A field may be left because its table has gone.
    const edit = (changes) => (this.#chosen === null ? {} : this.#edit(this.#chosen, changes));
    this.#mappingForm = new MappingForm(edit, this.#scope);
    this.#signalForms = new SignalForms(edit, (keys) =>
      this.#add(undefined, { signal: this.#chosen, voice: this.#voice, ...keys }),
    );

    for (const field of document.querySelectorAll("#editor :is(input, textarea)")) {
      Object.assign(field, { spellcheck: false, autocapitalize: "off", autocomplete: "off" });
    }
    for (const type of ["save", "revert"]) find(type).onclick = () => this.#keep(type);
    find("back").onclick = () => this.#back();
    find("remove").onclick = () => this.#remove();
    find("wiggle").onclick = () => {
      const isWiggling = this.#readings.wiggled === this.#chosen;
      this.#ask({ type: "wiggle", id: isWiggling ? null : this.#chosen });
    };
    find("finder").oninput = ({ target }) => this.#lists.filter(target.value);
    find("finder").onsubmit = (event) => {
      event.preventDefault();
      this.#name(event.target.elements.name);
    };
  }

  /** Call it on opening, and again for a new connection. */
  watch() {
    this.#voice = this.#wantedVoice();
    this.#ask({ type: "editor", voice: this.#voice });
  }

  follow(message) {
    if (message.type === "tables") this.#takeTables(message);
    if (message.type === "readings") this.#takeReadings(message);
    if (message.type === "ports") {
      offer(
        find("midi-outputs"),
        message.outputs.map((name) => [name, name]),
      );
    }
  }

  /** Gives up the typing, or else the choice. False if there was neither. */
  escape() {
    if (!isTyping()) return this.#back();
    forgetTyping(find("chosen"));
    this.#show();
    return true;
  }

  #back() {
    const chosen = this.#chosen;
    if (chosen === null) return false;
    this.#choose(null);
    this.#lists.focus(chosen);
    return true;
  }

  draw(now) {
    if (this.#chosen === null) return;
    const { low, high } = this.#tables.signals[this.#signal];
    this.#scope.draw(now, [low, high], this.#mapping);
  }

  get #mapping() {
    const mapping = this.#tables?.mappings.find(([id]) => id === this.#chosen)?.[1];
    return mapping && withDefaults(mapping, this.#tables);
  }

  get #signal() {
    return this.#mapping?.signal ?? this.#chosen;
  }

  #wantedVoice() {
    if (this.#mapping) return this.#mapping.voice;
    const voices = this.#tables?.voices ?? [];
    return voices.includes(this.#options.voice) ? this.#options.voice : (voices[0] ?? null);
  }

  async #ask(command) {
    const reply = await this.#requests.ask(command);
    setTimeout(() => this.#show()); // After whoever asked has dealt with its field.
    return reply;
  }

  /** With no `key` it adds a mapping, and with null for `changes` it removes a table. */
  #edit(key, changes) {
    const { revision } = this.#tables;
    const table =
      typeof key === "string" ? { type: "signal", name: key } : { type: "mapping", id: key };
    return this.#ask({ ...table, revision, changes });
  }

  async #add(key, changes) {
    const reply = await this.#edit(key, changes);
    if (!reply.mistake) this.#choose(reply.id);
    return reply;
  }

  async #name(field) {
    const name = field.value.trim();
    if (!name) return complain(field, "type a name for the new signal first");
    const exists = Object.hasOwn(this.#tables.signals, name);
    const { mistake } = exists ? {} : await this.#add(name, { formula: "level" });
    complain(field, mistake);
    if (mistake) return;
    if (exists) this.#choose(name);
    field.value = "";
    this.#lists.filter("");
  }

  async #remove() {
    const { mistake } = await this.#edit(this.#chosen, null);
    complain(find("remove"), mistake);
    if (!mistake && !this.#back()) this.#lists.focus();
  }

  async #keep(type) {
    if (type === "revert") forgetTyping(find("editor"));
    finishTyping();
    const { mistake } = await this.#ask({ type });
    setText(find("save-mistake"), mistake ? sentence(mistake) : "");
  }

  #choose(key) {
    finishTyping();
    this.#chosen = key;
    forgetTyping(find("chosen"));
    if (typeof key === "string") this.#signalForms.reset(key, this.#tables);
    this.#startAfresh();
    this.#show(true);
    if (key === null) return;
    find("chosen").scrollTop = 0;
    find("chosen-name").focus();
  }

  #startAfresh() {
    this.#mappingForm.reset();
    this.#scope.clear();
    this.#takeReadings(this.#readings);
  }

  #takeTables(tables) {
    const [old, mapping, signal] = [this.#tables, this.#mapping, this.#signal];
    this.#tables = tables;
    if (mapping && tables.revision !== old.revision) {
      // The ids are new. Nobody must go on dragging another mapping, or another song's.
      const isIt = ([, other]) => other.signal === signal && place(other) === place(mapping);
      this.#chosen =
        (tables.preset === old.preset ? tables.mappings.find(isIt)?.[0] : null) ?? null;
    }
    if (!Object.hasOwn(tables.signals, this.#signal)) this.#chosen = null;
    if (this.#signal !== signal) this.#startAfresh();
    if (tables.is_saved) setText(find("save-mistake"), "");
    this.#show();
  }

  #takeReadings(readings) {
    this.#readings = readings;
    this.#lists.read(readings);
    const value = ownValue(readings.values, this.#signal);
    const isOwnVoice = readings.voice === this.#wantedVoice();
    this.#scope.add(isOwnVoice ? value : undefined, readings.sent[this.#chosen]);
    const isWiggling = readings.wiggled !== null && readings.wiggled === this.#chosen;
    find("wiggle").ariaPressed = String(isWiggling);
    if (this.#tables) setText(find("save-state"), state(this.#tables, readings));
  }

  /** While changes are on their way, the fields are ahead of the tables. */
  #show(isNewChoice = false) {
    const [tables, chosen, mapping] = [this.#tables, this.#chosen, this.#mapping];
    if (!tables) return;
    this.#lists.show(tables, chosen);
    this.#lists.read(this.#readings);
    setText(find("save-state"), state(tables, this.#readings));
    // Not `disabled`, which would drop the focus.
    find("save").ariaDisabled = find("revert").ariaDisabled = String(tables.is_saved);
    find("save").hidden = tables.file === null;
    find("keeping").hidden = !tables.text;
    find("kept").value = tables.text;
    find("chosen").hidden = chosen === null;
    if (this.#wantedVoice() !== this.#voice && !find("editor").hidden) this.watch();
    if (chosen === null || (this.#requests.isBusy && !isNewChoice)) return;

    setText(find("chosen-name"), mapping ? `${mapping.signal} → ${place(mapping)}` : chosen);
    setText(find("chosen-about"), tables.signals[this.#signal].about);
    find("wiggle").hidden = find("mapping-form").hidden = !mapping;
    find("signal-forms").hidden = Boolean(mapping);
    find("remove").hidden = !mapping && !Object.hasOwn(tables.own_signals, chosen);
    if (mapping) this.#mappingForm.show(mapping, tables);
    else this.#signalForms.show(chosen, tables);
  }
}

function state({ file, is_saved, was_overruled }, { wiggled }) {
  if (wiggled !== null) return "One mapping is wiggling, and the others hold still";
  if (was_overruled) return `${file} was saved elsewhere, which undid edits here`;
  if (file === null) return "No settings file: edits last until the show ends";
  return is_saved ? `As saved in ${file}` : `Playing, but not yet saved in ${file}`;
}
