// The surface that scenes draw on. Sizes are in `unit`s, so a scene looks the same at any size.

import { haloColour, heatColour, WHITE } from "../colour.js";
import { flashOf } from "../flash.js";
import { approach, chance, clamp, smoothstep } from "../maths.js";
import { Surface } from "../surface.js";

export class Stage extends Surface {
  #isTransparent;

  constructor(canvas, options) {
    super(canvas, options);
    this.#isTransparent = options.transparent;
  }

  /** One pixel of a 1080p screen. On a long, thin one, the short side sets it. */
  get unit() {
    const { width, height } = this;
    return Math.min(Math.sqrt((width * height) / (1920 * 1080)), Math.min(width, height) / 1080);
  }

  /** Light in the background, which would only fog a video underneath. */
  haze(...glow) {
    if (!this.#isTransparent) this.glow(...glow);
  }

  /** Clears a shape, instead of painting over it, so that a video can show through. */
  erase(shape, alpha) {
    const { pen } = this;
    pen.globalCompositeOperation = "destination-out";
    pen.fillStyle = WHITE;
    pen.globalAlpha = alpha;
    pen.fill(shape);
    pen.globalCompositeOperation = "lighter";
  }

  /** Distant specks that drift left at `speed` units a second, down to `floor`. */
  stars(now, speed, floor = this.height) {
    if (this.#isTransparent) return;
    for (let star = 0; star < 140; star++) {
      const nearness = chance(star, 0) ** 3;
      const drift = (now * speed * this.unit * (0.2 + nearness)) / this.width;
      const x = (1 - ((chance(star, 1) + drift) % 1)) * this.width;
      const twinkle = 0.75 + 0.25 * Math.sin(now * (0.5 + chance(star, 2)) + star);
      const size = (1.3 + 1.5 * nearness) * this.unit;
      const alpha = (0.16 + 0.5 * nearness) * twinkle;
      this.box(x, chance(star, 3) * floor, size, size, "rgb(190 205 255)", alpha);
    }
  }

  /** A note as a point of light, with a wide flare if it is allowed to flash. */
  spark(x, y, note, now, alpha = 1) {
    const { unit } = this;
    const colour = haloColour(note.heat);
    const size = unit * (0.6 + note.velocity / 160) * (1 + 1.4 * note.heat ** 2);
    const light = alpha * smoothstep(0, 0.06, now - note.at);
    this.glow(x, y, 70 * size, colour, 0.8 * light);
    this.glow(x, y, 22 * size, heatColour(note.heat), light);
    this.dot(x, y, 2.6 * size, WHITE, light);
    this.flare(x, y, note, now);
  }

  flare(x, y, played, now) {
    const [colour, flash] = [haloColour(played.heat), flashOf(played, now)];
    this.glow(x, y, 620 * this.unit, colour, 0.5 * flash);
    this.glow(x, y, 900 * this.unit, colour, flash, 9 * this.unit);
  }
}

/** Notes with how much of each to show. As new ones use up `budget`, the oldest fade away. */
export function ration(notes, now, budget, costOf) {
  const shown = [];
  for (let index = notes.length - 1, spent = 0; index >= 0 && spent < budget; index--) {
    const note = notes[index];
    spent += costOf(note) * approach(now - note.at, 0.2); // Gradually, so that nothing pops out.
    shown.push([note, note.presence * smoothstep(budget, 0.7 * budget, spent)]);
  }
  return shown;
}

/** Where a pitch lies in the melody's range, from -0.5 to 0.5. Others crowd in just outside. */
export function register({ low, high }, pitch) {
  const place = (pitch - low) / (high - low) - 0.5;
  const inside = clamp(place, -0.5, 0.5);
  return inside + 0.1 * Math.tanh(3 * (place - inside));
}
