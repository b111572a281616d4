import { get, MOST_ROWS, users } from "../api.js";
import { h } from "../dom.js";
import { count, cut, moment, number } from "../format.js";
import { choiceField, dayField, endOf, form, startOf, textField } from "../forms.js";
import { badge, card, dotted, empty, heading, link } from "../parts.js";
import { go, varied } from "../route.js";
import { page, table } from "../tables.js";
import { nothingYet } from "../welcome.js";

const OUTCOMES = Object.entries({ success: "Succeeded", failure: "Failed", unknown: "None given" });
const CALLS = Object.entries({ true: "Has a failed call", false: "Has none" });
const FILTERS = "text outcome failed_call tool error actor user since until".split(" ");
const SORTS = { Started: "started", Outcome: "outcome", Calls: "calls", Failures: "failures" };
const COLUMNS = {
  Run: ({ run_id: id, task, actors, user_id }) => [
    h("div.title", { dir: "auto" }, link("run", { id }, cut(task ?? id, 140))),
    dotted(cut(actors.join(", "), 60), user_id && `user ${user_id}`, task && cut(id, 40)),
  ],
  ">Started": (run) => moment(run.started_at),
  Outcome: (run) => (run.success == null ? "–" : badge(run.success ? "succeeded" : "failed")),
  ">Calls": (run) => number(run.calls),
  ">Failures": (run) => number(run.failures),
};

export default async function runs(params, access) {
  const wanted = Object.fromEntries(FILTERS.map((name) => [name, params[name]]));
  const { sort, reverse, since, until } = params;
  const [{ rows, pager, total, none }, tools, people] = await Promise.all([
    page(["runs"], { ...wanted, since: startOf(since), until: endOf(until), sort, reverse }),
    get(["tools"], { limit: MOST_ROWS }),
    users(access),
  ]);
  const top = heading("Runs", "What agents did, and what was said.");
  const narrowed = Object.values(wanted).some(Boolean);
  if (none && !narrowed) {
    const advice = "Record one with `client.run(task)`, or publish an agent's logs:";
    return [top, await nothingYet("No runs yet", advice)];
  }
  return [
    top,
    filters(wanted, tools, rows, !access.user_id && people),
    h("div.summary", h("span", count(total, "run")), narrowed && link("runs", {}, "Clear filters")),
    none ? empty("No such runs", "Try fewer filters.") : card(null, table(COLUMNS, rows, SORTS)),
    pager,
  ];
}

function filters(wanted, tools, rows, people) {
  const { text, outcome, failed_call, tool, error, actor, user, since, until } = wanted;
  const agents = new Set(rows.flatMap((each) => each.actors));
  const names = tools.map((each) => [each.tool, each.tool]);
  const failing = tools.filter((each) => !tool || each.tool === tool);
  const kinds = new Set(failing.flatMap((each) => each.common_errors.map(({ kind }) => kind)));
  return form(
    "form.fields.grid",
    { submit: (given) => go(varied({ ...given, offset: null })) },
    textField("Words in the run", "text", text),
    choiceField("Outcome", "outcome", outcome, OUTCOMES),
    choiceField("Failed calls", "failed_call", failed_call, CALLS),
    choiceField("Tool", "tool", tool, names),
    textField("Kind of error", "error", error, { suggestions: [...kinds] }),
    textField("Agent", "actor", actor, { suggestions: [...agents] }),
    people && textField("User", "user", user, { suggestions: people.map((each) => each.user_id) }),
    dayField("From", "since", since),
    dayField("To", "until", until),
    h("button", "Filter"),
  );
}
