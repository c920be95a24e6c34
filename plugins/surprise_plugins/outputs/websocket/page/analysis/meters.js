// A meter for every signal that arrives, whatever its name and range.

import { element, find, setText } from "../dom.js";
import { className } from "../music.js";

const MOST_METERS = 96;
const SHOWN_AS_KEY = ["tonic", "mode"];
const LABELS = ["category", "scale_degree"]; // Numbers that name a thing, and have no size.
const CHROMA = Array.from({ length: 12 }, (_, pitchClass) => `chroma_${pitchClass}`);

export class Meters {
  #meters = [];
  #chroma = [];
  #names = "";
  #signals = null;

  update({ lead: { signals } }) {
    if (signals === this.#signals) return;
    this.#signals = signals;
    const names = Object.keys(signals);
    if (names.length && names.join() !== this.#names) this.#build(names);

    for (const meter of this.#meters) meter.show(signals[meter.name]);
    const strongest = Math.max(1, ...CHROMA.map((name) => signals[name] ?? 0));
    this.#chroma.forEach((bar, pitchClass) => {
      const share = (signals[CHROMA[pitchClass]] ?? 0) / strongest;
      bar.style.transform = `scaleY(${Math.max(0.04, share)})`;
    });
  }

  #build(names) {
    this.#names = names.join();
    this.#meters = names
      .filter((name) => !SHOWN_AS_KEY.includes(name) && !CHROMA.includes(name))
      .slice(0, MOST_METERS)
      .map((name) => new Meter(name));
    find("meters").replaceChildren(...this.#meters.map(({ row }) => row));

    const hasChroma = names.some((name) => CHROMA.includes(name));
    const columns = hasChroma ? CHROMA.map((_, step) => element("span", "", className(step))) : [];
    this.#chroma = columns.map((column) => column.insertBefore(element("i"), column.firstChild));
    find("chroma").replaceChildren(...columns);
    find("signals").hidden = false;
  }
}

/** Spans 0 to 1, and widens to whatever it has been shown. */
class Meter {
  #bar = element("i");
  #figure = element("b");
  #low = 0;
  #high = 1;

  constructor(name) {
    this.name = name;
    this.row = element("div", LABELS.includes(name) ? "meter label" : "meter");
    this.row.title = name;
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
    const size = Math.abs(value);
    if (size >= 1e5) return value.toExponential(0);
    return value.toFixed(LABELS.includes(this.name) || size >= 100 ? 0 : size >= 10 ? 1 : 2);
  }
}
