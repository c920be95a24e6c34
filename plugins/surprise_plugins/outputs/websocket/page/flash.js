// Which notes may light up a large area at once. Everything else on the page is small or gradual.

import { smoothstep } from "./maths.js";

// Seconds between flashes. WCAG 2.3.1 allows three a second; "safe" stays at two.
const GAPS = { safe: 0.5, off: Infinity, full: 0 };
const SETTLING_NOTES = 2; // After a reset any note is unlikely, and none is a surprise.

export class FlashLimiter {
  #gap;
  #last = -Number.MAX_VALUE;

  constructor(mode) {
    this.#gap = GAPS[mode];
  }

  /** How strongly a note flashes, from 0 to 1. It takes over the turn of one it replaces. */
  allow({ heat, position, at }, replaced) {
    const strength = position < SETTLING_NOTES ? 0 : smoothstep(0.45, 1, heat);
    if (replaced?.flash) return strength;
    if (!strength || at - this.#last < this.#gap) return 0;
    this.#last = at;
    return strength;
  }
}

/** The light that a note's flash gives now: a quick rise and a slow fall. */
export function flashOf(note, now) {
  const age = now - note.at;
  return note.flash * smoothstep(0, 0.1, age) * Math.exp(-age / 0.9);
}
