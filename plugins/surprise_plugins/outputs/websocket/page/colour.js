// Surprise runs from deep blue to pale gold and gets lighter all the way, so the order survives
// every kind of colour blindness, and a poor projector.

import { clamp, mix } from "./maths.js";
import { fifths } from "./music.js";

const RAMP = [
  [38, 96, 236],
  [124, 112, 250],
  [236, 128, 200],
  [255, 178, 108],
  [255, 240, 176],
];
const STEPS = 64;

export const HOTTEST_BITS = 8;
export const EXPECTATION = [84, 224, 214];
export const WHITE = "rgb(255 255 255)";
export const MUTED = "rgb(139 148 178)";
export const DUET = "rgb(214 255 140)";

export const css = (channels) => `rgb(${channels.map(Math.round).join(" ")})`;

export const faded = (colour, alpha) => `${colour.slice(0, -1)} / ${alpha.toFixed(3)})`;

const HEAT = Array.from({ length: STEPS + 1 }, (_, step) => {
  const place = (step / STEPS) * (RAMP.length - 1);
  const stop = Math.min(Math.floor(place), RAMP.length - 2);
  return css(RAMP[stop].map((value, channel) => mix(value, RAMP[stop + 1][channel], place - stop)));
});

/** `heat` is 0 for a note that was certain, and 1 from HOTTEST_BITS up. */
export const heatColour = (heat) => HEAT[Math.round(clamp(heat) * STEPS)];

/** Hue follows the circle of fifths, so near keys look alike. A relative minor is a deeper shade. */
export function keyChannels({ tonic, isMajor }) {
  const hue = (176 + 30 * fifths(isMajor ? tonic : tonic + 3)) / 30;
  const [middle, reach] = isMajor ? [170, 72] : [140, 76];
  return [0, 8, 4].map((offset) => {
    const sector = (offset + hue) % 12;
    return middle - reach * clamp(Math.min(sector - 3, 9 - sector), -1, 1);
  });
}
