// Rose: twelve petals, one for each pitch class round the circle of fifths, open as far as it is
// expected. Every note leaves as a ring: a calm braid if it was expected, a wild one if not.

import { faded, heatColour, WHITE } from "../colour.js";
import { flashOf } from "../flash.js";
import { approach, chance, smoothstep, TURN } from "../maths.js";
import { fifths } from "../music.js";
import { evenly } from "../surface.js";

const SECONDS = 5.5;
const MOST_RINGS = 22;
const HEART = 250; // Units from the centre to where rings start.
const VEINS = 7;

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
    const notes = show.recent(SECONDS, MOST_RINGS);
    stage.haze(x, y, 1700 * unit, heatColour(0.05 + 0.3 * show.energy), 0.3 + 0.15 * show.tension);
    stage.stars(now, 4);

    notes.forEach((note, index) => {
      // When playing is fast, a ring fades as it nears the end of the list.
      const room = smoothstep(MOST_RINGS, MOST_RINGS - 6, notes.length - index);
      this.#drawRing(stage, note, now, room);
      const age = now - note.at;
      stage.spark(...this.place(stage, show, note.pitch, age), note, now, smoothstep(4, 0, age));
    });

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

  #drawRing(stage, note, now, room) {
    const { pen, unit } = stage;
    if (!this.#rings.has(note)) this.#rings.set(note, weave(note));
    const { strand, strands, lobes } = this.#rings.get(note);
    const age = now - note.at;
    const radius = unit * radiusAt(age);
    const light = room * approach(age, note.flash ? 0.06 : 0.2) * smoothstep(SECONDS, 1.5, age);
    pen.save();
    pen.transform(radius, 0, 0, radius, stage.width / 2, stage.height / 2);
    pen.rotate(bearing(note.pitch, now) + (note.seed % 2 ? 0.05 : -0.05) * age);
    pen.lineWidth = (unit * (1.4 + 0.5 * note.heat + flashOf(note, now))) / radius;
    for (let index = 0; index < strands; index++) {
      const trail = 1 - index / strands;
      stage.ink(heatColour(note.heat * (0.55 + 0.45 * trail)), light * (0.2 + 0.65 * trail));
      pen.stroke(strand);
      pen.rotate((TURN / lobes / strands) * 0.6);
    }
    pen.restore();
  }
}

const bearing = (pitch, now) => TURN * (fifths(pitch) / 12 - 0.25) + 0.04 * now;

const radiusAt = (age) => HEART + 105 * age + 13 * age ** 2;

/** One strand of a note's ring, of radius 1: a circle rolling on a circle, as in engraving. */
function weave({ heat, seed }) {
  const lobes = Math.round(22 - 15 * heat + 3 * chance(seed, 0));
  const depth = 0.016 + 0.25 * heat ** 2;
  const points = 14 * lobes + Math.round(160 * heat ** 2);
  const strand = new Path2D();
  for (let point = 0; point < points; point++) {
    const turn = (TURN * point) / points;
    const radius = 1 + depth * (Math.cos(lobes * turn) + 0.22 * heat * Math.cos(3 * lobes * turn));
    const angle = turn - 0.55 * depth * Math.sin(lobes * turn);
    strand.lineTo(radius * Math.cos(angle), radius * Math.sin(angle));
  }
  strand.closePath();
  return { strand, lobes, strands: Math.round(4 + 10 * heat ** 2) };
}

/** Points along the x axis. */
function drawPetal(stage, strength, { tint, now }) {
  const { pen, unit } = stage;
  const length = HEART * unit * (0.44 + 0.8 * strength + 0.015 * Math.sin(now * 1.1));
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
