// The tests that a rule or a lesson puts to a call: in words, and as fields.

import { fill, h } from "./dom.js";
import { capital } from "./format.js";
import { repeated, selectField, textArea, textField } from "./forms.js";

/** Each kind's sentence names the fields that it needs. */
const KINDS = {
  is: "{argument} is {values}",
  outside: "{argument} is none of {values}",
  like: "{argument} matches the pattern {values}",
  unlike: "{argument} does not match the pattern {values}",
  has_word: "{argument} has the word {values}",
  missing: "{argument} is missing",
  given: "{argument} is given",
  above: "{argument} is above {bound}",
  below: "{argument} is below {bound}",
  longer: "{argument} is longer than {bound}",
  exceeds: "{argument} is above the argument {other}",
  same: "{argument} equals the argument {other}",
  relative: "{argument} is not an absolute path",
  shaped: "{argument} is shaped like {values}",
  shape: "{argument} is not shaped like {values}",
  unseen: "{argument} appeared nowhere earlier in the run",
  taken: "{argument} was in an earlier result",
  runs: "the command line runs {values}",
  uses: "the call uses {values} as a {field}",
  before: "{tool} has not yet succeeded",
  after: "{tool} has succeeded",
  since: "{tool} has succeeded since {other} last did",
  last_used_by: "{argument} was last acted on by {tool}",
  shown: "{tool} last showed {field} as {values}",
  shown_otherwise: "{tool} last showed {field} as none of {values}",
  exceeds_shown: "{other} is above the {field} that {tool} last showed",
  unknown_tool: "the tool is none of {values}",
  always: "any call is made",
};
const LABELS = {
  argument: "Argument",
  tool: "Earlier tool",
  field: "Field",
  other: "Other",
  bound: "Number",
  values: "Values, one to a line",
};
const STAND_INS = { argument: "an argument", tool: "a tool" };
const SLOT = /\{(\w+)\}/g;

const isSet = (value) => value != null && value.length !== 0;
const inSentence = (kind) => [...(KINDS[kind] ?? "").matchAll(SLOT)].map(([, name]) => name);
const beyondSentence = (test) =>
  Object.keys(LABELS).filter((name) => isSet(test[name]) && !inSentence(test.kind).includes(name));

/** "When `to` is missing, and …" */
export function condition(tests = []) {
  const said = (test) => {
    const value = (name) =>
      isSet(test[name]) ? h("code", [test[name]].flat().join(", ")) : `the ${name}`;
    const parts = (KINDS[test.kind] ?? test.kind).split(SLOT);
    return [
      parts.map((part, n) => (n % 2 ? value(part) : part)),
      beyondSentence(test).map((name) => [` (${name} `, value(name), ")"]),
    ];
  };
  return tests.length
    ? ["When ", tests.map((test, n) => [n > 0 && ", and ", said(test)])]
    : "At every call";
}

/** Returns the fields, and a function that reads the tests from them. */
export function testFields(tests = []) {
  const readers = new WeakMap();
  const kinds = Object.entries(KINDS).map(([kind, text]) => [
    kind,
    capital(text.replace(SLOT, (_, name) => STAND_INS[name] ?? "…")),
  ]);
  const row = (first, key) => {
    let test = { kind: "is", ...first }; // it keeps what has no field, such as digests
    const inputs = h("div.fields.top");
    const field = (name) => {
      const [label, id] = [LABELS[name], `${name}-${key}`];
      if (name === "values") return textArea(label, id, test.values?.join("\n"), { rows: 2 });
      return textField(
        label,
        id,
        test[name],
        name === "bound" ? { type: "number", step: "any" } : {},
      );
    };
    const draw = () => fill(inputs, [...inSentence(test.kind), ...beyondSentence(test)].map(field));
    const read = () => {
      const entered = [...inputs.querySelectorAll("[name]")].map(({ name, value }) => {
        const lines = value
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean);
        return [name.split("-")[0], name.startsWith("values") ? lines : (lines[0] ?? null)];
      });
      return { ...test, ...Object.fromEntries(entered) };
    };
    const onchange = ({ target: { value: kind } }) => {
      const before = read();
      test = { kind, ...Object.fromEntries(inSentence(kind).map((name) => [name, before[name]])) };
      draw();
    };
    readers.set(draw(), read);
    return [selectField("Test", `kind-${key}`, test.kind, kinds, { onchange }), inputs];
  };
  const fields = h("div.stack", repeated("test", tests, row));
  return [fields, () => [...fields.querySelectorAll(".fields")].map((each) => readers.get(each)())];
}
