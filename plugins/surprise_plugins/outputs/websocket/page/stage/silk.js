// Silk: the melody as a ribbon of threads. It billows where a note surprised, and ahead of the
// present it parts, each thread reaching for a pitch that might come next. A surprising chord
// hangs a curtain across it.

import { faded, haloColour, heatColour, SILVER, SILVER_HALO } from "../colour.js";
import { approach, chance, mix, smoothstep, TURN } from "../maths.js";
import { PITCHES } from "../music.js";
import { evenly } from "../surface.js";
import { register } from "./stage.js";

const THREADS = 60;
const VEIL_THREADS = 26;
const WEFT_THREADS = 44;
const COLUMNS = 60;
const SECONDS = 6;
const PRESENT = 0.7; // Of the width.
const MOST_NOTES = 96;

export class Silk {
  #reach = new Float32Array(THREADS).fill(64); // The pitch at each thread's end.
  #drawn = 0;

  place({ width, height }, show, pitch, age) {
    return [PRESENT * width * (1 - age / SECONDS), height * (0.5 - 0.8 * register(show, pitch))];
  }

  draw(stage, show) {
    const { pen, width, height, unit } = stage;
    const notes = show.recent(SECONDS + 2, MOST_NOTES);
    const columns = this.#columns(stage, show, notes);
    const head = columns.at(-1);
    this.#reachForExpectation(show);

    stage.haze(
      0.3 * width,
      height / 2,
      1.1 * width,
      haloColour(0.06),
      0.2 + 0.16 * show.energy,
      height,
    );
    stage.haze(0.88 * width, head.melody, 0.5 * width, show.tint, 0.16, 0.8 * height);
    stage.stars(show.now, 60);

    const past = columns.map(({ heat }, index) =>
      faded(heatColour(heat), smoothstep(-16, 22, index)),
    );
    const behind = evenly(pen.createLinearGradient(0, 0, head.x, 0), past);
    const future = [past.at(-1), show.tint, show.tint, faded(show.tint, 0.6), faded(show.tint, 0)];
    const ahead = evenly(pen.createLinearGradient(head.x, 0, width, 0), future);

    for (const { x, melody, lag, breadth, heat } of columns.filter((_, index) => index % 6 === 3)) {
      stage.haze(x, melody + lag / 2, 260 * unit, haloColour(heat), 0.2, 260 * unit + breadth);
    }
    pen.lineWidth = unit;
    for (let thread = 0; thread < VEIL_THREADS; thread++) {
      drawThread(stage, columns, veil, thread / (VEIL_THREADS - 1), behind, 0.26);
    }
    pen.lineWidth = 1.6 * unit;
    for (let thread = 0; thread < THREADS; thread++) {
      const share = thread / (THREADS - 1);
      drawThread(stage, columns, ribbon, share, behind, 0.42 + 0.3 * Math.cos(15 * share) ** 4);
      const y = ribbon(head, share);
      const [, end] = this.place(stage, show, this.#reach[thread], 0);
      const sway = 14 * unit * Math.sin(show.now * 0.9 + 9 * share);
      const bend = mix(head.x, width, 0.3 + 0.08 * Math.sin(5 * share + show.now * 0.4));
      stage.ink(ahead, 0.46);
      pen.beginPath();
      pen.moveTo(head.x, y);
      pen.bezierCurveTo(bend, y, bend, end + sway, width, end);
      pen.stroke();
    }
    stage.glow(head.x, head.melody, 110 * unit, show.tint, 0.7);
    for (const note of notes.slice(-40)) this.#drawNote(stage, show, note);
  }

  drawChord(stage, show, { chord, age, light, flash }) {
    const { pen, height, unit } = stage;
    const [x] = this.place(stage, show, chord.pitches[0], age);
    const breadth = 300 * unit * approach(age + 0.1, 0.8);
    stage.glow(x, height / 2, 1.8 * breadth, SILVER_HALO, 0.25 * light + 0.4 * flash, 1.4 * height);
    const sheen = [0.1, 1, 0.55, 1, 0.1].map((alpha) => faded(SILVER, alpha));
    stage.ink(evenly(pen.createLinearGradient(0, 0, 0, height), sheen), 0.6 * light);
    pen.lineWidth = 1.3 * unit;
    for (let thread = 0; thread < WEFT_THREADS; thread++) {
      const share = thread / (WEFT_THREADS - 1);
      const at = (down) => {
        const fold = 0.5 * Math.sin(5 * share + 4 * down - 0.8 * age + chord.time);
        return [
          x + breadth * ((share - 0.5) * (0.5 + 4 * (down - 0.5) ** 2) + fold),
          down * height,
        ];
      };
      pen.beginPath();
      pen.moveTo(...at(0));
      pen.bezierCurveTo(...at(0.33), ...at(0.67), ...at(1));
      pen.stroke();
    }
  }

  /** The ribbon's shape at even steps of time: a close line through the melody and a lazy one. */
  #columns(stage, show, notes) {
    const { now } = show;
    const before = show.melody.at(-notes.length - 1);
    const first = before?.pitch ?? (show.low + show.high) / 2;
    const arrivals = notes.map((note) => approach(now - note.at, inertia(show)));
    return Array.from({ length: COLUMNS + 1 }, (_, column) => {
      const age = SECONDS * (1 - column / COLUMNS);
      let [close, lazy, swell, warmth, weight, previous] = [first, first, 0, 0, 0.05, first];
      notes.forEach(({ at, pitch, heat, presence }, index) => {
        const since = now - age - at;
        const step = (pitch - previous) * arrivals[index];
        previous = pitch;
        if (since < -1.5) return;
        close += step * smoothstep(-0.42, 0.06, since);
        lazy += step * smoothstep(-1, 1.3, since);
        if (since > 1.5) return;
        const size = arrivals[index] * presence;
        const near = size * Math.exp(-((since / 0.3) ** 2)) * (0.2 + 2 * heat ** 2);
        swell += size * Math.exp(-((since / 0.6) ** 2)) * (0.08 + heat ** 2);
        warmth += near * heat;
        weight += near;
      });
      const [x, melody] = this.place(stage, show, close, age);
      const open = approach(age + 0.01, 0.55); // The threads gather at the present.
      const time = now - age;
      return {
        x,
        melody,
        lag: open * (this.place(stage, show, lazy, age)[1] - melody),
        breadth:
          open *
          stage.height *
          (0.1 + 0.26 * Math.tanh(swell) + 0.04 * show.tension + 0.08 * show.loudness),
        twist: 1.5 * time + 0.9 * Math.sin(0.8 * time) + 0.35 * now,
        heat: warmth / weight,
      };
    });
  }

  /** Each thread takes an equal slice of the probability, so likely pitches get thick skeins. */
  #reachForExpectation(show) {
    const { now, outlook: probabilities } = show;
    const total = probabilities.reduce((sum, probability) => sum + probability);
    const pull = approach(now - this.#drawn, inertia(show));
    this.#drawn = now;
    if (!total) return;
    for (let thread = 0, pitch = 0, below = 0; thread < THREADS; thread++) {
      const quantile = (total * (thread + 0.5)) / THREADS;
      while (pitch < PITCHES - 1 && below + probabilities[pitch] < quantile) {
        below += probabilities[pitch++];
      }
      const within = (quantile - below) / probabilities[pitch] - 0.5;
      this.#reach[thread] = mix(this.#reach[thread], pitch + 0.9 * within, pull);
    }
  }

  #drawNote(stage, show, note) {
    const age = show.now - note.at;
    const [x, y] = this.place(stage, show, note.pitch, age);
    const life = note.presence * smoothstep(SECONDS, 1, age);
    const colour = heatColour(note.heat);
    stage.spark(x, y, note, show.now, life);
    stage.glow(
      x,
      y,
      420 * stage.unit,
      haloColour(note.heat),
      0.4 * note.heat ** 2 * life * approach(age, 0.6),
    );

    const flown = stage.unit * (90 + 380 * note.heat) * approach(age, 0.9);
    for (let speck = 0; speck < 4 + 90 * note.heat ** 3; speck++) {
      const [angle, speed] = [TURN * chance(note.seed, speck), chance(note.seed, -speck - 2)];
      const size = stage.unit * (3.4 - 2 * speed);
      const [right, down] = [Math.cos(angle) * speed * flown, Math.sin(angle) * speed * flown];
      stage.box(x + right, y + down, size, size, colour, life);
    }
  }
}

/** Seconds to follow a note. If it kept up with fast leaps, the ribbon would strobe. */
const inertia = ({ pace }) => mix(0.1, 0.6, smoothstep(3, 7, pace));

/** The height of a thread in a column. `share` says which thread, from 0 to 1. */
function ribbon({ melody, lag, breadth, twist }, share) {
  const angle = 0.8 * TURN * share;
  const fold = 0.8 * Math.sin(angle + twist) + 0.36 * Math.sin(2 * angle - 1.7 * twist);
  return melody + share * lag + breadth * fold * (0.25 + 0.75 * share);
}

/** A wider and slower ribbon behind it. */
function veil({ melody, lag, breadth, twist }, share) {
  const fold = Math.sin(2.6 * share - 0.6 * twist) + 0.3 * Math.sin(5 * share + twist);
  return melody + lag + 1.25 * breadth * fold;
}

function drawThread(stage, columns, heightIn, share, colours, alpha) {
  const { pen } = stage;
  let lastX = columns[0].x;
  let lastY = heightIn(columns[0], share);
  stage.ink(colours, alpha);
  pen.beginPath();
  pen.moveTo(lastX, lastY);
  for (let index = 1; index < columns.length; index++) {
    const { x } = columns[index];
    const y = heightIn(columns[index], share);
    pen.quadraticCurveTo(lastX, lastY, (lastX + x) / 2, (lastY + y) / 2);
    lastX = x;
    lastY = y;
  }
  pen.lineTo(lastX, lastY);
  pen.stroke();
}
