// A canvas that keeps to its element's size, and the marks that more than one view makes.

import { faded } from "./colour.js";
import { clamp, TURN } from "./maths.js";

const MOST_PIXELS = 3840 * 2160;
const MOST_GRADIENTS = 256;
const FALLOFF = [1, 0.62, 0.34, 0.18, 0.09, 0.04, 0.015, 0.004, 0];

export class Surface {
  width = 0; // In CSS pixels, like everything drawn.
  height = 0;
  exposure = 1; // Scales every opacity.
  #glows = new Map();
  #font;
  #resolution;

  constructor(canvas, { resolution }) {
    this.#resolution = resolution;
    this.pen = canvas.getContext("2d");
    this.#font = getComputedStyle(canvas).fontFamily;
    new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.height = contentRect.height;
    }).observe(canvas);
  }

  /** Clears the canvas and calls `paint`, once there is room to paint in. */
  frame(paint) {
    const { pen, width, height } = this;
    if (!width || !height) return;
    const finest = Math.min(devicePixelRatio, 2, Math.sqrt(MOST_PIXELS / (width * height)));
    const density = finest * this.#resolution;
    const size = { width: Math.round(width * density), height: Math.round(height * density) };
    if (pen.canvas.width !== size.width || pen.canvas.height !== size.height) {
      Object.assign(pen.canvas, size);
    }
    pen.reset();
    pen.scale(density, density);
    pen.textBaseline = "middle";
    paint();
  }

  /** Sets the colour and opacity of what is filled or stroked next. */
  ink(colour, alpha = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = colour;
    this.pen.globalAlpha = this.exposure * clamp(alpha);
  }

  box(x, y, width, height, colour, alpha) {
    this.pen.fillStyle = colour;
    this.pen.globalAlpha = this.exposure * clamp(alpha);
    this.pen.fillRect(x, y, width, height);
  }

  dot(x, y, radius, colour, alpha) {
    this.ink(colour, alpha);
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, TURN);
    this.pen.fill();
  }

  text(words, x, y, colour, { size = 11, weight = 500, align = "left", alpha = 1 } = {}) {
    this.ink(colour, alpha);
    this.pen.font = `${weight} ${size}px ${this.#font}`;
    this.pen.textAlign = align;
    this.pen.fillText(words, x, y);
  }

  /** A soft ellipse of light. One gradient serves each colour, since blurring is far slower. */
  glow(x, y, radius, colour, alpha, radiusY = radius) {
    if (alpha < 0.004) return;
    const { pen } = this;
    if (!this.#glows.has(colour)) {
      if (this.#glows.size >= MOST_GRADIENTS) this.#glows.clear();
      const stops = FALLOFF.map((share) => faded(colour, share));
      this.#glows.set(colour, evenly(pen.createRadialGradient(0, 0, 0, 0, 0, 1), stops));
    }
    pen.save();
    pen.transform(radius, 0, 0, radiusY, x, y);
    pen.globalCompositeOperation = "lighter";
    this.box(-1, -1, 2, 2, this.#glows.get(colour), alpha);
    pen.restore();
  }
}

export function diamond(pen, x, y, reach) {
  pen.moveTo(x + reach, y);
  pen.lineTo(x, y + reach);
  pen.lineTo(x - reach, y);
  pen.lineTo(x, y - reach);
  pen.closePath();
}

/** Spaces colours evenly along a gradient. */
export function evenly(gradient, colours) {
  colours.forEach((colour, index) => gradient.addColorStop(index / (colours.length - 1), colour));
  return gradient;
}

/** The labels, each with an x and a y, that do not overlap an earlier one. */
export function withRoom(labels, width, height) {
  const kept = [];
  for (const label of labels) {
    const overlaps = ({ x, y }) => Math.abs(x - label.x) < width && Math.abs(y - label.y) < height;
    if (!kept.some(overlaps)) kept.push(label);
  }
  return kept;
}
