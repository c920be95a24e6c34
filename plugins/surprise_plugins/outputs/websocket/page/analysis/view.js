// The analysis view: what was played, what was expected, and the numbers.

import { find } from "../dom.js";
import { clamp } from "../maths.js";
import { addressWith } from "../options.js";
import { Surface } from "../surface.js";
import { drawCurves } from "./curves.js";
import { showInvitation } from "./invitation.js";
import { Keyboard } from "./keyboard.js";
import { Meters } from "./meters.js";
import { Readout } from "./readout.js";
import { drawRoll } from "./roll.js";
import { showStatus } from "./status.js";
import { drawTrace } from "./trace.js";

const TEXT_SECONDS = 1 / 25; // Changing text costs a layout, and nobody reads faster.
const PIXELS_PER_SECOND = 84;

export class AnalysisView {
  #roll;
  #curves;
  #trace;
  #show;
  #options;
  #panels;
  #written = -Infinity;
  #hello = null;
  #status = null;

  constructor(show, hands, options) {
    this.#roll = new Surface(find("roll"), options);
    this.#curves = new Surface(find("curves"), options);
    this.#trace = new Surface(find("trace"), options);
    this.#show = show;
    this.#options = options;
    this.#panels = [new Keyboard(hands), new Readout(hands), new Meters()];

    const file = find("file");
    find("open").onclick = () => file.click();
    file.onchange = () => {
      hands.upload.play(file.files[0]);
      file.value = ""; // So that the same file can be chosen again.
    };
    find("stop").onclick = () => hands.upload.stop();
    find("reset").onclick = () => hands.send({ type: "reset" });
    find("voice").onchange = ({ target }) => {
      options.voice = target.value || null;
      show.pin(options.voice);
      history.replaceState(null, "", addressWith({ voice: options.voice }));
      this.#linkStage();
    };
    this.#linkStage();
  }

  draw() {
    const show = this.#show;
    const timeline = this.#timeline();
    this.#roll.frame(() => drawRoll(this.#roll, show, timeline));
    this.#curves.frame(() => drawCurves(this.#curves, show, timeline));
    this.#trace.frame(() => drawTrace(this.#trace, show, timeline));

    if (show.now - this.#written < TEXT_SECONDS) return;
    this.#written = show.now;
    markWhatScrolls();
    for (const panel of this.#panels) panel.update(show);
    showInvitation(show);
    find("trace").hidden = !show.hello?.signals.sound_surprisal;
    if (show.hello !== this.#hello) this.#listVoices(show.hello.voices);
    if (show.hello !== this.#hello || show.status !== this.#status) showStatus(show);
    this.#hello = show.hello;
    this.#status = show.status;
  }

  /** The time axis that the roll and the curves share. */
  #timeline() {
    const { width } = this.#roll;
    const { now } = this.#show;
    const left = 42;
    const playhead = width - clamp(0.22 * width, 104, 320);
    const seconds = this.#options.seconds ?? clamp((playhead - left) / PIXELS_PER_SECOND, 5, 12);
    const x = (at) => playhead - ((now - Math.min(at, now)) / seconds) * (playhead - left);
    return { left, playhead, since: now - seconds, x };
  }

  #linkStage() {
    find("to-stage").href = addressWith({ view: "stage" });
  }

  #listVoices(voices) {
    const menu = find("voice");
    const choices = voices.map(
      (name) => new Option(name, name, false, name === this.#options.voice),
    );
    menu.replaceChildren(new Option("Any voice", ""), ...choices);
    menu.hidden = voices.length < 2;
  }
}

/** A phone shows no scroll bar until it is scrolled. */
function markWhatScrolls() {
  for (const box of document.querySelectorAll(".scrolls")) {
    box.classList.toggle("more", box.scrollHeight - box.scrollTop - box.clientHeight > 2);
  }
}
