// Surprisal, and the entropy before each note, on one scale of bits under the roll.

import { css, EXPECTATION, faded, HOTTEST_BITS, haloColour, heatColour } from "../colour.js";
import { beginLegend, drawScale, rising, runs, WARM } from "./plot.js";

const AQUA = css(EXPECTATION);
const MOST_NOTES = 200;
const TOP_BITS = 16;

export function drawCurves(surface, show, timeline) {
  const { pen } = surface;
  const { playhead, since, x } = timeline;
  const y = drawScale(surface, timeline, TOP_BITS, 4);
  const [floor, top] = [y(0), y(HOTTEST_BITS)];

  const notes = show.recent(show.now - since + 4, MOST_NOTES, show.lead.melody);
  // A curve stops at each reset.
  for (const phrase of runs(notes, ({ position }) => !position)) {
    const points = phrase.map((note) => [x(note.at), y(note.surprisal)]);
    const curve = curveThrough(points);
    surface.ink(rising(pen, floor, top, heatColour));
    pen.lineWidth = 2;
    pen.stroke(curve);
    curve.lineTo(points.at(-1)[0], floor);
    curve.lineTo(points[0][0], floor);
    surface.ink(rising(pen, floor, top, (share) => faded(haloColour(share), 0.12 + 0.6 * share)));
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
  const { y } = beginLegend(surface, "BITS", x);
  surface.box(x, y - 1, 18, 2, WARM, 1);
  surface.dot(x + 9, y, 3, WARM, 1);
  surface.text("surprisal", x + 26, y, WARM, { size: 12 });
  for (const dash of [0, 7, 14]) surface.box(x + dash, y + 15, 4, 1.25, AQUA, 1);
  surface.text("entropy", x + 26, y + 16, AQUA, { size: 12 });
}
