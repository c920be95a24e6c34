// What the plots of bits under the roll have in common.

import { heatColour, MUTED } from "../colour.js";
import { evenly } from "../surface.js";

export const WARM = heatColour(0.55); // Stands for surprisal in a legend.
const MARGIN = 8;

/** Rules a plot of bits, clips to it, and returns the function that gives a value's height. */
export function drawScale(surface, { left, playhead }, top, step) {
  const { pen, width, height } = surface;
  const y = (bits) => height - MARGIN - (Math.min(bits, top) / top) * (height - 2 * MARGIN);
  for (let bits = 0; bits <= top; bits += height > 80 ? step : top) {
    surface.box(left, Math.round(y(bits)), playhead - left, 1, MUTED, 0.13);
    surface.text(String(bits), left - 9, y(bits), MUTED, { size: 10, align: "right" });
  }
  surface.box(playhead, 0, 1, height, MUTED, 0.3);
  pen.beginPath();
  pen.rect(left, 0, width, height);
  pen.clip();
  return y;
}

/** A gradient from one height up to another. `colour` is given the share of the way. */
export const rising = (pen, floor, top, colour) =>
  evenly(pen.createLinearGradient(0, floor, 0, top), [0, 0.25, 0.5, 0.75, 1].map(colour));

/** The points in runs, each to be drawn as one curve. */
export function runs(points, isNew) {
  const found = [];
  points.forEach((point, index) => {
    if (!index || isNew(point, points[index - 1])) found.push([]);
    found.at(-1).push(point);
  });
  return found;
}

/** Writes a legend's heading if there is room for one. `y` is the height of its first row. */
export function beginLegend(surface, heading, x) {
  const hasHeading = surface.height > 64;
  const y = surface.height / 2 - (hasHeading ? 0 : 8);
  if (hasHeading) surface.text(heading, x, y - 18, MUTED, { size: 10, weight: 600 });
  return { y, hasHeading };
}
