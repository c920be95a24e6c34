export const PITCHES = 128;
export const CLASS_NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
const MAJOR = [0, 2, 4, 5, 7, 9, 11];
const MINOR = [0, 2, 3, 5, 7, 8, 10];
const RESPELLED = { "C♯ major": "D♭ major", "A♭ minor": "G♯ minor" };

export const pitchName = (pitch) => CLASS_NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);

export const isBlack = (pitch) => !MAJOR.includes(pitch % 12);

/** Steps round the circle of fifths from C. */
export const fifths = (pitch) => (pitch * 7) % 12;

export function percent(probability) {
  return `${(100 * probability).toFixed(probability < 0.0095 ? 1 : 0)}%`;
}

/** The likeliest pitches, likeliest first. */
export function likeliest(probabilities, count, least = 0.01) {
  const found = [];
  probabilities.forEach((probability, pitch) => {
    if (probability >= least) found.push({ pitch, probability });
  });
  return found.sort((a, b) => b.probability - a.probability).slice(0, count);
}

/** The 12 minor keys and then the 12 major, so that a key is KEYS[mode][tonic]. */
const KEYS = [MINOR, MAJOR].map((steps) =>
  CLASS_NAMES.map((letter, tonic) => {
    const name = `${letter} ${steps === MAJOR ? "major" : "minor"}`;
    return {
      tonic,
      isMajor: steps === MAJOR,
      name: RESPELLED[name] ?? name,
      scale: steps.map((step) => (tonic + step) % 12),
    };
  }),
);

/** The key that the signals name, or null. */
export function keyOf({ tonic, mode = 1 }) {
  return (Number.isFinite(tonic) && KEYS[Math.round(mode)]?.[Math.round(tonic)]) || null;
}
