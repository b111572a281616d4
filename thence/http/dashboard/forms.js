// Forms. What is entered goes into the address, so that it can be shared and returned to.

import { Failure } from "./api.js";
import { h } from "./dom.js";
import { capital, fromJson } from "./format.js";

const entered = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));

/** `submit` is given the fields by name, unless the one called `needed` is blank. */
export function form(kind, { submit, needed, ...properties }, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    const given = entered(event.target);
    if (needed && !given[needed]) event.target.elements[needed].focus();
    else submit(given);
  };
  const made = h(kind, { onsubmit, autocomplete: "off", ...properties }, children);
  const button = made.querySelector("button:not([type=button], [id])");
  if (button) button.id = `submit-${made.elements[0].name}`; // so it has the focus again afterwards
  return made;
}

export function queryForm({ label, placeholder, action, value }, submit, ...more) {
  const input = h("input", { name: "q", "aria-label": label, placeholder, value });
  const row = h("div.row", input, h("button.primary", action));
  return form("form.query", { submit, needed: "q" }, row, more);
}

const labelled = (label, control, ...more) =>
  h("div.field", h("label", { for: control.id }, label), control, more);

/** A line of text, with `suggestions` to pick from. */
export function textField(label, name, value, { suggestions = [], ...properties } = {}) {
  const [id, list] = [`field-${name}`, `list-${name}`];
  const options = suggestions.map((each) => h("option", { value: each }));
  const input = h("input", { id, name, value, list, ...properties });
  return labelled(label, input, h("datalist", { id: list }, options));
}

export const textArea = (label, name, value, properties) =>
  labelled(label, h("textarea", { id: `field-${name}`, name, rows: 3, ...properties }, value));

export function jsonArea(label, name, text = "", properties = {}) {
  const wrapped = text.split("\n").reduce((sum, line) => sum + Math.ceil(line.length / 55), 0);
  const rows = Math.min(Math.max(wrapped, 3), 12);
  return textArea(label, name, text, { class: "code", spellcheck: "false", rows, ...properties });
}

/** `choices` pairs each value with its label. */
export function selectField(label, name, value, choices, properties) {
  const all = new Map(choices);
  if (value && !all.has(value)) all.set(value, value);
  const options = [...all].map(([each, text]) =>
    h("option", { value: each, selected: each === value }, text),
  );
  return labelled(label, h("select", { id: `field-${name}`, name, ...properties }, options));
}

/** One that submits its form as soon as it is chosen. */
export function choiceField(label, name, value, choices, blank = "Any") {
  const onchange = ({ target }) => target.form.requestSubmit();
  return selectField(label, name, value, blank ? [["", blank], ...choices] : choices, { onchange });
}

export const checkField = (label, name) =>
  h("label.check", h("input", { type: "checkbox", name }), label);

/** A fieldset for each item, which can be removed and added to. `fields` gets a key for its names. */
export function repeated(noun, items, fields) {
  let keys = 0;
  const list = h("div.stack");
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));
  const append = (item) => {
    const onclick = () => (row.remove(), more.focus(), changed());
    const remove = h("button.plain", { type: "button", onclick }, `Remove this ${noun}`);
    const row = h("fieldset", { "aria-label": capital(noun) }, fields(item, keys++), remove);
    return list.appendChild(row);
  };
  const more = h(
    "button.plain",
    { type: "button", onclick: () => (append({}).elements[0].focus(), changed()) },
    `Add a ${noun}`,
  );
  items.forEach(append);
  return [list, more];
}

const isDay = (value) => /^\d{4}-\d\d-\d\d$/.test(value);

/** A day in the reader's zone. A link may give an exact time instead, which is shown as its day. */
export function dayField(label, name, value) {
  const shown = !value || isDay(value) ? value : new Date(value).toLocaleDateString("sv");
  return textField(label, name, shown, { type: "date", list: null });
}

/** The times that the value of such a field stands for. */
export const startOf = (value) => at(value, "00:00");
export const endOf = (value) => at(value, "23:59:59.999");
const at = (value, time) => (isDay(value) && new Date(`${value}T${time}`).toJSON()) || value;

export function parsedJson(text, what) {
  try {
    return fromJson(text);
  } catch (error) {
    throw new Failure(422, `${what} are not JSON: ${error.message}`);
  }
}
