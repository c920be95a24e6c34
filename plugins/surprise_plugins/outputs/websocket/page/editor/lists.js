// Every mapping and every signal, each a button with a meter.

import { element, find, setText } from "../dom.js";
import { clamp } from "../maths.js";
import { figure } from "./fields.js";
import { ownValue, place, share, signalNames, withDefaults } from "./tables.js";

export class Lists {
  #mappings = new Map(); // Rows, by id.
  #signals = new Map(); // By name.
  #choose;

  constructor(choose) {
    this.#choose = choose;
  }

  show(tables, chosen) {
    const mappings = new Map(tables.mappings);
    this.#mappings = this.#arrange("mapping-list", [...mappings.keys()], this.#mappings);
    for (const [id, row] of this.#mappings) {
      const mapping = withDefaults(mappings.get(id), tables);
      const ends = mapping.range.toSorted((a, b) => a - b);
      row.describe(`${mapping.signal} → ${place(mapping)}`, ends, id === chosen);
    }
    this.#signals = this.#arrange("signal-list", signalNames(tables), this.#signals);
    for (const [name, row] of this.#signals) {
      const { low, high, about } = tables.signals[name];
      row.describe(name, [low, high], name === chosen, about);
    }
    const home = tables.is_in_preset ? `of ${tables.preset}` : "shared with other presets";
    setText(find("mappings-title"), tables.preset ? `Mappings ${home}` : "Mappings");
    find("no-mappings").hidden = mappings.size > 0;
  }

  read({ values, sent }) {
    for (const [id, row] of this.#mappings) row.read(sent[id]);
    for (const [name, row] of this.#signals) row.read(ownValue(values, name));
  }

  filter(text) {
    for (const [name, { button }] of this.#signals) {
      button.hidden = !name.toLowerCase().includes(text.trim().toLowerCase());
    }
  }

  focus(key) {
    const row = this.#mappings.get(key) ?? this.#signals.get(key);
    (row?.button ?? document.querySelector("#lists .row:not([hidden])"))?.focus();
  }

  /** Rows stay for as long as they can, and so does the focus. */
  #arrange(id, keys, rows) {
    if (keys.join() === [...rows.keys()].join()) return rows;
    const make = (key) => rows.get(key) ?? new Row(() => this.#choose(key));
    const arranged = new Map(keys.map((key) => [key, make(key)]));
    find(id).replaceChildren(...[...arranged.values()].map(({ button }) => button));
    return arranged;
  }
}

class Row {
  button = element("button", "row");
  #name = element("span");
  #bar = element("i");
  #figure = element("b", "", "–");
  #ends = [0, 1];

  constructor(onclick) {
    this.#figure.ariaHidden = "true"; // A screen reader would never finish the name.
    this.button.append(this.#name, this.#figure, this.#bar);
    this.button.onclick = onclick;
  }

  describe(name, ends, isChosen, about = name) {
    setText(this.#name, name);
    this.#ends = ends;
    this.button.title = about;
    this.button.ariaCurrent = isChosen ? "true" : null;
  }

  read(value) {
    const amount = Number.isFinite(value) ? clamp(share(value, this.#ends)) : 0;
    this.#bar.style.transform = `scaleX(${amount.toFixed(3)})`;
    setText(this.#figure, figure(value));
  }
}
