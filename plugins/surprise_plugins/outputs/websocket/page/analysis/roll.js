// The piano roll: the past to the left of the playhead, and the expectation to its right.

import {
  css,
  EXPECTATION,
  faded,
  haloColour,
  heatColour,
  keyChannels,
  MUTED,
  strokeColour,
  WHITE,
} from "../colour.js";
import { flashOf } from "../flash.js";
import { clamp, smoothstep } from "../maths.js";
import { DUET_VOICE, isBlack, PITCHES, percent, pitchName } from "../music.js";
import { diamond, evenly, withRoom } from "../surface.js";
import { CHORD_LANE, drawChords } from "./chords.js";

const AQUA = css(EXPECTATION);
const PALE_AQUA = "rgb(220 253 250)";
const TOP = 26;
const HEADROOM = 12; // For the label of the highest note.
const LEGEND = 22; // Its own strip at the bottom, where there is room for one.
const MOST_STROKES = 400;
const MOST_DETAILED = 60; // Only this many of the latest notes get a glow and their expectation.
const MOST_LABELS = 5;
const LABELLED_BITS = 6;
const GHOST_PROBABILITY = 0.1;

export function drawRoll(surface, show, timeline) {
  const { pen, width, height } = surface;
  const floor = height > 240 ? height - LEGEND : height;
  const bottom = show.hello?.harmony ? floor - CHORD_LANE : floor;
  const row = (bottom - TOP - HEADROOM) / (show.high - show.low + 1);
  const y = (pitch) => TOP + HEADROOM + (show.high - pitch + 0.5) * row;
  const grid = { ...timeline, bottom, row, y, bar: clamp(0.56 * row, 3, 16) };
  const notes = show.recent(show.now - grid.since + 1, MOST_DETAILED, show.lead.melody);

  drawRows(surface, show, grid);
  drawKeys(surface, show, grid);
  surface.text("NEXT NOTE", grid.playhead + 10, 15, MUTED, { size: 10, weight: 600 });
  if (notes.length && floor < height) drawGhostLegend(surface, grid.left + 6, floor + LEGEND / 2);
  if (bottom < floor) drawChords(surface, show, { ...grid, top: TOP });
  pen.beginPath();
  pen.rect(grid.left, TOP, width, bottom - TOP);
  pen.clip();
  drawResets(surface, show, grid);
  drawPastExpectations(surface, notes, grid);
  drawContour(surface, notes, grid);
  drawStrokes(surface, show, grid);
  drawLabels(surface, show, notes, grid);
  drawExpectation(surface, show, grid);
}

function* visiblePitches({ low, high }) {
  const last = Math.min(PITCHES - 1, high + 0.5);
  for (let pitch = Math.max(0, Math.floor(low)); pitch <= last; pitch++) yield pitch;
}

/** With a key, the rows of its scale take its colour. Without, they are the piano's white keys. */
function drawRows(surface, show, { left, row, y }) {
  const { key } = show;
  for (const pitch of visiblePitches(show)) {
    const isHome = pitch % 12 === (key?.tonic ?? 0);
    const inScale = key ? key.scale.includes(pitch % 12) : !isBlack(pitch);
    if (inScale) {
      const alpha = isHome ? 0.085 : 0.04;
      surface.box(left, y(pitch) - row / 2, surface.width, row - 1, key ? show.tint : MUTED, alpha);
    }
    if (isHome || (inScale && row > 13)) {
      const style = { size: 10, align: "right", alpha: isHome ? 1 : 0.75 };
      surface.text(pitchName(pitch, key), left - 9, y(pitch), MUTED, style);
    }
  }
}

function drawKeys(surface, { lead: { keys }, now }, { left, since, x }) {
  keys.forEach(({ at, key }, index) => {
    const until = keys[index + 1]?.at ?? now;
    if (!key || until < since) return;
    const [from, colour] = [Math.max(left, x(at)), css(keyChannels(key))];
    surface.box(from, 0, x(until) - from, 3, colour, 0.9);
    if (x(until) - from > 64) surface.text(key.name, from + 4, 15, colour);
  });
}

function drawResets(surface, { lead: { resets } }, { since, x }) {
  for (const { at } of resets.slice(-8)) {
    if (at < since) continue;
    surface.box(x(at), TOP, 1, surface.height, MUTED, 0.4);
    surface.text("reset", x(at) - 5, TOP + 10, MUTED, { size: 10, align: "right" });
  }
}

/** Ghost notes: what was expected in each note's place, and did not come. */
function drawPastExpectations(surface, notes, { x, y, bar }) {
  const { pen } = surface;
  for (const note of notes) {
    const width = x(Math.min(note.stroke.until, note.at + 1)) - x(note.at) - 1;
    for (const { pitch, probability } of note.likely) {
      if (pitch === note.pitch || probability < GHOST_PROBABILITY || width < 4) continue;
      pen.beginPath();
      pen.roundRect(x(note.at), y(pitch) - bar / 2, width, bar, Math.min(4, bar / 2));
      surface.ink(AQUA, note.presence * (0.12 + probability));
      pen.stroke();
      pen.globalAlpha = 0.3 * note.presence * probability;
      pen.fill();
    }
  }
}

function drawGhostLegend(surface, x, y) {
  surface.ink(AQUA, 0.7);
  surface.pen.beginPath();
  surface.pen.roundRect(x, y - 4, 16, 8, 3);
  surface.pen.stroke();
  surface.text("expected, but not played", x + 23, y, MUTED);
}

function drawContour(surface, notes, { x, y, bar }) {
  const { pen } = surface;
  notes.forEach((note, index) => {
    const halo = haloColour(note.heat);
    const [from, to] = [x(note.at), x(note.stroke.until)];
    const reach = bar * (1.6 + 5 * note.heat ** 2);
    const middle = Math.min((from + to) / 2, from + 30);
    surface.glow(middle, y(note.pitch), 2.4 * reach, halo, 0.6 * note.presence ** 2, 1.7 * reach);

    const previous = notes[index - 1];
    if (!previous || !note.position || previous.pitch === note.pitch) return;
    surface.ink(heatColour(note.heat), 0.7 * note.presence);
    pen.beginPath();
    pen.moveTo(from - 8, y(previous.pitch));
    pen.bezierCurveTo(from, y(previous.pitch), from - 6, y(note.pitch), from + 2, y(note.pitch));
    pen.stroke();
  });
}

/** Each key in its own colour. Melody is solid, accompaniment thin, and the duet has diamonds. */
function drawStrokes(surface, { strokes, lead, now }, { left, since, x, y, bar }) {
  const { pen } = surface;
  for (const stroke of strokes.slice(-MOST_STROKES)) {
    const { pitch, at, until, voice, note, heat, presence } = stroke;
    if (until < since) continue;
    const isDuet = voice === DUET_VOICE;
    const thickness = note ? bar : Math.max(2, 0.5 * bar);
    const from = Math.max(left - bar, x(at));
    const length = Math.max(3, x(until) - from - 1);
    const middle = Math.min(from + length / 2, from + 30);
    surface.glow(middle, y(pitch), 15 * bar, haloColour(heat), 0.4 * flashOf(stroke, now));
    const isFollowed = isDuet || (note && voice === lead.name);
    surface.ink(strokeColour(stroke), presence * (isFollowed ? 1 : 0.7));
    pen.beginPath();
    if (isDuet) {
      diamond(pen, from, y(pitch), 4 + 0.4 * bar);
      pen.rect(from, y(pitch) - 1, length, 2);
    } else {
      pen.roundRect(from, y(pitch) - thickness / 2, length, thickness, Math.min(4, thickness / 2));
    }
    pen.fill();
  }
}

/** Names the greatest surprises, on the outside of the leap. */
function drawLabels(surface, { key }, notes, { left, playhead, bottom, x, y, bar }) {
  const labels = notes
    .map((note, index) => ({ note, side: note.pitch < notes[index - 1]?.pitch ? 1 : -1 }))
    .filter(({ note }) => note.surprisal >= LABELLED_BITS && note.position && note.stroke.isSure)
    .sort((a, b) => b.note.surprisal - a.note.surprisal)
    .map(({ note, side }) => ({
      note,
      x: Math.min(x(note.at) + 10, playhead - 48),
      y: clamp(y(note.pitch) + side * (bar / 2 + 12), TOP + 7, bottom - 7),
    }));
  for (const { note, ...at } of withRoom(labels, 96, 18).slice(0, MOST_LABELS)) {
    const words = `${pitchName(note.pitch, key)}  ${note.surprisal.toFixed(1)} bits`;
    const alpha = smoothstep(left + 30, left + 80, at.x);
    const style = { size: 12, weight: 600, align: "center", alpha };
    surface.text(words, at.x, at.y, heatColour(note.heat), style);
  }
}

function drawExpectation(surface, show, { playhead, bottom, row, y, bar }) {
  const { pen, width, height } = surface;
  const room = width - playhead - 72;
  const beam = evenly(pen.createLinearGradient(playhead, 0, playhead + room, 0), [
    faded(AQUA, 0.55),
    AQUA,
    PALE_AQUA,
  ]);
  const line = [0, 0.7, 0.7, 0].map((alpha) => faded(WHITE, alpha));
  surface.box(playhead, 0, 1, height, evenly(pen.createLinearGradient(0, 0, 0, height), line), 1);

  const lengthOf = (pitch) => 2 + room * show.expected[pitch] ** 0.7;
  for (const pitch of visiblePitches(show)) {
    const probability = show.expected[pitch];
    if (probability < 0.002) continue;
    const strength = Math.sqrt(probability);
    const length = lengthOf(pitch);
    const [middle, thickness] = [playhead + 0.6 * length, Math.max(2.6 * row, 22)];
    surface.glow(middle, y(pitch), 40 + 1.3 * length, AQUA, 0.9 * strength, thickness);
    surface.ink(beam, 0.35 + strength);
    pen.beginPath();
    pen.roundRect(playhead + 4, y(pitch) - bar / 2, length, bar, Math.min(4, bar / 2));
    pen.fill();
  }

  const isInside = (y) => y > TOP + 6 && y < bottom - 6;
  const labels = show.lead.likely
    .filter(({ pitch, probability }) => probability >= 0.025 && isInside(y(pitch)))
    .map((choice) => ({
      ...choice,
      x: playhead + lengthOf(choice.pitch) + 11,
      y: y(choice.pitch),
    }));
  for (const { pitch, probability, ...at } of withRoom(labels, Infinity, 11)) {
    const words = `${pitchName(pitch, show.key)}  ${percent(probability)}`;
    const alpha = 0.6 + 0.4 * smoothstep(0.02, 0.2, probability);
    surface.text(words, at.x, at.y, PALE_AQUA, { alpha });
  }
}
