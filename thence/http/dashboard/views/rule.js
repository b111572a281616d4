// Writes a rule, or changes the one called `id`. It can be saved once it has been replayed.

import { ACTIONS } from "../advice.js";
import { everything, Failure, get, mayRule, post } from "../api.js";
import { testFields } from "../criteria.js";
import { fill, h } from "../dom.js";
import { capital } from "../format.js";
import { form, selectField, textArea, textField } from "../forms.js";
import { card, flash, heading, later, settled } from "../parts.js";
import { replayRule } from "../replays.js";
import { go, to } from "../route.js";

const withId = async (id) => (await get(["rules"])).rules.find((each) => each.id === id);

export default async function rule({ id, tool }, access) {
  const [old, tools] = await Promise.all([id && withId(id), everything(["tools"])]);
  if (id && !old) throw new Failure(404, `There is no rule or lesson “${id}”.`);
  const [fields, tests] = testFields(old?.when);
  const place = h("div.reply");
  const outdated = () =>
    fill(place, h("p.quiet", "Replay the rule to see this. It can then be saved."));

  const save = async (draft) => {
    if (!old && (await withId(draft.id)))
      throw new Error(`There is already a rule called “${draft.id}”.`);
    await post(["rules"], draft);
    flash("good", "The rule is in force.");
    go(to("rules"));
  };
  const submit = ({ id, tool, action, text }) => {
    const draft = { id, tool, when: tests(), action, text, learned: old?.learned };
    const onclick = () => save(draft).catch((error) => flash("bad", error.message));
    const saving =
      mayRule(access) && h("div.buttons", h("button.primary", { onclick }, "Save the rule"));
    fill(place, later("Replaying…", replayRule(draft, saving)));
    settled().then(() => place.scrollIntoView({ block: "nearest" }));
  };
  const suggestions = tools.map((each) => each.tool);
  const actions = Object.entries(ACTIONS).map(([name, text]) => [name, capital(text)]);
  const editor = form(
    "form.stack",
    { submit, oninput: outdated },
    h(
      "div.fields",
      textField("Name", "id", id, {
        required: true,
        readonly: Boolean(old),
        placeholder: "inside-only",
      }),
      textField("Tool or pattern", "tool", old?.tool ?? tool, {
        required: true,
        suggestions,
      }),
    ),
    h("p.quiet", "It holds when all its tests are met. With none, it holds at every call."),
    fields,
    selectField("The call then", "action", old?.action ?? "stop", actions),
    textArea("What the agent is told", "text", old?.text, { required: true, dir: "auto" }),
    h("div.buttons", h("button", "Replay it on recorded runs")),
  );
  outdated();
  return [
    heading(old ? "Rule" : "Write a rule", null, ["rules", "Rules"]),
    h("div.columns", card(null, editor), card("What it would have done", place)),
  ];
}
