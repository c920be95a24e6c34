// What the address asks for. A mistake is reported and gets the default, so the page still runs.

import { SCENES } from "./stage/scenes.js";

const SECONDS = { least: 2, most: 60 };
const NAMES = ["view", "scene", "transparent", "flash", "sound", "voice", "seconds", "token"];

export function readOptions(search, complain) {
  const query = new URLSearchParams(search);

  function choose(name, choices, fallback = choices[0]) {
    const value = query.get(name)?.toLowerCase();
    if (choices.includes(value)) return value;
    if (query.has(name)) complain(`${name}=${value} is unknown; choose ${choices.join(", ")}`);
    return fallback;
  }

  function flag(name) {
    if (!query.has(name)) return null;
    return !["0", "off", "false", "no"].includes(query.get(name).toLowerCase());
  }

  function seconds() {
    if (!query.has("seconds")) return null;
    const value = Number(query.get("seconds"));
    if (value >= SECONDS.least && value <= SECONDS.most) return value;
    complain(`seconds must be from ${SECONDS.least} to ${SECONDS.most}`);
    return null;
  }

  for (const name of query.keys()) {
    if (!NAMES.includes(name)) complain(`${name} is not an option; choose ${NAMES.join(", ")}`);
  }
  const implied = query.has("scene") || flag("transparent") ? "stage" : "analysis";
  const view = choose("view", ["analysis", "stage"], implied);
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  return {
    view,
    scene: choose("scene", Object.keys(SCENES)),
    transparent: view === "stage" && flag("transparent"),
    flash: choose("flash", ["safe", "off", "full"], calm ? "off" : "safe"),
    sound: flag("sound") ?? (view === "stage" ? false : null),
    voice: query.get("voice"),
    seconds: seconds(),
    token: query.get("token"),
  };
}

/** This page's address with some options changed. Null removes one. */
export function addressWith(changes) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) address.searchParams.delete(name);
    else address.searchParams.set(name, value);
  }
  return address.href;
}
