// What the address asks for. Every mistake is reported, and the page still runs.

import { SCENES } from "./stage/scenes.js";

const SYNONYMS = { "": "on", 1: "on", true: "on", yes: "on", 0: "off", false: "off", no: "off" };

export function readOptions(search, complain) {
  const query = [...new URLSearchParams(search)].map(([name, text]) => [name.toLowerCase(), text]);
  const mistakes = [];

  /** What `parse` makes of an option. Undefined if it is absent, and null if it is mistaken. */
  function read(name, parse, remedy) {
    const texts = [...new Set(query.filter(([key]) => key === name).map(([, text]) => text))];
    if (!texts.length) return undefined;
    const value = texts.length > 1 ? null : parse(texts[0]);
    if (texts.length > 1) mistakes.push(`${name} is given more than once; keep one`);
    else if (value === null) mistakes.push(`${name}=${texts[0]} is unknown; ${remedy}`);
    return value;
  }

  function choose(name, choices) {
    const match = (word) => choices.find((choice) => [word, SYNONYMS[word]].includes(choice));
    return read(name, (text) => match(text.toLowerCase()) ?? null, `choose ${choices.join(", ")}`);
  }

  function number(name, least, most) {
    const parse = (text) => (Number(text) >= least && Number(text) <= most ? Number(text) : null);
    return read(name, parse, `choose a number from ${least} to ${most}`);
  }

  const scene = choose("scene", Object.keys(SCENES));
  const transparent = choose("transparent", ["on", "off"]) === "on";
  const sound = choose("sound", ["on", "off"]);
  const implied = scene !== undefined || transparent ? "stage" : "analysis";
  const view = choose("view", ["analysis", "stage"]) ?? implied;
  const options = {
    view,
    scene: scene ?? Object.keys(SCENES)[0],
    transparent: transparent && view === "stage",
    flash: choose("flash", ["safe", "off", "full"]),
    sound: sound === undefined && view === "analysis" ? null : sound === "on",
    monitor: choose("monitor", ["on", "off"]) === "on",
    voice: read("voice", String) ?? null,
    seconds: number("seconds", 2, 60) ?? null,
    resolution: number("resolution", 0.25, 1) ?? 1,
    token: read("token", String) ?? null,
  };
  const names = Object.keys(options);
  for (const name of new Set(query.map(([name]) => name))) {
    if (!names.includes(name))
      mistakes.push(`${name} is not an option; choose ${names.join(", ")}`);
  }

  // Any mistake may have been an attempt to turn flashes off, as in flsh=off or scene=rose?flash=off.
  const isInDoubt = !options.flash && mistakes.length > 0;
  if (isInDoubt) mistakes.push("Flashes are off until the address is put right");
  const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  options.flash ??= isInDoubt || isCalm ? "off" : "safe";
  for (const mistake of mistakes) complain(mistake);
  return options;
}

/** This page's address with some options changed. Null removes one. */
export function addressWith(changes) {
  const address = new URL(location);
  for (const name of [...address.searchParams.keys()]) {
    if (Object.hasOwn(changes, name.toLowerCase())) address.searchParams.delete(name);
  }
  for (const [name, value] of Object.entries(changes)) {
    if (value !== null) address.searchParams.append(name, value);
  }
  return address.href;
}
