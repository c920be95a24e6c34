export const TURN = 2 * Math.PI;

export const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));

export const mix = (from, to, amount) => from + (to - from) * amount;

/** 0 up to `from`, 1 beyond `to`, and an S between. */
export function smoothstep(from, to, value) {
  const amount = clamp((value - from) / (to - from));
  return amount * amount * (3 - 2 * amount);
}

/** How much of the way to a target is covered in `elapsed`, with time constant `lag`. */
export const approach = (elapsed, lag) => 1 - Math.exp(-elapsed / lag);

/** From 0 to 1, and always the same for the same two integers, so particles need no memory. */
export function chance(seed, index) {
  let bits = Math.imul(seed, 0x9e3779b1) ^ Math.imul(index + 1, 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  bits = Math.imul(bits ^ (bits >>> 12), 0x297a2d39);
  return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
}

/** Smooth noise from 0 to 1, with features one unit across. */
export function noise(x, y) {
  const [column, row] = [Math.floor(x), Math.floor(y)];
  const across = smoothstep(0, 1, x - column);
  const along = (line) => mix(chance(column, line), chance(column + 1, line), across);
  return mix(along(row), along(row + 1), smoothstep(0, 1, y - row));
}
