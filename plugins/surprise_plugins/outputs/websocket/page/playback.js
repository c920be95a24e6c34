// Plays a file of sound that this page sent, in step with the show that is scoring it.
//
// The show begins every file with a reset. Its `level` messages then say how far it has come.

const LAG_SECONDS = 0.1; // Notes are found about this late, so the file waits for them.
const SLIP_SECONDS = 0.25; // Less than this is not worth a jump.
const WINDOW = 10; // Levels to judge a slip by. Any one of them may have been held up.

export class Playback {
  hasBegun = false;
  #audio;
  #name;
  #origin = null; // The show's time at the start of the file.
  #isRefused = false; // By the browser.
  #slips = [];

  constructor(file) {
    this.#name = file.name;
    this.#audio = new Audio(URL.createObjectURL(file));
  }

  /** Whether it stands in for the notes that are found in it. */
  get isHeard() {
    return this.hasBegun && !this.#audio.error && !this.#isRefused;
  }

  /** Whether this message shows that the file has ended, or will never begin. */
  isEndedBy(message) {
    if (this.hasBegun) return message.type === "status" && message.playing !== this.#name;
    if (this.#origin === null) return message.type === "refusal";
    return isStart(message) && message.time !== this.#origin; // It was MIDI, or was cut short.
  }

  follow(message, isAudible) {
    if (isStart(message)) this.#origin ??= message.time;
    if (message.type !== "level" || message.is_live || this.#origin === null) return;
    this.hasBegun = true;
    if (isAudible && this.isHeard) this.#keepUp(message.time - this.#origin - LAG_SECONDS);
  }

  pause() {
    this.#audio.pause();
  }

  close() {
    URL.revokeObjectURL(this.#audio.src);
    this.#audio.removeAttribute("src");
    this.#audio.load();
  }

  #keepUp(position) {
    const audio = this.#audio;
    if (audio.ended) return;
    if (audio.paused) {
      this.#slips = [];
      audio.currentTime = Math.max(0, position);
      audio.play().catch(({ name }) => (this.#isRefused = name !== "AbortError"));
    } else if (this.#slips.push(position - audio.currentTime) === WINDOW) {
      const slip = Math.max(...this.#slips.splice(0));
      if (Math.abs(slip) > SLIP_SECONDS) audio.currentTime += slip;
    }
  }
}

const isStart = ({ type, cause }) => type === "reset" && cause === "request";
