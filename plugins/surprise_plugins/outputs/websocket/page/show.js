// What has been played and what is expected: the one state that every view draws from.
//
// Things are placed at the page's own time of arrival, in seconds. The server's time is no use for
// that: it runs at --speed, and starts again when the server does.

import { css, EXPECTATION, keyChannels } from "./colour.js";
import { FlashLimiter, jump } from "./flash.js";
import { Hearing } from "./hearing.js";
import { approach, clamp, mix } from "./maths.js";
import { PITCHES } from "./music.js";
import { remember, Voice } from "./voice.js";

const HANDOVER_SECONDS = 2; // The voice in the lead keeps it until it has rested this long.
const GUESSED_SECONDS = 0.5; // The greeting has no durations.
const PULSE_PATIENCE = 3.5; // Seconds. A pulse is due every second.
const LEVEL_PATIENCE = 0.8; // Likewise. Levels are due ten times a second.
const RANGE_SECONDS = 12;
const LEAST_SPAN = 15;

export class Show {
  now = 0;
  hello = null;
  status = null;
  duet = null;
  hearing = new Hearing();

  strokes = []; // Every key of every voice.
  // The notes, or accents, of whichever voice was in the lead, so that a scene never starts over.
  melody = [];
  turns = []; // Likewise, the chords that the engine called a surprise.

  // These glide, so that nothing drawn from them can jump or flicker.
  expected = new Float32Array(PITCHES);
  low = 57;
  high = 72;
  energy = 0;
  tension = 0;
  loudness = 0; // Of the sound, while the scenes follow it.
  pace = 0; // Melody notes a second.
  turmoil = 0; // The same, counting only as far as each was surprising.
  tint = css(EXPECTATION);

  #tint = [...EXPECTATION];
  #range = [this.low, this.high];
  #voices = new Map();
  #pinned;
  #limiter;
  #rangeSeconds;
  #isStage;
  #level = { at: -Infinity };
  #accents = 0;
  #glow = new Float32Array(PITCHES);
  #heardUntil = -Infinity; // By the server's clock.
  #pulse = 0;

  constructor({ view, voice, flash, seconds }) {
    this.#isStage = view === "stage";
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

  /** The level of the sound, for as long as any comes. */
  get level() {
    return this.now - this.#level.at < LEVEL_PATIENCE ? this.#level : null;
  }

  /** Whether the scenes follow the sound itself, for want of a tune. */
  get followsSound() {
    const { hearing, lead, now } = this;
    return (
      this.#isStage && hearing.isPresent(now) && hearing.voice === lead.name && !hearing.hasTune
    );
  }

  /** By pitch: what is expected or, for want of a tune, a glow that grows with the sound. */
  get outlook() {
    return this.followsSound ? this.#glow : this.lead.probabilities;
  }

  /** Follow one voice by name, or with null whichever is playing. */
  pin(name) {
    this.#pinned = name;
    if (this.#isPinned) this.lead = this.#voice(name);
  }

  /** A voice that one preset lacks is followed again in the next that has it. */
  get #isPinned() {
    return Boolean(this.hello?.voices.includes(this.#pinned));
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
        if (message.velocity) voice.press(message, at);
        else voice.release(message.pitch, at);
        if (message.velocity && message.confidence === 1 && voice.name === this.hearing.voice) {
          this.hearing.hearKeyboard();
        }
        break;
      case "chord":
        voice.hearChord(message, at);
        break;
      case "expectation":
        voice.expect(message);
        break;
      case "reset":
        voice.forget();
        if (message.cause === "request") this.hearing.forget();
        remember(voice.resets, { at });
        break;
      case "signals":
        if (voice === this.lead) this.#followJolts(message, at);
        voice.setSignals(message.values, at);
        this.#followSound(voice, message, at);
        break;
      case "level":
        this.#level = { ...message, at };
        break;
      case "pulse":
        this.#pulse = at;
        break;
      case "status":
      case "duet":
        this[message.type] = message;
    }
    if (message.type === "hello") this.#heardUntil = message.time;
    else this.#heardUntil = Math.max(this.#heardUntil, message.time ?? -Infinity);
  }

  /** The connection is gone, and with it any release that was still to come. */
  interrupt(at) {
    for (const voice of this.#voices.values()) {
      for (const pitch of voice.held.keys()) voice.release(pitch, at);
      voice.setSignals({}, at);
    }
    this.hearing.signals = {};
  }

  advance(now) {
    const elapsed = now - this.now;
    this.now = now;
    const { outlook, hearing, followsSound } = this;
    this.loudness = mix(
      this.loudness,
      followsSound ? hearing.loudness : 0,
      approach(elapsed, 0.25),
    );
    if (followsSound) this.#spreadGlow();
    const { envelope = 0, tension = 0 } = followsSound
      ? { envelope: hearing.loudness, tension: hearing.signals.sound_tension }
      : this.lead.signals;

    const [quickly, slowly] = [approach(elapsed, 0.1), approach(elapsed, 0.7)];
    for (let pitch = 0; pitch < PITCHES; pitch++) {
      this.expected[pitch] = mix(this.expected[pitch], outlook[pitch], quickly);
    }
    this.energy = mix(this.energy, clamp(envelope), slowly);
    this.tension = mix(this.tension, clamp(tension), slowly);

    const lately = this.recent(1, 32);
    const turns = this.recent(1, 8, this.turns).length;
    const surprises = lately.reduce((sum, { heat }) => sum + heat ** 2, 0.5 * turns);
    const follow = (value, target) =>
      mix(value, target, approach(elapsed, target > value ? 0.25 : 1.5));
    this.pace = follow(this.pace, lately.length);
    this.turmoil = follow(this.turmoil, surprises);

    const tint = this.key ? keyChannels(this.key) : EXPECTATION;
    this.#tint = this.#tint.map((value, channel) => mix(value, tint[channel], slowly));
    this.tint = css(this.#tint);

    const [low, high] = followsSound ? this.#range : this.#fitRange();
    this.low = mix(this.low, low, approach(elapsed, low < this.low ? 0.15 : 2));
    this.high = mix(this.high, high, approach(elapsed, high > this.high ? 0.15 : 2));
  }

  #voice(name) {
    if (!this.#voices.has(name)) this.#voices.set(name, new Voice(name, this.strokes));
    return this.#voices.get(name);
  }

  /** History stays through a reconnection, and the greeting adds only what was missed. */
  #join(hello, now) {
    // A clock that has gone back belongs to a new show.
    const heardUntil = hello.time < this.#heardUntil ? -Infinity : this.#heardUntil;
    this.interrupt(now);
    for (const voice of this.#voices.values()) {
      const isIts = (message) => message.type === "note" && message.voice === voice.name;
      if (!hello.state.some(isIts)) voice.forget(); // A reset, or a new show.
    }
    if (heardUntil === -Infinity) this.hearing.forget();
    this.hello = hello;
    this.#pulse = now;
    this.status = this.duet = null;
    // A change of settings brings a greeting too, and whoever is playing keeps the lead through it.
    if (!this.lead.lastNote) this.lead = this.#voice(hello.voices[0] ?? null);
    this.pin(this.#pinned);

    for (const message of hello.state) {
      const at = now - Math.max(0, hello.time - (message.time ?? hello.time));
      if (message.type === "signals") this.#voice(message.voice).setSignals(message.values, at);
      else if (!["note", "chord"].includes(message.type)) this.follow(message, at);
      else if (message.time > heardUntil) this.#recall(message, at, now);
    }
    this.strokes.sort((a, b) => a.at - b.at);
  }

  #recall(message, at, now) {
    const voice = this.#voice(message.voice);
    if (message.type === "chord") return voice.hearChord(message, at);
    const previous = voice.lastNote?.stroke;
    if (previous && !message.replaces) previous.until = Math.min(previous.until, at);
    this.#score(voice, message, at);
    voice.release(message.pitch, Math.min(now, at + GUESSED_SECONDS));
  }

  #score(voice, message, at) {
    this.#offerLead(voice, at);
    if (voice.score(message, at) === this.melody.at(-1)) this.melody.pop();
    voice.lastNote.isFeatured = voice === this.lead && !this.followsSound;
    if (voice.lastNote.isFeatured) remember(this.melody, voice.lastNote);
  }

  #offerLead(voice, at) {
    const rested = at - (this.lead.lastNote?.at ?? -Infinity) > HANDOVER_SECONDS;
    if (!this.#isPinned && rested) this.lead = voice;
  }

  /** An accent takes a note's place in the scenes, higher for a brighter sound. */
  #followSound(voice, message, at) {
    const accent = this.hearing.follow(message, at, voice.hasSureNote(at));
    if (accent) this.#offerLead(voice, at);
    if (!accent || !this.followsSound) return;
    const { heat, tilt, force, jolt } = accent;
    remember(this.melody, {
      at,
      heat,
      pitch: Math.round(mix(this.low, this.high, 0.5 + tilt)),
      velocity: 127 * force,
      presence: mix(0.5, 1, force),
      likely: [],
      seed: -++this.#accents,
      flash: jolt ? this.#limiter.allow(jolt, at) : null,
    });
  }

  #spreadGlow() {
    const middle = (this.low + this.high) / 2;
    const breadth = (this.high - this.low) * mix(0.1, 0.4, this.loudness);
    const peak = mix(0.005, 0.2, this.loudness ** 2);
    for (let pitch = 0; pitch < PITCHES; pitch++) {
      this.#glow[pitch] = peak * Math.exp(-(((pitch - middle) / breadth) ** 2));
    }
  }

  /** A jump in `jolt` flashes the note that caused it, and one in `chord_jolt` the chord. */
  #followJolts({ time, values }, at) {
    if (this.followsSound) return;
    const { lead } = this;
    // Signals can fall behind what is played, so the server's time says what they answer.
    const cause = (history) => history.findLast((played) => played.time <= time);
    const jolt = jump(lead.signals.jolt, values.jolt);
    const stroke = jolt && cause(lead.melody)?.stroke;
    if (stroke?.isSure) stroke.flash ??= this.#limiter.allow(jolt, at);

    const chordJolt = jump(lead.signals.chord_jolt, values.chord_jolt);
    const chord = chordJolt && cause(lead.chords);
    if (chord?.isSure && !chord.jolt) {
      Object.assign(chord, { jolt: chordJolt, flash: this.#limiter.allow(chordJolt, at) });
      remember(this.turns, chord);
    }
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
      if (isRecent && (stroke.note || !this.#isStage)) include(stroke);
    }
    this.lead.likely.slice(0, 3).forEach(include);
    if (low < high) {
      const spare = Math.max(0, LEAST_SPAN - (high - low)) / 2;
      this.#range = [low - spare, high + spare];
    }
    return this.#range;
  }
}
