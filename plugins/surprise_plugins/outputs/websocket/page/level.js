// The meter of the sound that the show hears, for a player to set the gain by.

import { find, setText } from "./dom.js";
import { clamp } from "./maths.js";

const DECIBELS = 60; // The meter's span.
const WORDS = {
  input: { silent: "Silent: check the cable and gain", clipping: "Clipping: turn the gain down" },
  file: { silent: "Silent", clipping: "At full scale" }, // As most records are, by design.
};

export function showLevel({ level }) {
  const meter = find("level");
  meter.hidden = !level;
  if (!level) return;
  const { peak, state, is_live } = level;
  const decibels = `${Math.round(peak)} dB`.replace("-", "−");
  meter.classList.toggle("warning", is_live && state !== "good");
  setText(find("level-source"), is_live ? "Sound input" : "Sound file");
  setText(find("level-words"), WORDS[is_live ? "input" : "file"][state] ?? decibels);
  find("level-bar").style.clipPath = `inset(0 ${(100 * clamp(-peak / DECIBELS)).toFixed()}% 0 0)`;
}
