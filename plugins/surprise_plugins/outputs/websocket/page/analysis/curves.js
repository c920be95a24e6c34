// Surprisal, and the entropy before each note, on one scale of bits under the roll.

import { css, EXPECTATION, faded, HOTTEST_BITS, haloColour, heatColour, MUTED } from "../colour.js";
import { evenly } from "../surface.js";

const AQUA = css(EXPECTATION);
const MOST_NOTES = 200;
const TOP_BITS = 16;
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

export function drawCurves(surface, show, timeline) {
  const { pen } = surface;
  const { playhead, since, x } = timeline;
  const y = drawScale(surface, timeline, TOP_BITS, 4);
  const floor = y(0);

  const notes = show.recent(show.now - since + 4, MOST_NOTES, show.lead.melody);
  const rising = (colour, alpha) =>
    evenly(
      pen.createLinearGradient(0, floor, 0, y(HOTTEST_BITS)),
      [0, 0.25, 0.5, 0.75, 1].map((share) => faded(colour(share), alpha(share))),
    );
  for (const phrase of phrases(notes)) {
    const points = phrase.map((note) => [x(note.at), y(note.surprisal)]);
    const curve = curveThrough(points);
    surface.ink(rising(heatColour, () => 1));
    pen.lineWidth = 2;
    pen.stroke(curve);
    curve.lineTo(points.at(-1)[0], floor);
    curve.lineTo(points[0][0], floor);
    surface.ink(rising(haloColour, (share) => 0.12 + 0.6 * share));
    pen.fill(curve);

    const entropies = phrase.map((note) => [x(note.at), y(note.entropy)]);
    if (phrase.at(-1) === show.lead.lastNote) entropies.push([playhead, y(show.lead.entropy)]);
    surface.ink(AQUA, 0.9);
    pen.lineWidth = 1.25;
    pen.setLineDash([4, 3]);
    pen.stroke(curveThrough(entropies));
    pen.setLineDash([]);
  }
  for (const { at, surprisal, heat, presence } of notes) {
    surface.dot(x(at), y(surprisal), 2.2 + 1.6 * heat, heatColour(heat), presence);
  }
  if (show.lead.entropy !== null) surface.dot(playhead, y(show.lead.entropy), 3, AQUA, 1);
  drawLegend(surface, playhead + 12);
}

/** A curve stops at each reset. */
function phrases(notes) {
  const found = [];
  for (const note of notes) {
    if (!note.position || !found.length) found.push([]);
    found.at(-1).push(note);
  }
  return found;
}

/** Level at every point, so that it never overshoots a value. */
function curveThrough(points) {
  const curve = new Path2D();
  points.forEach(([x, y], index) => {
    const [fromX, fromY] = points[index - 1] ?? [];
    if (index) curve.bezierCurveTo((fromX + x) / 2, fromY, (fromX + x) / 2, y, x, y);
    else curve.moveTo(x, y);
  });
  return curve;
}

function drawLegend(surface, x) {
  const warm = heatColour(0.55);
  const hasHeading = surface.height > 64;
  const y = surface.height / 2 - (hasHeading ? 0 : 8);
  if (hasHeading) surface.text("BITS", x, y - 18, MUTED, { size: 10, weight: 600 });
  surface.box(x, y - 1, 18, 2, warm, 1);
  surface.dot(x + 9, y, 3, warm, 1);
  surface.text("surprisal", x + 26, y, warm, { size: 12 });
  for (const dash of [0, 7, 14]) surface.box(x + dash, y + 15, 4, 1.25, AQUA, 1);
  surface.text("entropy", x + 26, y + 16, AQUA, { size: 12 });
}
