// Between form fields and the keys of a table, with each mistake shown where it was made.

import { element } from "../dom.js";

/** About three digits, for a value that is moving. */
export function figure(x) {
  if (!Number.isFinite(x)) return "–";
  const size = Math.abs(x);
  if (size >= 1e6) return x.toExponential(1);
  return x.toFixed(size >= 100 || (size >= 2 && Number.isInteger(x)) ? 0 : size >= 10 ? 1 : 2);
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

/** An empty field gives null, which leaves its key to the default. */
export function read(field) {
  const text = field.value.trim();
  if (text === "") return null;
  return field.type === "number" || (field.name === "osc" && /^\d+$/.test(text))
    ? Number(text)
    : text;
}

/** Two fields of one name are the ends of a pair. */
export function readKey(form, name) {
  const fields = form.elements[name];
  return fields instanceof RadioNodeList ? [...fields].map((end) => read(end) ?? 0) : read(fields);
}

/** Whatever is being typed, or awaits correction, is left alone. */
export function fill(form, table) {
  for (const field of form.querySelectorAll("[name]:not([data-typed])")) {
    const value = table[field.name] ?? "";
    const end = Array.isArray(value) && [...form.elements[field.name]].indexOf(field);
    const text = String(end === false ? value : value[end]);
    if (field.value !== text) field.value = text;
  }
}

export function offer(menu, choices) {
  const [old, wanted] = [[...menu.options].map(({ value }) => value), choices.map(([, v]) => v)];
  if (old.join() !== wanted.join()) menu.replaceChildren(...choices.map((c) => new Option(...c)));
}

/** Calls `change(name)` as each field is left, or on Enter. It resolves to the show's reply. */
export function onChange(form, change) {
  form.onsubmit = (event) => event.preventDefault();
  form.addEventListener("input", ({ target }) => {
    if (target.name) target.dataset.typed = "";
  });
  form.addEventListener("change", async ({ target }) => {
    if (!target.name) return;
    const typed = target.value;
    const { mistake } = await change(target.name);
    if (!mistake && target.value === typed) delete target.dataset.typed;
    complain(target, mistake);
  });
}

/** A reply with no mistake clears the last one. */
export function complain(field, mistake) {
  const line = field.closest(".line");
  const own = [...line.querySelectorAll(".mistake")].find((note) => note.field === field);
  own?.remove();
  field.ariaInvalid = mistake ? "true" : null;
  if (!mistake) return;
  const note = Object.assign(element("p", "mistake", sentence(mistake)), { field, role: "alert" });
  line.append(note);
  note.scrollIntoView({ block: "nearest" });
}

/** On Safari a button takes no focus, so pressing one does not end the typing by itself. */
export function finishTyping() {
  if (isTyping()) document.activeElement.blur();
}

export const isTyping = () => document.activeElement.matches("[data-typed]");

export function forgetTyping(root) {
  for (const note of root.querySelectorAll(".line .mistake")) complain(note.field, null);
  for (const field of root.querySelectorAll("[data-typed]")) delete field.dataset.typed;
}
