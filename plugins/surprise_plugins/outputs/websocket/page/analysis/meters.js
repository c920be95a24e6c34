// A meter for every signal. Each keeps its place, whether or not its value is known.

import { element, find, setText } from "../dom.js";
import { className } from "../music.js";

const MOST_METERS = 96; // In each bank.
const SHOWN_AS_KEY = ["tonic", "mode"];
const SOUND = "sound_";
// Channels that are numbered, and read best side by side.
const FAMILY = /^(chroma|sound_(?:chroma|mfcc|contrast|tonnetz|modulation))_(\d[\d_]*)$/;
// The signal counts semitones up from the tonic, where a musician counts steps of the scale.
const DEGREES = "1 ♭2 2 ♭3 3 4 ♯4 5 ♭6 6 ♭7 7".split(" ");

/** The sound's signals are a bank of their own, since it may not be the voice that is followed. */
export class Meters {
  #banks = [new Bank("signals", ""), new Bank("sound-signals", SOUND)];
  #hello = null;

  update({ hello, lead, hearing }) {
    const [notes, sound] = this.#banks;
    if (hello !== this.#hello) {
      const declared = Object.entries(hello.signals);
      const isSound = ([name]) => name.startsWith(SOUND);
      notes.build(declared.filter((entry) => !isSound(entry) && !SHOWN_AS_KEY.includes(entry[0])));
      sound.build(declared.filter(isSound));
    }
    this.#hello = hello;
    notes.show(lead.signals);
    sound.show(hearing.signals);
  }
}

class Bank {
  #section;
  #prefix; // The heading says it.
  #parts = [];
  #signals = null;

  constructor(id, prefix) {
    this.#section = find(id);
    this.#prefix = prefix;
  }

  build(declared) {
    const title = (name) => name.slice(this.#prefix.length).replaceAll("_", " ");
    const [meters, families] = [[], new Map()];
    for (const [name, info] of declared) {
      const [, family, number] = FAMILY.exec(name) ?? [];
      if (!family) meters.push(new Meter(name, info, title(name)));
      else if (!families.has(family)) families.set(family, new Family(title(family)));
      families.get(family)?.add(name, info, number);
    }
    this.#parts = [...meters.slice(0, MOST_METERS), ...families.values()];
    this.#section.querySelector(".meters").replaceChildren(...this.#parts.map(({ row }) => row));
    this.#section.hidden = !declared.length;
    this.#signals = null;
  }

  show(signals) {
    if (signals === this.#signals) return;
    this.#signals = signals;
    for (const part of this.#parts) part.show(signals);
  }
}

/** Spans its signal's declared range, and widens only for a value outside it. */
class Gauge {
  bar = element("i");
  #low;
  #high;

  constructor(name, { low, high, about }) {
    this.name = name;
    this.title = about ? `${name}: ${about}` : name;
    this.#low = low ?? 0;
    this.#high = high ?? this.#low + 1;
  }

  /** From 0 to 1. */
  share(value) {
    if (!Number.isFinite(value)) return 0;
    this.#low = Math.min(this.#low, value);
    this.#high = Math.max(this.#high, value);
    return (value - this.#low) / (this.#high - this.#low);
  }
}

class Meter extends Gauge {
  #figure = element("b");
  #isLabel; // A number that names a thing, and has no size.

  constructor(name, info, label) {
    super(name, info);
    this.#isLabel = info.is_label;
    this.row = element("div", info.is_label ? "meter label" : "meter");
    this.row.title = this.title;
    const track = element("div");
    track.append(this.bar);
    this.row.append(element("span", "", label), track, this.#figure);
  }

  show({ [this.name]: value }) {
    this.bar.style.transform = `scaleX(${this.share(value).toFixed(3)})`;
    setText(this.#figure, Number.isFinite(value) ? this.#format(value) : "–");
  }

  #format(value) {
    if (this.name === "scale_degree" && value in DEGREES) return DEGREES[value];
    const size = Math.abs(value);
    if (size >= 1e5) return value.toExponential(0);
    return value.toFixed(this.#isLabel || size >= 100 ? 0 : size >= 10 ? 1 : 2);
  }
}

/** A column for each of its channels. */
class Family {
  row = element("div", "family");
  #columns = element("div");
  #gauges = [];
  #isChroma;

  constructor(label) {
    this.#isChroma = label === "chroma";
    this.row.append(element("span", "", label), this.#columns);
  }

  add(name, info, number) {
    const gauge = new Gauge(name, info);
    const label = this.#isChroma ? className(Number(number)) : number.replace("_", ".");
    const column = element("span", "", label);
    column.title = gauge.title;
    column.prepend(gauge.bar);
    this.#columns.append(column);
    this.#gauges.push(gauge);
  }

  show(signals) {
    for (const gauge of this.#gauges) {
      const share = Math.max(0.04, gauge.share(signals[gauge.name]));
      gauge.bar.style.transform = `scaleY(${share.toFixed(3)})`;
    }
  }
}
