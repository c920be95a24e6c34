// The button that turns sound on, and what is sounding: keys, with the pedal, or a file.

import { DUET_VOICE, SOUND_INPUT } from "./music.js";
import { Playback } from "./playback.js";
import { Synth } from "./synth.js";

const POLYPHONY = 32;

export class Sound {
  #button;
  #wanted;
  #synth = null;
  #tones = new Map(); // By voice and pitch, oldest first.
  #pedals = new Set();
  #playbacks = []; // The file that is playing, and the one that is to replace it.
  #monitors;
  #level = null; // The latest, while its sound lasts.
  #isFilePlaying = false;
  #ownPitches = new Set(); // Played from this page, and not yet back from the show.

  /** `sound` is true, false, or null to wait until the user plays something from this page. */
  constructor(button, { sound, monitor }) {
    this.#button = button;
    this.#monitors = monitor;
    this.#want(sound);
    button.onclick = () => this.#want(button.ariaPressed !== "true");
    // A browser holds sound back until a gesture, and which events count varies.
    for (const type of ["click", "keydown", "touchend"]) {
      addEventListener(type, () => this.#wanted && this.#synth.context.resume());
    }
  }

  /** The user has played something, and presumably wants to hear it. */
  invite(pitch) {
    if (this.#wanted === null) this.#want(true);
    this.#ownPitches.add(pitch);
  }

  /** This page has sent the whole of a file, which the show may now play. */
  expect(file) {
    this.#playbacks.push(new Playback(file));
  }

  follow(message) {
    this.#closePlaybacks((playback) => playback.isEndedBy(message));
    for (const playback of this.#playbacks) playback.follow(message, this.#isOn);
    // A file that replaces one of the same name does not change the status.
    const latest = this.#playbacks.findLastIndex(({ hasBegun }) => hasBegun);
    this.#closePlaybacks((_, index) => index < latest);

    if (message.type === "hello") for (const each of message.state) this.#watchInputs(each);
    if (message.type === "pedal") this.#pedal(message.voice, message.down);
    if (message.type === "key") this.#followKey(message);
    this.#watchInputs(message);
  }

  interrupt() {
    this.#silence();
    this.#pedals.clear();
    this.#closePlaybacks(() => true);
    this.#level = null;
  }

  #closePlaybacks(isOver) {
    const over = this.#playbacks.filter(isOver);
    for (const playback of over) playback.close();
    this.#playbacks = this.#playbacks.filter((playback) => !over.includes(playback));
  }

  #watchInputs(message) {
    if (message.type === "level") this.#level = message;
    if (message.type !== "status") return;
    this.#isFilePlaying = Boolean(message.playing);
    const isOver = this.#level?.is_live ? !message.inputs.includes(SOUND_INPUT) : !message.playing;
    if (isOver) this.#level = null;
  }

  /** Whether a key was found in sound that is heard as it is. A microphone would also feed back. */
  #isHeardAlready({ voice, pitch, confidence }) {
    if (this.#ownPitches.delete(pitch) || voice !== this.#level?.voice) return false;
    if (!this.#level.is_live) return this.#playbacks.some(({ isHeard }) => isHeard);
    return !this.#monitors && !(this.#isFilePlaying && confidence === 1);
  }

  #followKey(key) {
    const { voice, pitch, velocity } = key;
    const id = `${pitch} ${voice}`;
    if (velocity || !this.#pedals.has(voice)) this.#release(id);
    else if (this.#tones.has(id)) this.#tones.get(id).isHeld = false;
    // The key that wakes the audio comes back before it has started, and should still be heard.
    const isStarting = this.#wanted && navigator.userActivation?.isActive;
    if (velocity && !this.#isHeardAlready(key) && (this.#isOn || isStarting)) {
      if (this.#tones.size >= POLYPHONY) this.#release(this.#tones.keys().next().value);
      const release = this.#synth.strike(pitch, velocity, voice === DUET_VOICE ? "reed" : "tine");
      this.#tones.set(id, { voice, release, isHeld: true });
    }
  }

  #silence() {
    for (const id of this.#tones.keys()) this.#release(id);
    for (const playback of this.#playbacks) playback.pause();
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
      this.#silence();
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
