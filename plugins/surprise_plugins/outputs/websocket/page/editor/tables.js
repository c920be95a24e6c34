// What the show's tables mean where they leave a key to its default.

export const isMidi = (mapping) => mapping.controller !== null;

export const place = (mapping) =>
  isMidi(mapping) ? `CC ${mapping.controller}, channel ${mapping.channel}` : mapping.address;

export function withDefaults(mapping, { signals }) {
  const { low, high } = signals[mapping.signal];
  const range = mapping.range ?? [0, isMidi(mapping) ? 127 : 1];
  return { ...mapping, input: mapping.input ?? [low, high], range };
}

/** How far `value` lies from one end to the other: 0 to 1 between them. */
export const share = (value, [from, to]) => (value - from) / (to - from || 1);

/** The show's own first, then what is ready to use, and the steps of formulas last. */
export function signalNames({ signals, own_signals, formulas }) {
  const rank = (name) => {
    if (Object.hasOwn(own_signals, name)) return 0;
    if (name.startsWith("_")) return 3;
    return Object.hasOwn(formulas, name) ? 1 : 2;
  };
  return Object.keys(signals).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b, "en"));
}

export const ownValue = (table, name) => (Object.hasOwn(table, name) ? table[name] : undefined);

export const oscHint = ({ osc }) => osc.join(", ") || "Such as 9000";

export const midiHint = ({ midi_out }) => midi_out ?? "A virtual port";
