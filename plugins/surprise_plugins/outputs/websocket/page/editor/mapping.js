// The form of one mapping. A slider is heard as it moves, and a field as it is left.

import { element, find } from "../dom.js";
import { mix } from "../maths.js";
import { complain, fill, offer, onChange, readKey } from "./fields.js";
import { isMidi, midiHint, oscHint, share, signalNames } from "./tables.js";

const STEPS = 200;
const LONGEST_SMOOTHING = 4; // Of the slider, in seconds. More can be typed.
const STEEPEST_CURVE = 8;

// A scale goes between a value and a slider's travel, from 0 to 1.
const straight = (ends, round = (x) => Number(x.toPrecision(4))) => ({
  travel: (value) => share(value, ends),
  value: (travel) => round(mix(...ends, travel)),
});
const CURVE = {
  travel: (curve) => (Math.log(curve) / Math.log(STEEPEST_CURVE) + 1) / 2,
  value: (travel) => Number((STEEPEST_CURVE ** (2 * travel - 1)).toPrecision(3)),
};
const SMOOTHING = {
  travel: (seconds) => Math.sqrt(seconds / LONGEST_SMOOTHING),
  value: (travel) => Number((LONGEST_SMOOTHING * travel ** 2).toFixed(3)),
};

// In the order in which they apply.
const SLIDERS = [
  ["input", "Signal from"],
  ["input", "Signal to"],
  ["curve", "Curve"],
  ["smoothing", "Smoothing, s"],
  ["range", "Send from"],
  ["range", "Send to"],
];

export class MappingForm {
  #form = find("mapping-form");
  #edit;
  #sliders;
  #scales = { curve: CURVE, smoothing: SMOOTHING };
  #reach = {}; // The ends of the sliders. They only widen, or they would move under a hand.

  /** `edit(changes)` resolves to the show's reply. */
  constructor(edit, scope) {
    this.#edit = edit;
    this.#sliders = SLIDERS.map((each) => this.#addSlider(...each));
    onChange(this.#form, (name) => {
      const changes = { [name]: readKey(this.#form, name) };
      // The part of the old signal that was used means nothing to a new one.
      return edit(name === "signal" ? { ...changes, input: null } : changes);
    });
    find("fit").onclick = async ({ target }) => {
      const input = scope.seen?.map((end) => Number(end.toPrecision(4)));
      const isStill = !input || input[0] === input[1];
      const reply = isStill ? { mistake: "it has not moved yet; play first" } : edit({ input });
      complain(target, (await reply).mistake);
    };
  }

  reset() {
    this.#reach = {};
  }

  /** `mapping` has its defaults filled in. */
  show(mapping, tables) {
    const form = this.#form;
    const { signal, voice, osc, midi, rest } = form.elements;
    const same = (name) => [name, name];
    form.dataset.by = isMidi(mapping) ? "midi" : "osc";
    offer(signal, signalNames(tables).map(same));
    offer(voice, [["Unnamed", ""], ...tables.voices.map(same)]);
    voice.parentElement.hidden = tables.voices.length === 0;
    osc.placeholder = oscHint(tables);
    midi.placeholder = midiHint(tables);
    rest.placeholder = mapping.range[0];
    fill(form, mapping);

    const { low, high } = tables.signals[mapping.signal];
    const isWhole = isMidi(mapping) || mapping.type === "int";
    this.#scales.input = straight(this.#widen("input", low, high, ...mapping.input));
    this.#scales.range = straight(
      this.#widen("range", 0, isMidi(mapping) ? 127 : 1, ...mapping.range),
      isWhole ? Math.round : undefined,
    );
    for (const { slider, field } of this.#sliders) {
      const scale = this.#scales[field.name];
      // Several steps may share a value, and an arrow key must get past them.
      if (scale.value(slider.value / STEPS) !== Number(field.value)) {
        slider.value = STEPS * scale.travel(Number(field.value));
      }
      slider.ariaValueText = field.value;
    }
  }

  #widen(name, ...values) {
    const all = [...(this.#reach[name] ?? []), ...values];
    this.#reach[name] = [Math.min(...all), Math.max(...all)];
    return this.#reach[name];
  }

  #addSlider(name, label) {
    const input = (attributes) => Object.assign(element("input"), attributes);
    const slider = input({ type: "range", min: 0, max: STEPS, ariaLabel: label });
    const field = input({ type: "number", step: "any", name, ariaLabel: `${label}, typed` });
    slider.oninput = async () => {
      field.value = this.#scales[name].value(slider.value / STEPS);
      delete field.dataset.typed;
      const value = readKey(this.#form, name);
      if (name === "input" && value[0] === value[1]) return; // On its way past the other end.
      complain(field, (await this.#edit({ [name]: value })).mistake);
    };
    const line = element("div", "line");
    line.append(element("span", "", label), slider, field);
    find("sliders").append(line);
    return { slider, field };
  }
}
