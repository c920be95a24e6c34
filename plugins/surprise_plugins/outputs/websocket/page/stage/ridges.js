// Ridges: the music leaves a landscape behind it, with pitch from left to right. Expectation raises
// the foothills, and each note a peak as high as it was surprising. A surprising chord lifts a
// range from edge to edge, and rings the eclipse. With no tune, loudness raises the land.

import { faded, haloColour, heatColour, SILVER, SILVER_HALO, WHITE } from "../colour.js";
import { flashOf } from "../flash.js";
import { approach, noise, smoothstep, TURN } from "../maths.js";
import { evenly } from "../surface.js";
import { register } from "./stage.js";

const SECONDS = 8;
const ROW_SECONDS = 0.125;
const POINTS = 220;
const RAYS = 300;
const HALOS = 9;
// The land is measured in thousandths of the screen's width, as seen at the front row.
const HALF_WIDTH = 2300;
const PLAYED_WIDTH = 1020;
const SUMMIT = 225;
const HORIZON = 0.4; // Of the screen's height.
const MOON = 0.36;
const FRONT = 0.97;

export class Ridges {
  #rows = new Map(); // Outlines by row number. The past never changes, so each is made once.
  #tallness = 1;

  place(stage, show, pitch, age) {
    const { scale, y } = perspective(stage, age);
    return [stage.width / 2 + across(show, pitch) * scale, y - 30 * scale * relief(stage)];
  }

  draw(stage, show) {
    const { pen } = stage;
    const { now } = show;
    const notes = show.recent(SECONDS + 2, 160);
    this.#drawSky(stage, show, notes);

    const [oldest, newest] = [now - SECONDS, now].map((time) => Math.floor(time / ROW_SECONDS));
    if (tallness(stage) !== this.#tallness) this.#rows.clear();
    this.#tallness = tallness(stage);
    for (const row of this.#rows.keys()) if (row < oldest) this.#rows.delete(row);
    const summit = SUMMIT * relief(stage);
    const rising = (colour) =>
      evenly(pen.createLinearGradient(0, 0, 0, -summit), [0, 0.16, 0.36, 0.58, 0.8, 1].map(colour));
    const altitude = { line: rising(heatColour), wash: rising(haloColour) };
    for (let row = oldest + 1; row <= newest; row++) {
      const time = row * ROW_SECONDS;
      if (!this.#rows.has(row)) this.#rows.set(row, outline(stage, show, notes, time));
      drawRow(stage, this.#rows.get(row), now - time, altitude);
    }
    drawRow(stage, outline(stage, show, notes, now), 0, altitude);

    for (const note of notes.slice(-32)) {
      const age = Math.max(0, now - note.at - 0.3);
      const { scale, y } = perspective(stage, age);
      const [x] = this.place(stage, show, note.pitch, age);
      const peak = peakOf(note) * smoothstep(0, 0.3, now - note.at) + 18;
      const top = y - scale * relief(stage) * peak;
      stage.spark(x, top, note, now, note.presence * smoothstep(5, 0, age));
    }
    drawExpectation(stage, show);
  }

  drawChord(stage, _show, { age, light, flash }) {
    const { pen, width, height, unit } = stage;
    const [x, y] = [width / 2, MOON * height];
    const skyline = perspective(stage, SECONDS - 1).y;
    stage.glow(x, skyline, 1.2 * width, SILVER_HALO, 0.3 * light + 0.5 * flash, 0.3 * height);
    pen.save();
    pen.beginPath();
    pen.rect(0, 0, width, skyline - 0.05 * height);
    pen.clip();
    for (let halo = 1; halo <= HALOS; halo++) {
      const spread = (halo / HALOS) ** 1.6 * approach(age, 0.9);
      stage.ink(SILVER, light * (1 - (0.75 * halo) / HALOS));
      pen.lineWidth = unit * (halo % 3 ? 1.3 : 3.5);
      pen.beginPath();
      pen.arc(x, y, 270 * unit + 0.42 * Math.max(width, height) * spread, 0, TURN);
      pen.stroke();
    }
    pen.restore();
  }

  #drawSky(stage, show, notes) {
    const { pen, width, height, unit } = stage;
    const [x, y] = [width / 2, MOON * height];
    const flash = Math.max(0, ...notes.slice(-12).map((note) => flashOf(note, show.now)));
    const warmth = haloColour(0.45 + 0.5 * show.energy);
    const radius = unit * (215 + 45 * show.energy);
    stage.stars(show.now, 3, 0.5 * height);
    stage.haze(x, 0.55 * height, 1.5 * width, haloColour(0.1), 0.55, 0.9 * height);
    stage.haze(x, 0.53 * height, 0.95 * width, warmth, 0.7 + 0.3 * flash, 0.34 * height);
    stage.glow(x, y, 2.7 * radius, show.tint, 0.9);
    drawCorona(stage, show, x, y, radius);

    const moon = new Path2D();
    moon.arc(x, y, radius, 0, TURN);
    stage.erase(moon, 0.94);
    for (const [thickness, colour, alpha] of [
      [6, show.tint, 0.5],
      [2, WHITE, 0.9],
    ]) {
      stage.ink(colour, alpha);
      pen.lineWidth = thickness * unit;
      pen.stroke(moon);
    }
  }
}

/** Rays round the eclipse, which lengthen with tension. */
function drawCorona(stage, { now, tension, tint }, x, y, radius) {
  const { pen } = stage;
  const reach = radius * (0.75 + 0.7 * tension);
  const rays = pen.createRadialGradient(x, y, radius, x, y, radius + reach);
  stage.ink(evenly(rays, [tint, faded(tint, 0.35), faded(tint, 0.1), faded(tint, 0)]), 0.9);
  pen.lineWidth = 1.3 * stage.unit;
  pen.beginPath();
  for (let ray = 0; ray < RAYS; ray++) {
    const angle = TURN * (0.25 + ray / RAYS); // The seam is hidden behind the land.
    const length = 0.7 * noise(ray / 9, now * 0.3) + 0.3 * noise(ray / 1.5, now * 0.6);
    const [right, down, end] = [Math.cos(angle), Math.sin(angle), radius + reach * length ** 1.5];
    pen.moveTo(x + radius * right, y + radius * down);
    pen.lineTo(x + end * right, y + end * down);
  }
  pen.stroke();
}

const across = (show, pitch) => PLAYED_WIDTH * 0.8 * register(show, pitch);

const peakOf = ({ heat, presence }) => SUMMIT * presence * (0.17 + 0.93 * heat);

/** How much taller than 16 by 9 the screen is. */
const tallness = ({ width, height }) => height / width / (9 / 16);

/** Heights follow the screen's, so that peaks stay inside it, short of becoming needles. */
const relief = (stage) => Math.min(tallness(stage), 2.2);

/** Pixels to a unit of land, and the ground's height on screen, for a row of some age. */
function perspective({ width, height }, age) {
  const nearness = 1 / (1 + 0.42 * age);
  return { scale: (nearness * width) / 1000, y: height * (HORIZON + (FRONT - HORIZON) * nearness) };
}

function outline(stage, show, notes, time) {
  const hills = [];
  for (const note of notes.filter(({ at }) => at < time && time - at < 1.5).slice(-12)) {
    const since = time - note.at;
    const rise = smoothstep(0, 0.3, since) * smoothstep(0.6 + 0.9 * note.heat, 0.2, since);
    hills.push([across(show, note.pitch), 26 + 34 * note.heat, rise * peakOf(note)]);
  }
  const { likely } = notes.find(({ at }) => at > time) ?? show.lead;
  for (const { pitch, probability } of likely) {
    hills.push([across(show, pitch), 26, 34 * probability]);
  }

  const lift = ({ at, jolt }) =>
    jolt * smoothstep(at, at + 0.35, time) * smoothstep(at + 1.1, at + 0.35, time);
  const upheaval = Math.max(0, ...show.turns.slice(-16).map(lift));

  const path = new Path2D();
  for (let point = 0; point <= POINTS; point++) {
    const even = (2 * point) / POINTS - 1;
    const x = HALF_WIDTH * (0.22 * even + 0.78 * even ** 3); // Finest where the notes are.
    const crags = 0.65 * noise(x / 34, time * 1.5) + 0.35 * noise(x / 13, time * 3);
    const flank = smoothstep(350, 1300, Math.abs(x));
    let peaks = 0;
    for (const [centre, breadth, height] of hills) {
      peaks += (height * Math.exp(-(Math.abs((x - centre) / breadth) ** 1.4))) ** 2;
    }
    const land = noise(x / 210, time * 0.55) ** 2 * (30 + 120 * flank + 90 * show.loudness) + 5;
    const range = upheaval * (25 + 70 * noise(x / 70, 0));
    const height = Math.sqrt(peaks) * (0.86 + 0.3 * crags) + (land + range) * (0.6 + 0.6 * crags);
    path.lineTo(x, -height * relief(stage));
  }
  const body = new Path2D(path);
  const foot = 24 * tallness(stage); // Deep enough to meet the row in front.
  body.lineTo(HALF_WIDTH, foot);
  body.lineTo(-HALF_WIDTH, foot);
  return { path, body, upheaval };
}

function drawRow(stage, { path, body, upheaval }, age, altitude) {
  const { pen } = stage;
  const { scale, y } = perspective(stage, age);
  const presence = smoothstep(SECONDS, SECONDS - 1.5, age);
  pen.save();
  pen.transform(scale, 0, 0, scale, stage.width / 2, y);
  stage.erase(body, presence);
  stage.ink(altitude.wash, 0.22 * presence);
  pen.fill(body);
  stage.ink(altitude.line, presence * (1 - 0.7 * upheaval));
  pen.lineWidth = (stage.unit * (0.9 + 1.7 / (1 + age))) / scale;
  pen.lineJoin = "bevel";
  pen.stroke(path);
  if (upheaval) {
    stage.ink(SILVER, presence * upheaval);
    pen.stroke(path);
  }
  pen.restore();
}

/** Footlights along the front edge, under the pitches that may come next. */
function drawExpectation(stage, show) {
  const { scale } = perspective(stage, 0);
  show.expected.forEach((probability, pitch) => {
    if (probability < 0.01) return;
    const [x, strength] = [stage.width / 2 + across(show, pitch) * scale, Math.sqrt(probability)];
    const reach = 190 * scale * relief(stage) * strength;
    stage.glow(x, stage.height, 46 * scale, show.tint, strength, reach);
  });
}
