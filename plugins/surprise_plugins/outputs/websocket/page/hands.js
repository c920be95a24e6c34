// Playing from the page: computer keys, dropped files, and whatever a view adds.

import { find } from "./dom.js";
import { clamp } from "./maths.js";

const VELOCITY = 84;

// Keys go by position, so the piano keeps its shape on any keyboard layout.
export const LETTERS = [..."awsedftgyhujkolp;"];
const CODES = LETTERS.map((letter) =>
  letter === ";" ? "Semicolon" : `Key${letter.toUpperCase()}`,
);
const OCTAVE_CODES = { KeyZ: -1, KeyX: 1 };
const FIELDS = "textarea, input:not([type=range])"; // These keep their keys.

export class Hands {
  base = 60; // The pitch of the first letter.
  #connection;
  #sound;
  #fingers = new Map(); // Pitches, by key code or pointer.
  #isPedalDown = false;

  constructor(connection, sound, upload) {
    this.upload = upload;
    this.#connection = connection;
    this.#sound = sound;
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => this.#keyUp(event));
    addEventListener("blur", () => this.#liftAll());
    this.#acceptDrops();
  }

  send(command) {
    this.#connection.send(command);
  }

  press(finger, pitch) {
    if (this.#fingers.get(finger) === pitch) return;
    this.lift(finger);
    this.#sound.invite(pitch);
    this.#fingers.set(finger, pitch);
    this.send({ type: "note", pitch, velocity: VELOCITY });
  }

  lift(finger) {
    const pitch = this.#fingers.get(finger);
    if (this.#fingers.delete(finger) && ![...this.#fingers.values()].includes(pitch)) {
      this.send({ type: "note", pitch, velocity: 0 });
    }
  }

  shift(octaves) {
    this.base = clamp(this.base + 12 * octaves, 24, 96);
  }

  /** Space is the pedal wherever the focus is, so that it can never press Reset. Enter presses. */
  #keyDown(event) {
    const { code, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches(FIELDS)) return;
    const isPedal = code === "Space";
    if (!isPedal && !CODES.includes(code) && !(code in OCTAVE_CODES)) return;
    event.preventDefault();
    if (event.repeat) return;
    if (isPedal) this.#pedal(true);
    else if (code in OCTAVE_CODES) this.shift(OCTAVE_CODES[code]);
    else this.press(code, this.base + CODES.indexOf(code));
  }

  #keyUp(event) {
    // macOS reports no other release while Meta is down.
    if (event.key === "Meta") return this.#liftAll();
    if (event.code !== "Space") return this.lift(event.code);
    if (this.#isPedalDown) event.preventDefault(); // A button is pressed on release.
    this.#pedal(false);
  }

  #pedal(down) {
    if (down !== this.#isPedalDown) this.send({ type: "pedal", down });
    this.#isPedalDown = down;
  }

  #liftAll() {
    for (const finger of this.#fingers.keys()) this.lift(finger);
    this.#pedal(false);
  }

  #acceptDrops() {
    addEventListener("dragover", (event) => {
      event.preventDefault();
      find("drop").hidden = !event.dataTransfer.types.includes("Files");
    });
    addEventListener("dragleave", () => (find("drop").hidden = true));
    addEventListener("drop", (event) => {
      event.preventDefault();
      find("drop").hidden = true;
      const [file] = event.dataTransfer.files;
      if (file) this.upload.play(file);
    });
  }
}
