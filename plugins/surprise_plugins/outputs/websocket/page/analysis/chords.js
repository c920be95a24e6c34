// The lane of chords under the roll: those that were played, and the likeliest next.

import { css, EXPECTATION, faded, heatColour, SILVER_HALO, textColour } from "../colour.js";
import { flashOf } from "../flash.js";
import { clamp, smoothstep } from "../maths.js";
import { chordName, percent } from "../music.js";
import { evenly, withRoom } from "../surface.js";

export const CHORD_LANE = 26; // Its height.
const AQUA = css(EXPECTATION);
const MOST_CHORDS = 120;
const NO_CHORD = "N.C.";
const PASSING_SECONDS = 1.5;
const NAME_WIDTH = 56;
const NEXT_WIDTH = 84;
const COLUMN_WIDTH = 60;

export function drawChords(surface, show, grid) {
  const { left, playhead, since, bottom, x } = grid;
  const chords = show.recent(show.now - since + PASSING_SECONDS, MOST_CHORDS, show.lead.chords);
  const middle = bottom + CHORD_LANE / 2 + 3;
  chords.forEach((chord, index) => {
    const [from, to] = [Math.max(left, x(chord.at)), x(chords[index + 1]?.at ?? show.now)];
    if (to < left) return;
    const width = Math.max(1, to - from - 1);
    surface.box(from, bottom + 2, width, 3, heatColour(chord.heat), 0.9 * chord.presence);
    if (chord.jolt) drawColumn(surface, chord, show.now, grid);
  });

  // Surprises have first call on the room.
  const labels = named(chords)
    .map((chord) => ({ chord, x: x(chord.at), y: middle }))
    .sort((a, b) => b.chord.jolt - a.chord.jolt);
  for (const { chord, ...at } of withRoom(labels, NAME_WIDTH, 1)) {
    const name = chordName(chord.name);
    const alpha = chord.presence * smoothstep(left, left + 30, at.x);
    const style = { size: 12, weight: 600, alpha };
    const from = Math.min(at.x, playhead - 8 * name.length);
    surface.text(name, from, middle, textColour(chord.heat), style);
  }

  const room = Math.floor((surface.width - playhead - 10) / NEXT_WIDTH);
  show.lead.lastChord?.next_chords.slice(0, room).forEach(([name, probability], place) => {
    const from = playhead + 10 + place * NEXT_WIDTH;
    surface.box(from, bottom + 2, 2 + (NEXT_WIDTH - 8) * probability, 3, AQUA, 0.9);
    surface.text(`${chordName(name)}  ${percent(probability)}`, from, middle, AQUA);
  });
}

/** Surprises, and changes of harmony, but not the passing notes over a chord that was just struck. */
function named(chords) {
  let [name, struck] = [null, -Infinity];
  return chords.filter((chord) => {
    if (chord.pitches.length > 1) struck = chord.at;
    else if (chord.at - struck < PASSING_SECONDS && !chord.jolt) return false;
    const isNew = chord.name !== name;
    name = chord.name;
    return name !== NO_CHORD && (isNew || chord.jolt);
  });
}

/** A surprising chord lights the roll from top to bottom, where a note lights only its own row. */
function drawColumn(surface, chord, now, { left, playhead, top, bottom, x }) {
  const from = x(chord.at);
  const shades = [1, 0.3, 0].map((alpha) => faded(SILVER_HALO, alpha));
  const fade = evenly(surface.pen.createLinearGradient(from, 0, from + COLUMN_WIDTH, 0), shades);
  const light = 0.22 * chord.jolt * smoothstep(0, 0.4, now - chord.at) + 0.3 * flashOf(chord, now);
  const [start, end] = [from, from + COLUMN_WIDTH].map((edge) => clamp(edge, left, playhead));
  surface.box(start, top, end - start, bottom - top, fade, light);
}
