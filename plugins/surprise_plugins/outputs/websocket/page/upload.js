// Sends a file in parts, each once the last has left, so that keys played meanwhile get through.

import { find, notify, setText } from "./dom.js";
import { percent } from "./music.js";

const MEGABYTE = 2 ** 20; // Also the size of a part.
const MOST_MEGABYTES = 256;
const QUIET_MS = 300; // A file that goes faster needs no progress.

export class Upload {
  #connection;
  #sound;
  #file = null; // The one that is on its way.
  #canPlay = false;

  constructor(connection, sound) {
    this.#connection = connection;
    this.#sound = sound;
  }

  follow({ type, can_play }) {
    if (type === "hello") this.#canPlay = can_play;
  }

  interrupt() {
    if (this.#file) notify(`The connection was lost while sending ${this.#file.name}; try again`);
    this.#end();
  }

  /** Stops whatever file is playing, and one that is still being sent. */
  stop() {
    if (this.#file) this.#connection.send({ type: "play", name: "" }); // The show drops its parts.
    this.#end();
    this.#connection.send({ type: "stop" });
  }

  async play(file) {
    const { name, size } = file;
    if (size > MOST_MEGABYTES * MEGABYTE) {
      return notify(`${name} is over ${MOST_MEGABYTES} MB; use surprise-live play for it`);
    }
    if (!this.#connection.isOpen) return notify("Not connected; start surprise-live and try again");
    if (!this.#canPlay) return notify("Watching only: to play, add ?token= to the address");
    this.#sound.invite();
    this.#end();
    this.#file = file;
    this.#connection.send({ type: "play", name, size });
    try {
      await this.#sendParts(file);
    } catch {
      notify(`Cannot read ${name}; choose one file of MIDI or sound`);
    }
    if (this.#file === file) this.#end();
  }

  async #sendParts(file) {
    const began = performance.now();
    for (let sent = 0; sent === 0 || sent < file.size; sent += MEGABYTE) {
      const part = await file.slice(sent, sent + MEGABYTE).arrayBuffer();
      await this.#connection.drain();
      if (this.#file !== file) return;
      this.#connection.send(part);
      if (sent && performance.now() - began > QUIET_MS) {
        setText(find("sending"), `Sending ${percent(sent / file.size)} of ${file.name}`);
      }
    }
    this.#sound.expect(file);
  }

  #end() {
    this.#file = null;
    setText(find("sending"), "");
  }
}
