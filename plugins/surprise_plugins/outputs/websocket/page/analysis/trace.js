// The surprisal of the sound itself, over its loudness. Its bits are not a note's, so it has a
// plot of its own.

import { faded, haloColour, heatColour, MUTED } from "../colour.js";
import { beginLegend, drawScale, rising, runs, WARM } from "./plot.js";

const TOP_BITS = 60;
const HOTTEST_BITS = 40;
const GAP_SECONDS = 1; // With no value for this long, the sound had stopped.

export function drawTrace(surface, { hearing }, timeline) {
  const { pen } = surface;
  const { playhead, since, x } = timeline;
  const y = drawScale(surface, timeline, TOP_BITS, 20);
  const [floor, top] = [y(0), y(HOTTEST_BITS)];
  const points = hearing.trace.filter(({ at }) => at > since - GAP_SECONDS);
  const [curve, area, loudness] = [new Path2D(), new Path2D(), new Path2D()];
  for (const stretch of runs(points, ({ at }, last) => at - last.at > GAP_SECONDS)) {
    const [from, to] = [stretch[0], stretch.at(-1)].map(({ at }) => x(at));
    curve.moveTo(from, y(stretch[0].surprisal));
    for (const shape of [area, loudness]) shape.moveTo(from, floor);
    for (const point of stretch) {
      for (const shape of [curve, area]) shape.lineTo(x(point.at), y(point.surprisal));
      loudness.lineTo(x(point.at), y(TOP_BITS * point.loudness));
    }
    for (const shape of [area, loudness]) shape.lineTo(to, floor);
  }
  surface.ink(MUTED, 0.17);
  pen.fill(loudness);
  surface.ink(rising(pen, floor, top, (share) => faded(haloColour(share), 0.12 + 0.5 * share)));
  pen.fill(area);
  surface.ink(rising(pen, floor, top, heatColour));
  pen.lineWidth = 1.5;
  pen.lineJoin = "round";
  pen.stroke(curve);
  drawLegend(surface, playhead + 12);
}

function drawLegend(surface, x) {
  const { y, hasHeading } = beginLegend(surface, "SOUND", x);
  surface.box(x, y - 1, 18, 1.5, WARM, 1);
  surface.text(hasHeading ? "surprisal" : "sound", x + 26, y, WARM, { size: 12 });
  surface.box(x, y + 12, 18, 8, MUTED, 0.35);
  surface.text("loudness", x + 26, y + 16, MUTED, { size: 12 });
}
