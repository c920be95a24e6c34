// What the address asks for. A mistake is reported and gets the default, so the page still runs.

import { SCENES } from "./stage/scenes.js";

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

  function number(name, least, most) {
    if (!query.has(name)) return null;
    const value = Number(query.get(name));
    if (value >= least && value <= most) return value;
    complain(`${name} must be from ${least} to ${most}`);
    return null;
  }

  const implied = query.has("scene") || flag("transparent") ? "stage" : "analysis";
  const view = choose("view", ["analysis", "stage"], implied);
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const options = {
    view,
    scene: choose("scene", Object.keys(SCENES)),
    transparent: view === "stage" && flag("transparent"),
    flash: choose("flash", ["safe", "off", "full"], calm ? "off" : "safe"),
    sound: flag("sound") ?? (view === "stage" ? false : null),
    voice: query.get("voice"),
    seconds: number("seconds", 2, 60),
    resolution: number("resolution", 0.25, 1) ?? 1,
    token: query.get("token"),
  };
  const names = Object.keys(options);
  for (const name of query.keys()) {
    if (!names.includes(name)) complain(`${name} is not an option; choose ${names.join(", ")}`);
  }
  return options;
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
