// A meter for every signal. Each keeps its place, whether or not its value is known.

import { element, find, setText } from "../dom.js";
import { className } from "../music.js";

const MOST_METERS = 96;
const SHOWN_AS_KEY = ["tonic", "mode"];
const CHROMA = Array.from({ length: 12 }, (_, pitchClass) => `chroma_${pitchClass}`);
// The signal counts semitones up from the tonic, where a musician counts steps of the scale.
const DEGREES = "1 ♭2 2 ♭3 3 4 ♯4 5 ♭6 6 ♭7 7".split(" ");

export class Meters {
  #meters = [];
  #chroma = [];
  #hello = null;
  #signals = null;

  update({ hello, lead: { signals } }) {
    if (hello !== this.#hello) this.#build(hello.signals);
    else if (signals === this.#signals) return;
    this.#hello = hello;
    this.#signals = signals;

    for (const meter of this.#meters) meter.show(signals[meter.name]);
    const strongest = Math.max(1, ...CHROMA.map((name) => signals[name] ?? 0));
    this.#chroma.forEach((bar, pitchClass) => {
      const share = (signals[CHROMA[pitchClass]] ?? 0) / strongest;
      bar.style.transform = `scaleY(${Math.max(0.04, share)})`;
    });
  }

  #build(declared) {
    const names = Object.keys(declared);
    this.#meters = names
      .filter((name) => !SHOWN_AS_KEY.includes(name) && !CHROMA.includes(name))
      .slice(0, MOST_METERS)
      .map((name) => new Meter(name, declared[name]));
    find("meters").replaceChildren(...this.#meters.map(({ row }) => row));

    const hasChroma = names.some((name) => CHROMA.includes(name));
    const columns = hasChroma ? CHROMA.map((_, step) => element("span", "", className(step))) : [];
    this.#chroma = columns.map((column) => column.insertBefore(element("i"), column.firstChild));
    find("chroma").replaceChildren(...columns);
    find("signals").hidden = !names.length;
  }
}

/** Spans its signal's declared range, and widens only for a value outside it. */
class Meter {
  #bar = element("i");
  #figure = element("b");
  #low;
  #high;
  #isLabel; // A number that names a thing, and has no size.

  constructor(name, { low, high, about, is_label }) {
    this.name = name;
    this.#low = low ?? 0;
    this.#high = high ?? this.#low + 1;
    this.#isLabel = is_label;
    this.row = element("div", is_label ? "meter label" : "meter");
    this.row.title = about ? `${name}: ${about}` : name;
    const track = element("div");
    track.append(this.#bar);
    this.row.append(element("span", "", name.replaceAll("_", " ")), track, this.#figure);
  }

  show(value) {
    const isKnown = Number.isFinite(value);
    if (isKnown) {
      this.#low = Math.min(this.#low, value);
      this.#high = Math.max(this.#high, value);
    }
    const share = isKnown ? (value - this.#low) / (this.#high - this.#low) : 0;
    this.#bar.style.transform = `scaleX(${share.toFixed(3)})`;
    setText(this.#figure, isKnown ? this.#format(value) : "–");
  }

  #format(value) {
    if (this.name === "scale_degree" && value in DEGREES) return DEGREES[value];
    const size = Math.abs(value);
    if (size >= 1e5) return value.toExponential(0);
    return value.toFixed(this.#isLabel || size >= 100 ? 0 : size >= 10 ? 1 : 2);
  }
}
