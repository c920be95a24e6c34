// Playing from the page: computer keys, dropped files, and whatever a view adds.

import { find, notify } from "./dom.js";
import { clamp } from "./maths.js";

const FILE_MEGABYTES = 4;
const VELOCITY = 84;

// Keys go by position, so the piano keeps its shape on any keyboard layout.
export const LETTERS = [..."AWSEDFTGYHUJKOLP;"];
const CODES = LETTERS.map((letter) => (letter === ";" ? "Semicolon" : `Key${letter}`));
const OCTAVE_CODES = { KeyZ: -1, KeyX: 1 };

export class Hands {
  base = 60; // The pitch of the first letter.
  #connection;
  #sound;
  #fingers = new Map(); // Pitches, by key code or pointer.
  #isPedalDown = false;

  constructor(connection, sound) {
    this.#connection = connection;
    this.#sound = sound;
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", ({ code, key }) => {
      if (key === "Meta")
        this.#liftAll(); // macOS reports no other release while it is down.
      else if (code === "Space") this.#pedal(false);
      else this.lift(code);
    });
    addEventListener("blur", () => this.#liftAll());
    // Otherwise a button that was clicked would keep the space bar from the pedal.
    addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());
    this.#acceptDrops();
  }

  send(command) {
    this.#connection.send(command);
  }

  press(finger, pitch) {
    if (this.#fingers.get(finger) === pitch) return;
    this.lift(finger);
    this.#sound.invite();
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

  async playFile(file) {
    if (file.size > FILE_MEGABYTES * 2 ** 20) {
      return notify(`${file.name} is over ${FILE_MEGABYTES} MB; use surprise-live play for it`);
    }
    if (!this.#connection.isOpen) return notify("Not connected; start surprise-live and try again");
    this.#sound.invite();
    try {
      this.send(await file.arrayBuffer());
      notify(`Playing ${file.name}`);
    } catch {
      notify(`Cannot read ${file.name}; choose one MIDI file`);
    }
  }

  #keyDown(event) {
    const { code, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const isPedal = code === "Space" && !target.matches("button, select");
    if (!isPedal && !CODES.includes(code) && !(code in OCTAVE_CODES)) return;
    event.preventDefault();
    if (event.repeat) return;
    if (isPedal) this.#pedal(true);
    else if (code in OCTAVE_CODES) this.shift(OCTAVE_CODES[code]);
    else this.press(code, this.base + CODES.indexOf(code));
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
      if (file) this.playFile(file);
    });
  }
}
