// The stage view: one scene, and controls that stay out of the audience's sight.

import { strokeColour } from "../colour.js";
import { element, find } from "../dom.js";
import { flashOf } from "../flash.js";
import { smoothstep } from "../maths.js";
import { DUET_VOICE } from "../music.js";
import { addressWith } from "../options.js";
import { diamond } from "../surface.js";
import { SCENES } from "./scenes.js";
import { ration, Stage } from "./stage.js";

const AWAKE_MS = 2500;
const MOTE_SECONDS = 4;
const MOST_MOTES = 80;
const TURN_SECONDS = 5;
const MOST_TURNS = 3;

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
      this.#drawTurns();
      this.#drawOtherKeys();
    });
  }

  #choose(name) {
    this.#scene = new SCENES[name]();
    for (const button of find("scenes").children) button.ariaPressed = button.textContent === name;
    find("to-analysis").href = addressWith({ view: "analysis" });
  }

  /** A surprising note lights one place. A surprising chord crosses the whole scene, in silver. */
  #drawTurns() {
    const [stage, show] = [this.#stage, this.#show];
    const turns = show.recent(TURN_SECONDS, MOST_TURNS + 2, show.turns);
    for (const [chord, room] of ration(turns, show.now, MOST_TURNS, () => 1)) {
      const age = show.now - chord.at;
      const arrival = smoothstep(0, chord.flash ? 0.2 : 0.8, age);
      const light = room * chord.jolt * arrival * smoothstep(TURN_SECONDS, 1, age);
      this.#scene.drawChord(stage, show, { chord, age, light, flash: flashOf(chord, show.now) });
    }
  }

  /** Keys that the scene is not built from are motes, and the duet's notes are diamonds. */
  #drawOtherKeys() {
    const [stage, show] = [this.#stage, this.#show];
    const { pen, unit } = stage;
    for (const stroke of show.strokes.slice(-MOST_MOTES)) {
      const { pitch, at, voice, note, heat, presence } = stroke;
      const age = show.now - at;
      if (age > MOTE_SECONDS || note?.isFeatured) continue;
      const [x, y] = this.#scene.place(stage, show, pitch, age);
      const alpha = presence * smoothstep(0, 0.1, age) * smoothstep(MOTE_SECONDS, 0, age);
      const [colour, size] = [strokeColour(stroke), unit * (1 + 0.6 * heat ** 2)];
      stage.glow(x, y, 34 * size, colour, 0.6 * alpha);
      stage.flare(x, y, stroke, show.now);
      stage.dot(x, y, 2.6 * size, colour, alpha);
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
