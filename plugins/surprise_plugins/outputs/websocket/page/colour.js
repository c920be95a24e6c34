// Surprise runs from deep blue to pale gold and gets lighter all the way, so the order survives
// every kind of colour blindness, and a poor projector.

import { clamp, mix } from "./maths.js";
import { DUET_VOICE } from "./music.js";

const STEPS = 64;

export const HOTTEST_BITS = 8;
export const EXPECTATION = [84, 224, 214];
export const WHITE = "rgb(255 255 255)";
export const MUTED = "rgb(139 148 178)";
export const DUET = "rgb(214 255 140)";
export const SILVER = "rgb(214 228 255)"; // On stage a note burns, and a chord is cold.
export const SILVER_HALO = "rgb(130 170 255)";

export const css = (channels) => `rgb(${channels.map(Math.round).join(" ")})`;

export const faded = (colour, alpha) => `${colour.slice(0, -1)} / ${alpha.toFixed(3)})`;

/** A colour by `heat`: 0 for a note that was certain, and 1 from HOTTEST_BITS up. */
export const heatColour = ramp(
  [42, 98, 246],
  [132, 118, 255],
  [240, 128, 204],
  [255, 178, 108],
  [255, 236, 160],
);

/** The darkest blue is too dim for thin letters. */
export const textColour = (heat) => heatColour(Math.max(0.12, heat));

/** Like `heatColour`, but deeper, for light that spreads: pale gold turns to grey as it thins. */
export const haloColour = ramp(
  [16, 72, 255],
  [96, 60, 255],
  [230, 50, 190],
  [255, 96, 70],
  [255, 136, 44],
);

/** Grey is for a key that no model scored. */
export function strokeColour({ voice, heat }) {
  if (voice === DUET_VOICE) return DUET;
  return heat === null ? MUTED : heatColour(heat);
}

function ramp(...stops) {
  const colours = Array.from({ length: STEPS + 1 }, (_, step) => {
    const place = (step / STEPS) * (stops.length - 1);
    const stop = Math.min(Math.floor(place), stops.length - 2);
    const [from, to] = stops.slice(stop);
    return css(from.map((value, channel) => mix(value, to[channel], place - stop)));
  });
  return (heat) => colours[Math.round(clamp(heat) * STEPS)];
}

/** Hue follows the circle of fifths, so near keys look alike. Relative minors are deeper. */
export function keyChannels({ signature, isMajor }) {
  const hue = 176 / 30 + signature; // In twelfths of a turn. C is the expectation's own colour.
  const [middle, reach] = isMajor ? [170, 72] : [140, 76];
  return [0, 8, 4].map((offset) => {
    const sector = (offset + hue) % 12;
    return middle - reach * clamp(Math.min(sector - 3, 9 - sector), -1, 1);
  });
}
