import { h } from "../dom.js";
import { forgetButton } from "../editing.js";
import { asText, count, cut, number } from "../format.js";
import { badge, card, dotted, empty, heading, link, memoryLink, tabs } from "../parts.js";
import { page } from "../tables.js";
import { addExample } from "../teaching.js";
import { nothingYet } from "../welcome.js";

const KINDS = { approved: "Approved", drawn: "From runs", habit: "Habits" };
const SHOWN_CHARS = 400;

export default async function examples({ kind }, access) {
  const { rows, pager, none } = await page(["examples"], { kind });
  const advice =
    "They are drawn from runs that succeeded. Add one, correct a run, or publish logs:";
  const nothing = () =>
    kind ? empty("No such examples", "Try another kind.") : nothingYet("No examples yet", advice);
  const add =
    !access.read_only &&
    h("button", { id: "add-example", onclick: () => addExample(access) }, "Add an example");
  return [
    heading("Examples", "What worked. An agent is shown the few that are close to its task."),
    h("div.buttons", add),
    tabs("Kind", "kind", { "": "All", ...KINDS }),
    none
      ? await nothing()
      : card(
          null,
          h(
            "ol.items.acting",
            rows.map((each) => item(each, access)),
          ),
        ),
    pager,
  ];
}

function item(example, access) {
  const { id, kind, task, calls, user_id: user, runs, later_runs, later_failures } = example;
  const call = (each) =>
    h("li", h("code", cut(`${each.name} ${asText(each.arguments ?? {})}`, SHOWN_CHARS)));
  return h(
    "li",
    h(
      "div",
      h("div.title", { dir: "auto" }, memoryLink(id, cut(task, SHOWN_CHARS))),
      h("ol.script", calls.map(call)),
      dotted(
        kind !== "drawn" && badge(kind),
        user ? ["Only for ", link("memories", { user }, user)] : null,
        runs && `worked in ${count(runs, "run")}`,
        later_runs &&
          `${number(later_runs - later_failures)} of ${count(later_runs, "later run")} succeeded`,
      ),
    ),
    h("div.buttons", forgetButton({ id, content: task, user_id: user }, access, "example")),
  );
}
