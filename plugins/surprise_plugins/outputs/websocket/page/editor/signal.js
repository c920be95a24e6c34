// The forms of one signal: its formula, and where to start sending it.

import { find } from "../dom.js";
import { complain, fill, onChange, read, readKey } from "./fields.js";
import { midiHint, oscHint, ownValue } from "./tables.js";

// MIDI leaves these undefined, so a new mapping does not turn a synth's volume or hold its pedal.
const FREE_CONTROLLERS = [
  ...Array.from({ length: 12 }, (_, step) => 20 + step),
  ...Array.from({ length: 18 }, (_, step) => 102 + step),
];

export class SignalForms {
  #formula = find("formula-form");
  #osc = find("osc-form");
  #midi = find("midi-form");
  #inherited = {};

  /** `edit(changes)` and `send(keys)`, which adds a mapping, resolve to the show's reply. */
  constructor(edit, send) {
    const form = this.#formula;
    onChange(form, (name) => edit({ ...this.#inherited, [name]: readKey(form, name) }));
    form.elements.formula.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      event.target.dispatchEvent(new Event("change", { bubbles: true }));
    };
    for (const each of [this.#osc, this.#midi]) {
      each.onsubmit = async (event) => {
        event.preventDefault();
        const keys = [...each.querySelectorAll("input")].map((field) => [field.name, read(field)]);
        complain(each.querySelector("button"), (await send(Object.fromEntries(keys))).mistake);
      };
    }
  }

  /** Suggests the receivers that were used last. */
  reset(name, tables) {
    const mappings = tables.mappings.map(([, mapping]) => mapping);
    const last = (key) => mappings.findLast((mapping) => mapping[key] !== null)?.[key];
    const isFree = (number) => mappings.every(({ controller }) => controller !== number);
    fill(this.#osc, { address: `/${name}`, osc: last("osc") });
    fill(this.#midi, { controller: FREE_CONTROLLERS.find(isFree), midi: last("midi") });
  }

  show(name, tables) {
    const { low, high, about } = tables.signals[name];
    const own = ownValue(tables.own_signals, name);
    const table = { formula: own?.formula ?? ownValue(tables.formulas, name), about };
    table.range = [low, high];
    // A table of the show's own replaces a ready-made one whole.
    this.#inherited = own ? {} : table;
    this.#formula.hidden = table.formula === undefined;
    fill(this.#formula, table);
    this.#osc.elements.osc.placeholder = oscHint(tables);
    this.#osc.elements.osc.required = tables.osc.length === 0;
    this.#midi.elements.midi.placeholder = midiHint(tables);
  }
}
