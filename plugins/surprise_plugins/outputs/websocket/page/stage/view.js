// The stage view: one scene, and controls that stay out of the audience's sight.

import { DUET, heatColour, MUTED } from "../colour.js";
import { element, find } from "../dom.js";
import { smoothstep } from "../maths.js";
import { addressWith } from "../options.js";
import { DUET_VOICE } from "../show.js";
import { diamond } from "../surface.js";
import { SCENES } from "./scenes.js";
import { Stage } from "./stage.js";

const AWAKE_MS = 2500;
const MOTE_SECONDS = 4;
const MOST_MOTES = 80;

export class StageView {
  #show;
  #stage;
  #scene;

  constructor(show, _hands, options) {
    this.#show = show;
    this.#stage = new Stage(find("scene"), options);

    const buttons = Object.keys(SCENES).map((name) => {
      const button = element("button", "", name);
      button.onclick = () => {
        history.replaceState(null, "", addressWith({ scene: name }));
        this.#choose(name);
      };
      return button;
    });
    find("scenes").append(...buttons);
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey, altKey }) => {
      if (!(repeat || ctrlKey || metaKey || altKey)) buttons[code.split("Digit")[1] - 1]?.click();
    });
    this.#choose(options.scene);

    find("full-screen").hidden = !document.fullscreenEnabled;
    find("full-screen").onclick = find("scene").ondblclick = toggleFullScreen;
    wakeControls(find("stage"));
    keepScreenOn();
    document.addEventListener("visibilitychange", keepScreenOn);
  }

  draw() {
    const stage = this.#stage;
    // Light adds up, so a storm of surprises would glare, and flicker as it moved.
    stage.exposure = 1 - 0.6 * smoothstep(1.2, 5, this.#show.turmoil);
    stage.frame(() => {
      stage.pen.globalCompositeOperation = "lighter";
      this.#scene.draw(stage, this.#show);
      this.#drawOtherKeys();
    });
  }

  #choose(name) {
    this.#scene = new SCENES[name]();
    for (const button of find("scenes").children) button.ariaPressed = button.textContent === name;
    find("to-analysis").href = addressWith({ view: "analysis" });
  }

  /** Accompaniment and other voices are motes, and the duet's notes are diamonds. */
  #drawOtherKeys() {
    const [stage, show] = [this.#stage, this.#show];
    const { pen, unit } = stage;
    for (const { pitch, at, voice, note } of show.strokes.slice(-MOST_MOTES)) {
      const age = show.now - at;
      if (age > MOTE_SECONDS || (note && voice === show.lead.name)) continue;
      const [x, y] = this.#scene.place(stage, show, pitch, age);
      const alpha = smoothstep(0, 0.1, age) * smoothstep(MOTE_SECONDS, 0, age);
      const colour = voice === DUET_VOICE ? DUET : note ? heatColour(note.heat) : MUTED;
      stage.glow(x, y, 34 * unit, colour, 0.6 * alpha);
      stage.dot(x, y, 2.6 * unit, colour, alpha);
      if (voice === DUET_VOICE) {
        pen.lineWidth = 2 * unit;
        pen.beginPath();
        diamond(pen, x, y, 15 * unit);
        pen.stroke();
      }
    }
  }
}

function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
}

function wakeControls(stage) {
  let timer;
  const sleep = () => {
    stage.classList.remove("awake");
    stage.querySelector(":focus")?.blur(); // Or Enter would press a button that nobody can see.
  };
  const wake = () => {
    stage.classList.add("awake");
    clearTimeout(timer);
    timer = setTimeout(sleep, AWAKE_MS);
  };
  // A finger wakes them only once its tap is over, or the tap would land on a hidden button.
  stage.onpointermove = ({ pointerType }) => pointerType === "mouse" && wake();
  stage.onclick = ({ isTrusted }) => isTrusted && wake(); // The number keys click, unseen.
  stage.addEventListener("focusin", wake);
}

/** MIDI does not count as activity, so the projector would go dark. Browsers may refuse. */
function keepScreenOn() {
  navigator.wakeLock?.request().catch(() => {});
}
