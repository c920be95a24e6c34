// What may light up a large area at once. Everything else on the page is small or gradual.
//
// The engine says what deserves a flash, by its jolt signals. The page only limits how often.

import { smoothstep } from "./maths.js";

const LEAST_JOLT = 0.5;
// Seconds between flashes. WCAG 2.3.1 allows three a second; "safe" stays at two.
const GAPS = { safe: 0.5, off: Infinity, full: 0 };
const RISE_SECONDS = 0.1;

/** How high a jolt signal has just jumped, or 0. Between its jumps it only falls. */
export const jump = (before, value) =>
  value >= LEAST_JOLT && value > (before ?? 0) ? Math.min(value, 1) : 0;

export class FlashLimiter {
  #gap;
  #last = -Number.MAX_VALUE;

  constructor(mode) {
    this.#gap = GAPS[mode];
  }

  /** A flash, {at, strength}, or null if it is too soon for one. */
  allow(strength, at) {
    if (at - this.#last >= this.#gap) this.#last = at;
    // While one is still rising, another is part of it: a note and its chord flash together.
    return at - this.#last <= RISE_SECONDS ? { at, strength } : null;
  }
}

/** The light that a note's, key's or chord's flash gives now: a quick rise and a slow fall. */
export function flashOf({ flash }, now) {
  if (!flash) return 0;
  const age = now - flash.at;
  return flash.strength * smoothstep(0, RISE_SECONDS, age) * Math.exp(-age / 0.9);
}
