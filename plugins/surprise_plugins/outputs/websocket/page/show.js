// What has been played and what is expected: the one state that every view draws from.
//
// Things are placed at the page's own time of arrival, in seconds. The server's time is no use for
// that: it runs at --speed, and starts again when the server does.

import { css, EXPECTATION, HOTTEST_BITS, keyChannels } from "./colour.js";
import { FlashLimiter } from "./flash.js";
import { approach, clamp, mix } from "./maths.js";
import { keyOf, likeliest, PITCHES } from "./music.js";

const MEMORY = 1024; // Entries in each history, however long or fast the show.
const HANDOVER_SECONDS = 2; // The voice in the lead keeps it until it has rested this long.
const GUESSED_SECONDS = 0.5; // The greeting has no durations.
const PULSE_PATIENCE = 3.5; // Seconds. A pulse is due every second.
const RANGE_SECONDS = 12;
const LEAST_SPAN = 15;

export const DUET_VOICE = "duet";

class Voice {
  probabilities = new Float32Array(PITCHES);
  likely = [];
  entropy = null;
  signals = {};
  pedal = false;
  held = new Map(); // Strokes, by pitch.
  lastNote = null;
  melody = []; // Its notes, with {at, heat, flash, likely, seed}.
  resets = []; // {at}
  keys = []; // Changes of key: {at, key}.

  constructor(name) {
    this.name = name;
  }

  get key() {
    return this.keys.at(-1)?.key ?? null;
  }

  setSignals(signals, at) {
    const key = keyOf(signals);
    if (key !== this.key) remember(this.keys, { at, key });
    this.signals = signals;
  }
}

export class Show {
  now = 0;
  hello = null;
  status = null;
  duet = null;

  strokes = []; // Every key of every voice: {pitch, velocity, voice, at, until, note}.
  melody = []; // The notes of whichever voice was in the lead, so that a scene never starts over.

  // These glide, so that nothing drawn from them can jump or flicker.
  expected = new Float32Array(PITCHES);
  low = 57;
  high = 72;
  energy = 0;
  tension = 0;
  pace = 0; // Melody notes a second.
  turmoil = 0; // The same, counting only as far as each was surprising.
  tint = css(EXPECTATION);

  #tint = [...EXPECTATION];
  #range = [this.low, this.high];
  #voices = new Map();
  #pinned;
  #limiter;
  #rangeSeconds;
  #fitsAccompaniment;
  #count = 0;
  #heardUntil = -Infinity;
  #pulse = 0;

  constructor({ view, voice, flash, seconds }) {
    this.#fitsAccompaniment = view === "analysis";
    this.#limiter = new FlashLimiter(flash);
    this.#rangeSeconds = seconds ?? RANGE_SECONDS;
    this.lead = this.#voice(null);
    this.pin(voice);
  }

  get key() {
    return this.lead.key;
  }

  /** Whether the program is scoring. A hung one can keep its socket open. */
  get isResponding() {
    return this.now - this.#pulse < PULSE_PATIENCE;
  }

  /** Follow one voice by name, or with null whichever is playing. */
  pin(name) {
    this.#pinned = name;
    if (name !== null) this.lead = this.#voice(name);
  }

  /** The latest entries of a history, oldest first. */
  recent(seconds, most, history = this.melody) {
    return history.slice(-most).filter(({ at }) => this.now - at < seconds);
  }

  /** The stroke that is holding a pitch down, in any voice. */
  holder(pitch) {
    for (const { held } of this.#voices.values()) if (held.has(pitch)) return held.get(pitch);
    return null;
  }

  follow(message, at) {
    const voice = this.#voice(message.voice ?? null);
    switch (message.type) {
      case "hello":
        this.#join(message, at);
        break;
      case "note":
        this.#score(voice, message, at);
        break;
      case "key":
        this.#release(voice, message.pitch, at);
        if (message.velocity) this.#press(voice, message, at);
        break;
      case "expectation":
        voice.probabilities.set(message.probabilities);
        voice.likely = likeliest(voice.probabilities, 8);
        voice.entropy = message.entropy;
        break;
      case "pedal":
        voice.pedal = message.down;
        break;
      case "reset":
        voice.lastNote = null;
        remember(voice.resets, { at });
        break;
      case "signals":
        voice.setSignals(message.values, at);
        break;
      case "pulse":
        this.#pulse = at;
        break;
      case "status":
      case "duet":
        this[message.type] = message;
    }
    this.#heardUntil = Math.max(this.#heardUntil, at);
  }

  /** The connection is gone, and with it any release that was still to come. */
  interrupt(at) {
    for (const voice of this.#voices.values()) {
      for (const pitch of voice.held.keys()) this.#release(voice, pitch, at);
      voice.pedal = false;
      voice.setSignals({}, at);
    }
  }

  advance(now) {
    const elapsed = now - this.now;
    const { probabilities, signals } = this.lead;
    this.now = now;

    const [quickly, slowly] = [approach(elapsed, 0.1), approach(elapsed, 0.7)];
    for (let pitch = 0; pitch < PITCHES; pitch++) {
      this.expected[pitch] = mix(this.expected[pitch], probabilities[pitch], quickly);
    }
    this.energy = mix(this.energy, clamp(signals.envelope ?? 0), slowly);
    this.tension = mix(this.tension, clamp(signals.tension ?? 0), slowly);

    const lately = this.recent(1, 32);
    const surprises = lately.reduce((sum, { heat }) => sum + heat ** 2, 0);
    const follow = (value, target) =>
      mix(value, target, approach(elapsed, target > value ? 0.25 : 1.5));
    this.pace = follow(this.pace, lately.length);
    this.turmoil = follow(this.turmoil, surprises);

    const tint = this.key ? keyChannels(this.key) : EXPECTATION;
    this.#tint = this.#tint.map((value, channel) => mix(value, tint[channel], slowly));
    this.tint = css(this.#tint);

    const [low, high] = this.#fitRange();
    this.low = mix(this.low, low, approach(elapsed, low < this.low ? 0.15 : 2));
    this.high = mix(this.high, high, approach(elapsed, high > this.high ? 0.15 : 2));
  }

  #voice(name) {
    if (!this.#voices.has(name)) this.#voices.set(name, new Voice(name));
    return this.#voices.get(name);
  }

  /** History stays through a reconnection, and the greeting adds only what was missed. */
  #join(hello, now) {
    const heardUntil = this.#heardUntil;
    this.interrupt(now);
    for (const voice of this.#voices.values()) {
      const isIts = (message) => message.type === "note" && message.voice === voice.name;
      if (!hello.state.some(isIts)) voice.lastNote = null; // A reset, or a new show.
    }
    this.hello = hello;
    this.#pulse = now;
    this.status = this.duet = null;
    const isPinned = hello.voices.includes(this.#pinned);
    this.pin(isPinned ? this.#pinned : null);
    if (!isPinned) this.lead = this.#voice(hello.voices[0] ?? null);

    for (const message of hello.state) {
      const at = now - Math.max(0, hello.time - (message.time ?? hello.time));
      if (message.type !== "note") this.follow(message, at);
      else if (at > heardUntil) this.#recall(message, at, now);
    }
    this.strokes.sort((a, b) => a.at - b.at);
  }

  #recall(message, at, now) {
    const voice = this.#voice(message.voice);
    const previous = voice.lastNote?.stroke;
    if (previous && !message.replaces) previous.until = Math.min(previous.until, at);
    this.#score(voice, message, at);
    this.#press(voice, message, at);
    this.#release(voice, message.pitch, Math.min(now, at + GUESSED_SECONDS));
  }

  #score(voice, message, at) {
    const replaced = message.replaces ? voice.lastNote : null;
    if (replaced) {
      if (replaced.stroke) replaced.stroke.note = null;
      for (const { melody } of [this, voice]) if (melody.at(-1) === replaced) melody.pop();
    }
    const heat = clamp(message.surprisal / HOTTEST_BITS);
    const { likely } = replaced ?? voice;
    const note = { ...message, at, heat, likely, flash: 0, stroke: null, seed: this.#count++ };
    const rested = at - (this.lead.lastNote?.at ?? -Infinity) > HANDOVER_SECONDS;
    if (this.#pinned === null && rested) this.lead = voice;
    voice.lastNote = note;
    remember(voice.melody, note);
    if (voice === this.lead) {
      note.flash = this.#limiter.allow(note, replaced);
      remember(this.melody, note);
    }
  }

  #press(voice, { pitch, velocity, time }, at) {
    const { lastNote } = voice;
    const note = lastNote?.pitch === pitch && lastNote.time === time ? lastNote : null;
    const stroke = note?.stroke ?? { pitch, velocity, voice: voice.name, at, note };
    if (!note?.stroke) remember(this.strokes, stroke);
    if (note) note.stroke = stroke;
    stroke.until = Infinity;
    voice.held.set(pitch, stroke);
  }

  #release(voice, pitch, at) {
    if (voice.held.has(pitch)) voice.held.get(pitch).until = at;
    voice.held.delete(pitch);
  }

  /** Room for the recent keys and the likely next ones. */
  #fitRange() {
    let [low, high] = [Infinity, -Infinity];
    const include = ({ pitch }) => {
      low = Math.min(low, pitch - 2);
      high = Math.max(high, pitch + 2);
    };
    for (const stroke of this.strokes) {
      const isRecent = this.now - stroke.until < this.#rangeSeconds;
      if (isRecent && (stroke.note || this.#fitsAccompaniment)) include(stroke);
    }
    this.lead.likely.slice(0, 3).forEach(include);
    if (low < high) {
      const spare = Math.max(0, LEAST_SPAN - (high - low)) / 2;
      this.#range = [low - spare, high + spare];
    }
    return this.#range;
  }
}

function remember(history, entry) {
  if (history.push(entry) > MEMORY) history.shift();
}
