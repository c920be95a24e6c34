// The chosen signal over time and, for a mapping, its curve and what it sends.

import { find, seconds, setText } from "../dom.js";
import { clamp, mix } from "../maths.js";
import { Surface } from "../surface.js";
import { figure } from "./fields.js";
import { share } from "./tables.js";

const SECONDS = 8;
const MARGIN = 8;
const CURVE_STEPS = 40;

export class Scope {
  seen = null; // The signal's lowest and highest values so far.
  #surface;
  #colours;
  #history = [];

  constructor(options) {
    const canvas = find("scope").querySelector("canvas");
    const colour = (name) => getComputedStyle(canvas).getPropertyValue(name);
    this.#surface = new Surface(canvas, options);
    this.#colours = { in: colour("--expectation"), out: colour("--warm"), line: colour("--line") };
  }

  clear() {
    this.#history = [];
    this.seen = null;
  }

  add(value, sent) {
    const now = seconds();
    this.#history.push({ time: now, value, sent });
    while (this.#history[1]?.time < now - SECONDS) this.#history.shift();
    if (Number.isFinite(value)) {
      const [low, high] = this.seen ?? [value, value];
      this.seen = [Math.min(low, value), Math.max(high, value)];
    }
  }

  /** `usual` is the signal's own range. A `mapping` has its defaults filled in. */
  draw(now, usual, mapping) {
    const surface = this.#surface;
    const { value, sent } = this.#history.at(-1) ?? {};
    const span = (...ends) => [Math.min(...ends), Math.max(...ends)];
    const inputs = span(...usual, ...(mapping?.input ?? []), ...(this.seen ?? []));
    const amount = share(value, mapping?.input ?? usual);
    const beyond = mapping ? ", clipped" : ", beyond its usual range";
    setText(find("scope-in"), `Signal ${figure(value)}${amount < 0 || amount > 1 ? beyond : ""}`);
    setText(find("scope-out"), mapping ? `Sent ${figure(sent)}` : "");

    surface.frame(() => {
      const left = mapping ? Math.min(1.4 * surface.height, 0.4 * surface.width) : 0;
      const x = (time) => mix(surface.width, left, clamp((now - time) / SECONDS));
      this.#trace("value", x, inputs, this.#colours.in);
      if (!mapping) return;
      const outputs = span(...mapping.range, 0);
      this.#trace("sent", x, outputs, this.#colours.out);
      surface.box(left - 1, 0, 1, surface.height, this.#colours.line, 1);
      this.#curve(mapping, inputs, outputs, left, value);
    });
  }

  #y(value, ends) {
    return mix(this.#surface.height - MARGIN, MARGIN, clamp(share(value, ends)));
  }

  /** In steps, since a value holds until the next. An unknown one leaves a gap. */
  #trace(key, x, ends, colour) {
    const { pen } = this.#surface;
    pen.beginPath();
    this.#history.forEach((point, index, all) => {
      if (!Number.isFinite(point[key])) return;
      const y = this.#y(point[key], ends);
      pen[Number.isFinite(all[index - 1]?.[key]) ? "lineTo" : "moveTo"](x(point.time), y);
      pen.lineTo(x(all[index + 1]?.time ?? Infinity), y);
    });
    this.#stroke(colour);
  }

  #curve({ input, curve, range }, inputs, outputs, width, value) {
    const { pen } = this.#surface;
    const point = (at) => [
      mix(MARGIN, width - MARGIN, share(at, inputs)),
      this.#y(mix(...range, clamp(share(at, input)) ** curve), outputs),
    ];
    pen.beginPath();
    for (let step = 0; step <= CURVE_STEPS; step++) {
      pen.lineTo(...point(mix(...inputs, step / CURVE_STEPS)));
    }
    this.#stroke(this.#colours.out);
    if (Number.isFinite(value)) this.#surface.dot(...point(value), 4.5, this.#colours.in, 1);
  }

  #stroke(colour) {
    this.#surface.ink(colour);
    this.#surface.pen.lineWidth = 1.5;
    this.#surface.pen.stroke();
  }
}
