// The piano roll: the past to the left of the playhead, and the expectation to its right.

import { css, DUET, EXPECTATION, faded, heatColour, keyChannels, MUTED, WHITE } from "../colour.js";
import { flashOf } from "../flash.js";
import { clamp, smoothstep } from "../maths.js";
import { isBlack, percent, PITCHES, pitchName } from "../music.js";
import { DUET_VOICE } from "../show.js";
import { evenly } from "../surface.js";

const AQUA = css(EXPECTATION);
const TOP = 26;
const MOST_STROKES = 400;
const MOST_DETAILED = 60; // Only this many of the latest notes get a glow and their expectation.
const LABELLED_BITS = 5;

export function drawRoll(surface, show, timeline) {
  const { pen, width, height } = surface;
  const row = (height - TOP) / (show.high - show.low + 1);
  const y = (pitch) => TOP + (show.high - pitch + 0.5) * row;
  const grid = { ...timeline, row, y, bar: clamp(0.56 * row, 3, 16) };
  const notes = show.recent(show.now - grid.since + 1, MOST_DETAILED);

  drawRows(surface, show, grid);
  pen.beginPath();
  pen.rect(grid.left, 0, width, height);
  pen.clip();
  drawKeys(surface, show, grid);
  drawResets(surface, show, grid);
  drawPastExpectations(surface, notes, grid);
  drawContour(surface, show, notes, grid);
  drawStrokes(surface, show, grid);
  drawLabels(surface, notes, grid);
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
      surface.text(pitchName(pitch), left - 9, y(pitch), MUTED, style);
    }
  }
}

function drawKeys(surface, { keys, now }, { left, since, x }) {
  keys.forEach(({ at, key }, index) => {
    const until = keys[index + 1]?.at ?? now;
    if (!key || until < since) return;
    const [from, colour] = [Math.max(left, x(at)), css(keyChannels(key))];
    surface.box(from, 0, x(until) - from, 3, colour, 0.9);
    if (x(until) - from > 64) surface.text(key.name, from + 4, 15, colour);
  });
}

function drawResets(surface, { resets }, { since, x }) {
  for (const { at } of resets.slice(-8)) {
    if (at < since) continue;
    surface.box(x(at), TOP, 1, surface.height, MUTED, 0.4);
    surface.text("reset", x(at) - 5, TOP + 10, MUTED, { size: 10, align: "right" });
  }
}

/** Behind each note, the pitches that were expected in its place. */
function drawPastExpectations(surface, notes, { x, y, row }) {
  notes.forEach(({ at, likely }, index) => {
    const width = x(Math.min(notes[index + 1]?.at ?? Infinity, at + 1)) - x(at) - 1;
    if (width < 1) return;
    for (const { pitch, probability } of likely) {
      surface.box(x(at), y(pitch) - row / 2, width, row - 1, AQUA, 0.36 * probability ** 0.85);
    }
  });
}

function drawContour(surface, { now }, notes, { x, y, bar }) {
  const { pen } = surface;
  notes.forEach((note, index) => {
    const colour = heatColour(note.heat);
    const [from, to] = [x(note.at), x(note.stroke?.until ?? now)];
    const reach = bar * (1.6 + 5 * note.heat ** 2);
    const middle = Math.min((from + to) / 2, from + 30);
    surface.glow(middle, y(note.pitch), 2 * reach, colour, 0.3 + 0.3 * note.heat, 1.3 * reach);
    surface.glow(middle, y(note.pitch), 15 * bar, colour, 0.4 * flashOf(note, now));

    const previous = notes[index - 1];
    if (!previous || !note.position || previous.pitch === note.pitch) return;
    surface.ink(colour, 0.55);
    pen.beginPath();
    pen.moveTo(from - 8, y(previous.pitch));
    pen.bezierCurveTo(from, y(previous.pitch), from - 6, y(note.pitch), from + 2, y(note.pitch));
    pen.stroke();
  });
}

/** Melody is solid and coloured, accompaniment thin and grey, and the duet hollow. */
function drawStrokes(surface, { strokes, lead }, { left, since, x, y, bar }) {
  const { pen } = surface;
  pen.lineWidth = 1.5;
  for (const { pitch, at, until, voice, note } of strokes.slice(-MOST_STROKES)) {
    if (until < since) continue;
    const isDuet = voice === DUET_VOICE;
    const thickness = note || isDuet ? bar : Math.max(2, bar / 2);
    const from = Math.max(left - bar, x(at));
    const length = Math.max(3, x(until) - from - 1);
    pen.beginPath();
    pen.roundRect(from, y(pitch) - thickness / 2, length, thickness, Math.min(4, thickness / 2));
    if (isDuet) {
      surface.ink(DUET);
      pen.stroke();
    } else {
      surface.ink(note ? heatColour(note.heat) : MUTED, note && voice === lead.name ? 1 : 0.55);
      pen.fill();
    }
  }
}

/** Names the surprises, the greatest first, wherever there is room. */
function drawLabels(surface, notes, { playhead, x, y, bar }) {
  const labelled = [];
  const surprises = notes.filter((note) => note.surprisal >= LABELLED_BITS && note.position);
  for (const note of surprises.sort((a, b) => b.surprisal - a.surprisal)) {
    const isNear = (other) =>
      Math.abs(x(other.at) - x(note.at)) < 96 && Math.abs(y(other.pitch) - y(note.pitch)) < 40;
    if (labelled.some(isNear)) continue;
    labelled.push(note);
    const words = `${pitchName(note.pitch)}  ${note.surprisal.toFixed(1)} bits`;
    const [left, top] = [Math.min(x(note.at), playhead - 88), y(note.pitch) - bar / 2 - 11];
    surface.text(words, left, top, heatColour(note.heat), { size: 12, weight: 600 });
  }
}

function drawExpectation(surface, show, { playhead, row, y, bar }) {
  const { pen, width, height } = surface;
  const room = width - playhead - 66;
  const beam = evenly(pen.createLinearGradient(playhead, 0, playhead + room, 0), [
    faded(AQUA, 0.55),
    AQUA,
    "rgb(226 255 252)",
  ]);
  const line = [0, 0.7, 0.7, 0].map((alpha) => faded(WHITE, alpha));
  surface.box(playhead, 0, 1, height, evenly(pen.createLinearGradient(0, 0, 0, height), line), 1);

  let lastLabel = Infinity;
  for (const pitch of visiblePitches(show)) {
    const probability = show.expected[pitch];
    if (probability < 0.002) continue;
    const strength = Math.sqrt(probability);
    const length = room * strength;
    const [middle, thickness] = [playhead + 0.6 * length, Math.max(2.6 * row, 22)];
    surface.glow(middle, y(pitch), 1.3 * length, AQUA, 0.75 * strength, thickness);
    surface.ink(beam, 0.35 + strength);
    pen.beginPath();
    pen.roundRect(playhead + 4, y(pitch) - bar / 2, length, bar, Math.min(4, bar / 2));
    pen.fill();

    const [below, above] = [show.expected[pitch - 1] ?? 0, show.expected[pitch + 1] ?? 0];
    const hasRoom = row > 12 || (probability > Math.max(below, above) && lastLabel - y(pitch) > 12);
    if (probability > 0.02 && hasRoom) {
      const words = `${pitchName(pitch)}  ${percent(probability)}`;
      const alpha = 0.6 + 0.4 * smoothstep(0.02, 0.2, probability);
      surface.text(words, playhead + length + 11, y(pitch), "rgb(214 250 246)", { alpha });
      lastLabel = y(pitch);
    }
  }
  surface.text("NEXT NOTE", playhead + 10, 15, MUTED, { size: 10, weight: 600 });
}
