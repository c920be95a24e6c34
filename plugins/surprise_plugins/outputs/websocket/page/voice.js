// One player: what is held, what has been played, and what is expected next.

import { HOTTEST_BITS } from "./colour.js";
import { clamp, mix, smoothstep } from "./maths.js";
import { keyOf, likeliest, PITCHES } from "./music.js";

const MEMORY = 1024; // Entries in each history, however long or fast the show.
export const SURE = 0.7; // The confidence below which the engine flashes nothing.

/** A key, from going down to coming up. */
class Stroke {
  until = Infinity;
  note = null; // If it is a note of the melody.
  surprisal = null; // Under the harmony model.
  flash = null;

  constructor({ pitch, velocity, time, voice = null, confidence = 1 }, at) {
    Object.assign(this, { pitch, velocity, time, voice, confidence, at });
  }

  get isSure() {
    return this.confidence >= SURE;
  }

  /** The opacity to draw it with. A wrong guess at sound looks like a surprise. */
  get presence() {
    return mix(0.25, 1, smoothstep(0.55, 0.95, this.confidence));
  }

  /** From 0 to 1, or null if no model scored it. */
  get heat() {
    if (this.surprisal === null) return this.note?.heat ?? null;
    return clamp(this.surprisal / HOTTEST_BITS);
  }
}

class Note {
  static #count = 0;
  seed = Note.#count++;
  isFeatured = false; // Whether the scenes are built from it.

  /** `likely` is what was expected in its place. */
  constructor(message, stroke, likely) {
    Object.assign(this, message, { stroke, likely, at: stroke.at });
    this.heat = clamp(message.surprisal / HOTTEST_BITS);
  }

  get flash() {
    return this.stroke.flash;
  }

  get presence() {
    return this.stroke.presence;
  }
}

export class Voice {
  probabilities = new Float32Array(PITCHES);
  likely = [];
  entropy = null;
  signals = {};
  held = new Map(); // Strokes, by pitch.
  lastNote = null;
  lastChord = null;

  melody = [];
  chords = []; // With {at, heat}, and {jolt, flash} if the engine calls it a surprise.
  resets = []; // {at}
  keys = []; // Changes of key: {at, key}.

  #strokes;
  #latest = new Map(); // The last stroke of each pitch.

  /** `strokes` is the history that all voices add their keys to. */
  constructor(name, strokes) {
    this.name = name;
    this.#strokes = strokes;
  }

  get key() {
    return this.keys.at(-1)?.key ?? null;
  }

  press(key, at) {
    const stroke = this.#strokeOf(key, at);
    stroke.surprisal = key.surprisal ?? null;
    stroke.confidence = key.confidence ?? 1; // A note's own also doubts that it is melody.
    stroke.until = Infinity;
    this.held.set(key.pitch, stroke);
  }

  release(pitch, at) {
    if (this.held.has(pitch)) this.held.get(pitch).until = at;
    this.held.delete(pitch);
  }

  /** Adds a note to the melody, and returns the one that it replaces, if any. */
  score(message, at) {
    const replaced = message.replaces ? this.lastNote : null;
    if (replaced) {
      replaced.stroke.note = null;
      this.melody.pop();
    }
    const stroke = this.#strokeOf(message, at);
    this.lastNote = stroke.note = new Note(message, stroke, (replaced ?? this).likely);
    remember(this.melody, this.lastNote);
    return replaced;
  }

  hearChord(message, at) {
    const strokes = message.pitches.map((pitch) => this.#latest.get(pitch)).filter(Boolean);
    const first = strokes.find(({ time }) => time === message.time);
    const heat = clamp(message.rarity / HOTTEST_BITS); // By surprisal, any thick chord would be hot.
    this.lastChord = { ...message, at: first?.at ?? at, heat, jolt: 0, flash: null };
    this.lastChord.isSure = strokes.every(({ isSure }) => isSure);
    this.lastChord.presence = Math.min(1, ...strokes.map(({ presence }) => presence));
    remember(this.chords, this.lastChord);
  }

  /** Whether a sure note is sounding, or was a moment ago. */
  hasSureNote(at) {
    return this.melody.slice(-4).some(({ stroke }) => stroke.isSure && at - stroke.until < 0.3);
  }

  expect({ probabilities, entropy }) {
    this.probabilities.set(probabilities);
    this.likely = likeliest(this.probabilities, 8);
    this.entropy = entropy;
  }

  setSignals(signals, at) {
    const key = keyOf(signals);
    if (key !== this.key) remember(this.keys, { at, key });
    this.signals = signals;
  }

  forget() {
    this.lastNote = this.lastChord = null;
    this.#latest.clear();
  }

  /** A note comes before its key, or just after it if it was in doubt. The first makes the stroke. */
  #strokeOf(message, at) {
    const { pitch, time } = message;
    if (this.#latest.get(pitch)?.time !== time) {
      this.release(pitch, at);
      this.#latest.set(pitch, new Stroke(message, at));
      this.held.set(pitch, this.#latest.get(pitch));
      remember(this.#strokes, this.#latest.get(pitch));
    }
    return this.#latest.get(pitch);
  }
}

export function remember(history, entry, most = MEMORY) {
  if (history.push(entry) > most) history.shift();
}
