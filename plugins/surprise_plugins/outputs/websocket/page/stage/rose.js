// Rose: twelve petals, one for each pitch class round the circle of fifths, open as far as it is
// expected. Every note leaves as a ring: fine lace if it was expected, a great flower if not.
// A surprising chord sends a beam through each of its petals, and a web between the beams.

import { faded, haloColour, heatColour, SILVER, SILVER_HALO, WHITE } from "../colour.js";
import { flashOf } from "../flash.js";
import { approach, chance, smoothstep, TURN } from "../maths.js";
import { fifths } from "../music.js";
import { evenly } from "../surface.js";
import { ration } from "./stage.js";

const SECONDS = 5.5;
const MOST_RINGS = 20;
const HEART = 190; // Units from the centre to where rings start.
const VEINS = 7;
const WEB_STRANDS = 14;

export class Rose {
  #rings = new WeakMap();

  place({ width, height, unit }, { now }, pitch, age) {
    const [angle, radius] = [bearing(pitch, now), unit * radiusAt(age)];
    return [width / 2 + radius * Math.cos(angle), height / 2 + radius * Math.sin(angle)];
  }

  draw(stage, show) {
    const { pen, unit } = stage;
    const { now } = show;
    const [x, y] = [stage.width / 2, stage.height / 2];
    const notes = show.recent(SECONDS, MOST_RINGS + 4);
    stage.haze(x, y, 1700 * unit, haloColour(0.05 + 0.3 * show.energy), 0.3 + 0.15 * show.tension);
    stage.stars(now, 4);

    for (const [note, room] of ration(notes, now, MOST_RINGS, () => 1)) {
      this.#drawRing(stage, note, now, room);
      const age = now - note.at;
      const alpha = room * smoothstep(4, 0, age);
      stage.spark(...this.place(stage, show, note.pitch, age), note, now, alpha);
    }

    const chroma = new Array(12).fill(0);
    show.expected.forEach((probability, pitch) => (chroma[pitch % 12] += probability));
    stage.glow(x, y, 1.5 * HEART * unit, show.tint, 0.4);
    chroma.forEach((probability, pitchClass) => {
      pen.save();
      pen.translate(x, y);
      pen.rotate(bearing(pitchClass, now));
      drawPetal(stage, Math.sqrt(probability), show);
      pen.restore();
    });
    stage.glow(x, y, 60 * unit, WHITE, 0.8);
  }

  drawChord(stage, { now }, { chord, age, light, flash }) {
    const { pen, width, height, unit } = stage;
    const reach = 0.75 * Math.hypot(width, height) * approach(age, 0.5);
    const steps = [...new Set(chord.pitches.map((pitch) => pitch % 12))];
    const angles = steps.map((step) => bearing(step, now)).sort((a, b) => a - b);
    pen.save();
    pen.translate(width / 2, height / 2);
    for (const angle of angles) {
      pen.save();
      pen.rotate(angle);
      stage.glow(reach / 2, 0, 0.7 * reach, SILVER_HALO, 0.4 * light + 0.5 * flash, 150 * unit);
      stage.glow(reach / 2, 0, reach, SILVER, light, 7 * unit);
      pen.restore();
    }
    pen.lineWidth = 1.4 * unit;
    for (let strand = 1; strand <= WEB_STRANDS; strand++) {
      const radius = reach * (strand / WEB_STRANDS) ** 1.5;
      pen.beginPath();
      angles.forEach((angle, index) => {
        const gap = (angles[index + 1] ?? angles[0] + TURN) - angle;
        for (let along = 0; along <= 1; along += 1 / 32) {
          const sagged = radius * (1 - Math.min(0.45, 0.25 * gap) * Math.sin(Math.PI * along));
          pen.lineTo(
            sagged * Math.cos(angle + gap * along),
            sagged * Math.sin(angle + gap * along),
          );
        }
      });
      stage.ink(SILVER, light * (0.9 - (0.6 * strand) / WEB_STRANDS));
      pen.stroke();
    }
    pen.restore();
  }

  #drawRing(stage, note, now, room) {
    const { pen, unit } = stage;
    if (!this.#rings.has(note)) this.#rings.set(note, engrave(pen, note));
    const { body, lines, wash, ink } = this.#rings.get(note);
    const age = now - note.at;
    const radius = unit * radiusAt(age);
    const light = room * approach(age, note.flash ? 0.08 : 0.3) * smoothstep(SECONDS + 0.3, 2, age);
    pen.save();
    pen.transform(radius, 0, 0, radius, stage.width / 2, stage.height / 2);
    pen.rotate(bearing(note.pitch, now) + (note.seed % 2 ? 0.04 : -0.04) * age);
    stage.ink(wash, light * (0.5 + 0.4 * flashOf(note, now)));
    pen.fill(body, "evenodd");
    stage.ink(ink, light);
    pen.lineWidth = (1.5 * unit) / radius;
    pen.stroke(lines);
    pen.restore();
  }
}

const bearing = (pitch, now) => TURN * (fifths(pitch) / 12 - 0.25) + 0.04 * now;

const radiusAt = (age) => HEART * Math.exp(0.4 * age);

/** A ring of pointed arches, each nested in the next, standing on a circle of radius 1. */
function engrave(pen, { heat, seed }) {
  const arches = 4 * Math.round(3 + 6 * (1 - heat) ** 2 + 1.5 * (1 - heat) * chance(seed, 0));
  const height = 0.13 + 0.6 * heat ** 1.5;
  const layers = Math.round(2 + 7 * heat ** 1.3);
  const half = TURN / arches / 2;
  const trace = (path, tall, wide) => {
    for (let arch = 0; arch < arches; arch++) {
      const at = (side, rise) => {
        const [angle, radius] = [half * (2 * arch + side * wide), 1 + tall * rise];
        return [radius * Math.cos(angle), radius * Math.sin(angle)];
      };
      path[arch && wide === 1 ? "lineTo" : "moveTo"](...at(-1, 0));
      path.bezierCurveTo(...at(-1.15, 0.62), ...at(-0.22, 0.62), ...at(0, 1));
      path.bezierCurveTo(...at(0.22, 0.62), ...at(1.15, 0.62), ...at(1, 0));
    }
  };

  const [body, lines] = [new Path2D(), new Path2D()];
  trace(body, height, 1);
  body.moveTo(1, 0);
  body.arc(0, 0, 1, 0, TURN);
  for (let layer = 1; layer <= layers; layer++) {
    trace(lines, height * (0.25 + (0.75 * layer) / layers), layer / layers);
  }
  const outwards = (...colours) =>
    evenly(pen.createRadialGradient(0, 0, 1, 0, 0, 1 + height), colours);
  const [root, halo] = [heatColour(0.55 * heat), haloColour(heat)];
  return {
    body,
    lines,
    wash: outwards(faded(halo, 0), faded(halo, 0.3), halo),
    ink: outwards(faded(root, 0.1), faded(heatColour(0.85 * heat), 0.8), heatColour(heat + 0.06)),
  };
}

/** Points along the x axis. */
function drawPetal(stage, strength, { tint, now }) {
  const { pen, unit } = stage;
  const length = HEART * unit * (0.72 + 0.65 * strength + 0.015 * Math.sin(now * 1.1));
  const colours = evenly(pen.createLinearGradient(0, 0, length, 0), [faded(tint, 0.1), tint]);
  pen.lineWidth = 1.3 * unit;
  for (let vein = 1; vein <= VEINS; vein++) {
    const [tip, side] = [length * (0.55 + (0.45 * vein) / VEINS), (0.36 * length * vein) / VEINS];
    pen.beginPath();
    pen.moveTo(0, 0);
    pen.bezierCurveTo(0.45 * tip, side, 0.72 * tip, 0.7 * side, tip, 0);
    pen.bezierCurveTo(0.72 * tip, -0.7 * side, 0.45 * tip, -side, 0, 0);
    stage.ink(colours, 0.3 + 0.8 * strength);
    pen.stroke();
    pen.globalAlpha = 0.09 * strength;
    pen.fill();
  }
}
