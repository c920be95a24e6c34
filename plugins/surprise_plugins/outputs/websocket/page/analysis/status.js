// The line that answers "why is nothing happening?". Trouble comes first.

import { element, find } from "../dom.js";

export function showStatus({ hello, status }) {
  const { inputs = [], waiting = [], problems = [], latency = null } = status ?? {};
  const counts = (table, describe) =>
    Object.entries(table ?? {}).map(([name, count]) => describe(name, count.toLocaleString("en")));

  const warnings = [
    ...problems.toReversed(),
    ...waiting.map((name) => `Waiting for ${name}`),
    ...counts(status?.dropped, (name, count) => `Dropped ${count}: ${name}`),
  ];
  const facts = [
    !hello.can_play && "Watching only: to play, add ?token= to the address",
    `Model: ${hello.model}`,
    inputs.length ? `Inputs: ${inputs.join(", ")}` : "No MIDI input",
    ...counts(status?.arrived, (name, count) => `Notes from ${name || "a file"}: ${count}`),
    ...counts(status?.ignored, (reason, count) => `Ignored ${count}: ${reason}`),
    latency !== null && `Latency: ${(1000 * latency).toFixed(2)} ms`,
  ];
  find("status").replaceChildren(
    ...warnings.map((text) => element("li", "warning", text)),
    ...facts.filter(Boolean).map((text) => element("li", "", text)),
  );
}
