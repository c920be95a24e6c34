// Fireworks: a long exposure over water, with pitch from left to right. An expected note opens
// small and low, and a surprise fills the sky. Beams on the shore stand where the next may rise.
// A surprising chord sets off fountains along the whole shore.

import { faded, haloColour, heatColour, SILVER, SILVER_HALO, WHITE } from "../colour.js";
import { flashOf } from "../flash.js";
import { approach, chance, clamp, mix, smoothstep, TURN } from "../maths.js";
import { evenly } from "../surface.js";
import { ration, register } from "./stage.js";

const SECONDS = 6;
const MOST_SHELLS = 28;
const MOST_TRAILS = 1300;
const FOUNTAINS = 7;
const JETS = 22;
const SHORE = 0.86; // Of the height.
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

export class Fireworks {
  place({ width, height }, show, pitch, age) {
    const x = width * (0.5 + 0.8 * register(show, pitch));
    return [x, height * (SHORE - 0.16 * approach(age, 1.5))];
  }

  draw(stage, show) {
    const { width, height, unit } = stage;
    const shore = SHORE * height;
    stage.haze(width / 2, shore, 1.3 * width, haloColour(0.05), 0.36 + 0.2 * show.energy, height);
    stage.stars(show.now, 3, shore);
    stage.glow(width / 2, shore, 0.8 * width, show.tint, 0.7, 3 * unit);

    show.expected.forEach((probability, pitch) => {
      if (probability < 0.005) return;
      const [[x], strength] = [this.place(stage, show, pitch, 0), Math.sqrt(probability)];
      stage.glow(x, shore, 90 * unit, show.tint, 0.6 * strength, 200 * unit * strength);
      stage.glow(x, shore, 7 * unit, show.tint, 0.3 + strength, 420 * unit * strength);
    });

    const notes = show.recent(SECONDS, MOST_SHELLS);
    for (const [note, room] of ration(notes, show.now, MOST_TRAILS, trailsOf)) {
      this.#drawShell(stage, show, note, room);
    }
  }

  drawChord(stage, show, { age, light, flash }) {
    const { pen, width, height, unit } = stage;
    const shore = SHORE * height;
    const rise = 0.5 * height * approach(age, 0.5);
    const fall = smoothstep(0.3, 4, age);
    stage.glow(width / 2, shore, width, SILVER_HALO, 0.3 * light + 0.5 * flash, rise + 1);
    const jets = new Path2D();
    for (let fountain = 0; fountain < FOUNTAINS; fountain++) {
      const x = (width * (fountain + 0.5)) / FOUNTAINS;
      for (let jet = 0; jet < JETS; jet++) {
        const lean = (((2 * jet) / (JETS - 1) - 1) * 0.5 * width * approach(age, 0.9)) / FOUNTAINS;
        const tall = rise * (fountain % 2 ? 0.7 : 1) * (0.55 + 0.45 * chance(fountain, jet));
        jets.moveTo(x, shore);
        const tip = [x + lean * (1 + fall), shore - tall * (1 - 0.35 * fall)];
        jets.quadraticCurveTo(x + 0.4 * lean, shore - tall * (0.7 + 0.6 * fall), ...tip);
      }
      drawReflection(stage, x, 160 * unit, SILVER_HALO, 0.3 * light, show.now + fountain);
    }
    const spray = [faded(SILVER_HALO, 0.3), faded(SILVER, 0.7), SILVER];
    stage.ink(evenly(pen.createLinearGradient(0, shore, 0, shore - rise - 1), spray), 0.8 * light);
    pen.lineWidth = 1.3 * unit;
    pen.stroke(jets);
  }

  #drawShell(stage, show, note, room) {
    const { pen, width, height, unit } = stage;
    const { heat, seed } = note;
    const age = show.now - note.at;
    const life = room * smoothstep(SECONDS, 1.5, age);
    const colour = heatColour(heat);
    const [foot, shore] = this.place(stage, show, note.pitch, 0);
    const radius = unit * (140 + 240 * heat ** 1.4) * (0.7 + note.velocity / 280);
    const margin = 1.1 * radius; // The whole shell opens inside the frame.
    const drift = unit * (chance(seed, 0) - 0.5) * (340 + 30 * age);
    const x = clamp(foot + drift, margin, width - margin);
    const summit = Math.min(height * mix(0.2 + 0.48 * chance(seed, 1), 0.5, heat), shore - margin);
    const y = shore - summit * approach(age, 0.09);

    const stem = evenly(pen.createLinearGradient(0, shore, 0, y), [faded(colour, 0.1), colour]);
    stage.ink(stem, 0.5 * life);
    pen.lineWidth = 1.5 * unit;
    pen.beginPath();
    pen.moveTo(foot, shore);
    pen.quadraticCurveTo(foot, mix(shore, y, 0.6), x, y);
    pen.stroke();

    const bloom = life * approach(age, note.flash ? 0.1 : 0.4);
    stage.glow(x, y, 2.1 * radius, haloColour(heat), 0.5 * bloom);
    drawTrails(stage, note, { x, y, radius, age, light: bloom });
    stage.spark(x, y, note, show.now, life * Math.exp(-age / 1.5));
    const gleam = bloom * (0.25 + 0.4 * heat) + 0.3 * flashOf(note, show.now);
    drawReflection(stage, x, radius, haloColour(heat), gleam, show.now + seed);
  }
}

const trailsOf = ({ heat }) => Math.round(56 + 180 * heat ** 2);

/** Sparks leave evenly over a sphere, slow down in the air, and droop. */
function drawTrails(stage, note, { x, y, radius, age, light }) {
  const { pen, unit } = stage;
  const count = trailsOf(note);
  const [head, tail] = [approach(age, 0.42), 0.08 + 0.6 * smoothstep(0.5, SECONDS, age)];
  const droop = radius * 0.1 * age;
  const [trails, tips] = [new Path2D(), new Path2D()];
  for (let index = 0; index < count; index++) {
    const angle = index * GOLDEN_ANGLE + TURN * chance(note.seed, 2);
    const facing = Math.sqrt(1 - ((index + 0.5) / count) ** 2);
    const reach = radius * head * facing * (0.82 + 0.24 * chance(note.seed, index + 3));
    const [right, down] = [reach * Math.cos(angle), reach * Math.sin(angle)];
    const [tipX, tipY] = [x + right, y + down + droop];
    trails.moveTo(x + tail * right, y + tail * down + tail ** 3 * droop);
    trails.quadraticCurveTo(x + 0.8 * right, y + 0.8 * down + 0.2 * droop, tipX, tipY);
    const size = unit * (2.6 + 1.2 * Math.sin(3 * age + index));
    tips.rect(tipX - size / 2, tipY - size / 2, size, size);
  }
  const fire = pen.createRadialGradient(x, y, 0, x, y + droop, radius * head + 1);
  const shades = [
    haloColour(0.7 * note.heat),
    heatColour(0.85 * note.heat),
    heatColour(note.heat + 0.08),
  ];
  stage.ink(evenly(fire, [faded(shades[0], 0.3), faded(shades[1], 0.85), shades[2]]), light);
  pen.lineWidth = 1.6 * unit;
  pen.stroke(trails);
  stage.ink(shades[2], light);
  pen.fill(tips);
  stage.ink(WHITE, 0.6 * light);
  pen.fill(tips);
}

function drawReflection(stage, x, radius, colour, light, time) {
  const { height, unit } = stage;
  for (let ripple = 1; ripple <= 7; ripple++) {
    const depth = (ripple / 7.5) ** 1.4;
    const half = radius * (0.2 + 0.3 * depth) * (1 + 0.5 * Math.sin(2.4 * ripple + 1.3 * time));
    const middle = x + 0.14 * radius * Math.sin(1.7 * ripple - 0.9 * time);
    const y = height * mix(SHORE, 1, depth);
    stage.glow(middle, y, 3 * half, colour, 2 * light * (1 - 0.6 * depth), (4 + 6 * depth) * unit);
  }
}
