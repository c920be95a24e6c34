export const PITCHES = 128;
export const DUET_VOICE = "duet";
export const SOUND_INPUT = "sound input";
const MAJOR = [0, 2, 4, 5, 7, 9, 11];
const MINOR = [0, 2, 3, 5, 7, 8, 10];
const LETTERS = "C D EF G A B";

export const isBlack = (pitch) => !MAJOR.includes(pitch % 12);

/** Steps round the circle of fifths from C. */
export const fifths = (pitch) => (pitch * 7) % 12;

/** Black keys are spelled to suit a key signature: sharps count up from 0, and flats down. */
export function className(pitch, signature = 0) {
  const step = pitch % 12;
  if (!isBlack(pitch)) return LETTERS[step];
  return fifths(pitch) <= signature + 8 ? `${LETTERS[step - 1]}♯` : `${LETTERS[step + 1]}♭`;
}

export const pitchName = (pitch, key) =>
  className(pitch, key?.signature) + (Math.floor(pitch / 12) - 1);

/** The server spells chords in ASCII, as in Bbm7b5. */
export const chordName = (name) => name.replaceAll("#", "♯").replace(/(?<=[A-G])b|b(?=\d)/g, "♭");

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
  Array.from({ length: 12 }, (_, tonic) => {
    const isMajor = steps === MAJOR;
    const signature = ((fifths(isMajor ? tonic : tonic + 3) + 5) % 12) - 5;
    return {
      tonic,
      isMajor,
      signature,
      name: `${className(tonic, signature)} ${isMajor ? "major" : "minor"}`,
      scale: steps.map((step) => (tonic + step) % 12),
    };
  }),
);

/** The key that the signals name, or null. */
export function keyOf({ tonic, mode = 1 }) {
  return (Number.isFinite(tonic) && KEYS[Math.round(mode)]?.[Math.round(tonic)]) || null;
}
