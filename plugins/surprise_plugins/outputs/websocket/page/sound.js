// The button that turns sound on, and which keys are sounding, with the pedal.

import { DUET_VOICE } from "./music.js";
import { Synth } from "./synth.js";

const POLYPHONY = 32;

export class Sound {
  #button;
  #wanted;
  #synth = null;
  #tones = new Map(); // By voice and pitch, oldest first.
  #pedals = new Set();

  /** `wanted` is true, false, or null to wait until the user plays something from this page. */
  constructor(button, wanted) {
    this.#button = button;
    this.#want(wanted);
    button.onclick = () => this.#want(button.ariaPressed !== "true");
    // A browser holds sound back until a gesture, and which events count varies.
    for (const type of ["click", "keydown", "touchend"]) {
      addEventListener(type, () => this.#wanted && this.#synth.context.resume());
    }
  }

  /** The user has played something, and presumably wants to hear it. */
  invite() {
    if (this.#wanted === null) this.#want(true);
  }

  follow({ type, voice, pitch, velocity, down }) {
    if (type === "pedal") this.#pedal(voice, down);
    if (type !== "key") return;
    const id = `${pitch} ${voice}`;
    if (velocity || !this.#pedals.has(voice)) this.#release(id);
    else if (this.#tones.has(id)) this.#tones.get(id).isHeld = false;
    // The key that wakes the audio comes back before it has started, and should still be heard.
    const isStarting = this.#wanted && navigator.userActivation?.isActive;
    if (velocity && (this.#isOn || isStarting)) {
      if (this.#tones.size >= POLYPHONY) this.#release(this.#tones.keys().next().value);
      const release = this.#synth.strike(pitch, velocity, voice === DUET_VOICE ? "reed" : "tine");
      this.#tones.set(id, { voice, release, isHeld: true });
    }
  }

  releaseAll() {
    for (const id of this.#tones.keys()) this.#release(id);
    this.#pedals.clear();
  }

  get #isOn() {
    return Boolean(this.#wanted) && this.#synth.context.state === "running";
  }

  #want(wanted) {
    this.#wanted = wanted;
    if (wanted) {
      this.#synth ??= new Synth();
      this.#synth.context.onstatechange = () => this.#label();
      this.#synth.context.resume();
    } else {
      for (const id of this.#tones.keys()) this.#release(id);
    }
    this.#label();
  }

  #label() {
    this.#button.textContent = this.#isOn ? "Sound is on" : "Turn sound on";
    this.#button.ariaPressed = this.#isOn;
    this.#button.classList.toggle("asking", !this.#isOn && this.#wanted !== false);
  }

  #pedal(voice, down) {
    if (down) return this.#pedals.add(voice);
    this.#pedals.delete(voice);
    for (const [id, tone] of this.#tones) {
      if (tone.voice === voice && !tone.isHeld) this.#release(id);
    }
  }

  #release(id) {
    this.#tones.get(id)?.release();
    this.#tones.delete(id);
  }
}
