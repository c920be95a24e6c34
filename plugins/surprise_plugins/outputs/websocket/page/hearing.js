// The sound itself, as `--listen sound` describes it. Where it has no tune to follow, the peaks of
// its surprisal, called accents, stand in for notes.

import { jump } from "./flash.js";
import { approach, clamp, mix, smoothstep } from "./maths.js";
import { remember } from "./voice.js";

const STALE_SECONDS = 1;
const TRACE_STEP = 0.04; // Surprisal is renewed every 46 ms.
const TRACE_LENGTH = 1500; // The longest roll.
const LOUDNESS = [0.03, 0.3]; // From a quiet room to a loud band.

const ACCENT_GAP = 0.22; // Seconds.
const ACCENT_RISE = 1.3; // Times the trough before it.
const USUAL_HEAT = 0.42; // Of an accent as high as those before it.

// The share of the time that a sure note is sounding. The gap between them keeps a scene steady.
const [TUNELESS, TUNEFUL] = [0.42, 0.58];
const TUNE_SECONDS = 8;

export class Hearing {
  voice = null;
  signals = {};
  trace = []; // {at, surprisal, loudness}
  hasTune = false;

  #time = -Infinity; // By the server's clock.
  #at = -Infinity;
  #tunefulness = 0;
  #heardSeconds = 0;
  #brightness = null; // The usual one, in octaves.
  #height = null; // The usual accent's, in bits.
  #trough = Infinity;
  #jolt = 0;
  #accented = -Infinity;

  /** From 0 to 1. */
  get loudness() {
    return loudnessOf(this.signals);
  }

  isPresent(now) {
    return now - this.#at < STALE_SECONDS;
  }

  /** Another piece begins, or another show. */
  forget() {
    this.#time = -Infinity;
    this.#heardSeconds = 0;
    this.#brightness = this.#height = null;
  }

  /** A key that nobody had to guess at. */
  hearKeyboard() {
    this.#tunefulness = 1;
    this.#heardSeconds = TUNE_SECONDS;
    this.hasTune = true;
  }

  /** Takes `signals`, and returns the accent that they end: {heat, tilt, force, jolt}. */
  follow({ time, values, voice }, at, hasSureNote) {
    // A note's own reading is from its onset, which the steady ones have passed.
    if (time <= this.#time) return null;
    if (values.sound_surprisal === undefined) {
      if (voice === this.voice) this.signals = values;
      return null;
    }
    const [before, elapsed] = [this.signals, Math.min(at - this.#at, STALE_SECONDS / 10)];
    [this.voice, this.signals, this.#time, this.#at] = [voice, values, time, at];
    this.#extendTrace(at);
    if (this.loudness) this.#listenForTune(elapsed, hasSureNote);
    this.#jolt = Math.max(this.#jolt, jump(before.sound_jolt, values.sound_jolt));
    return values.sound_surprisal < before.sound_surprisal ? this.#passPeak(before, at) : null;
  }

  #extendTrace(at) {
    const { sound_surprisal: surprisal } = this.signals;
    const last = this.trace.at(-1);
    if (last && at - last.at < TRACE_STEP) last.surprisal = Math.max(last.surprisal, surprisal);
    else remember(this.trace, { at, surprisal, loudness: this.loudness }, TRACE_LENGTH);
  }

  /** Its memory starts short, so that it is quick to judge a new piece. */
  #listenForTune(elapsed, hasSureNote) {
    this.#heardSeconds = Math.min(this.#heardSeconds + elapsed, TUNE_SECONDS);
    const share = approach(elapsed, this.#heardSeconds / 2 + 0.01);
    this.#tunefulness = mix(this.#tunefulness, Number(hasSureNote), share);
    this.hasTune = this.#tunefulness > (this.hasTune ? TUNELESS : TUNEFUL);
  }

  #passPeak(peak, at) {
    const height = peak.sound_surprisal;
    const isAccent = height > ACCENT_RISE * this.#trough && at - this.#accented > ACCENT_GAP;
    const jolt = this.#jolt;
    this.#trough = this.signals.sound_surprisal;
    this.#jolt = 0;
    if (!(isAccent || jolt) || !peak.sound_surprise) return null;

    const brightness = Math.log2(1 + (peak.sound_centroid ?? 0));
    this.#accented = at;
    this.#brightness = mix(this.#brightness ?? brightness, brightness, 0.1);
    this.#height = mix(this.#height ?? height, height, 0.2);
    const standing = USUAL_HEAT * (height / this.#height) ** 2;
    return {
      heat: clamp(peak.sound_surprise) * clamp(Math.max(standing, jolt)),
      tilt: 0.5 * Math.tanh(brightness - this.#brightness), // Dull is -0.5, and bright 0.5.
      force: loudnessOf(peak),
      jolt,
    };
  }
}

const loudnessOf = ({ sound_loudness = 0 }) => smoothstep(...LOUDNESS, sound_loudness) ** 0.7;
