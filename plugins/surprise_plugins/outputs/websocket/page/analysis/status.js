// The line that answers "why is nothing happening?". Trouble comes first.

import { element, find, setText } from "../dom.js";
import { SOUND_INPUT } from "../music.js";

const SOURCES = new Map([
  ["websocket", "the page"],
  ["osc", "OSC"],
  ["", "a file"],
  [SOUND_INPUT, "the sound input"],
  ["sound file", "a file of sound"],
]);

// The server also reports to programmers, who know the page as one of its WebSocket clients.
const PLAIN_WORDS = [
  [/websocket client/i, "page"],
  [/websocket command/i, "request from a page"],
  [/websocket from another origin/i, "page from another site"],
  [/the websocket output/i, "messages for the page"],
];

const source = (name) => SOURCES.get(name) ?? name;
const plain = (text) => PLAIN_WORDS.reduce((said, words) => said.replace(...words), text);

export function showStatus({ hello, status }) {
  const { inputs = [], waiting = [], problems = [], warnings = [] } = status ?? {};
  const { playing, latency } = status ?? {};
  const counts = (table, describe) =>
    Object.entries(table ?? {}).map(([name, count]) => describe(name, count.toLocaleString("en")));

  const troubles = [
    ...warnings,
    ...problems.toReversed().map(plain),
    ...waiting.map((name) => `Waiting for ${name === "sound" ? "a sound input" : name}`),
    ...counts(status?.dropped, (name, count) => `Dropped ${count}: ${plain(name)}`),
  ];
  const facts = [
    !hello.can_play && "Watching only: to play, add ?token= to the address",
    inputs.length > 0 && `Listening to ${inputs.map(source).join(", ")}`,
    !(inputs.length || waiting.length || playing) && "No MIDI input",
    ...counts(status?.arrived, (name, count) => `Notes from ${source(name)}: ${count}`),
    ...counts(status?.ignored, (reason, count) => `Ignored ${count}: ${plain(reason)}`),
    `Model: ${hello.model}`,
    latency && `Latency: ${(1000 * latency).toFixed(2)} ms`,
  ];
  find("status").replaceChildren(
    ...troubles.map((text) => element("li", "warning", text)),
    ...facts.filter(Boolean).map((text) => element("li", "", text)),
  );
  setText(find("playing"), playing ? `Playing ${playing}` : "");
}
