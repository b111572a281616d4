// This period against the last, and what to fix first.

import { get } from "../api.js";
import { callList } from "../calls.js";
import { periodBars } from "../charts.js";
import { h } from "../dom.js";
import { count, day, MEASURES, number, percent } from "../format.js";
import { choiceField, dayField, endOf, form, textField } from "../forms.js";
import { holdout } from "../holdout.js";
import { badge, card, copyButton, disclosure, dotted, empty, heading, link } from "../parts.js";
import { notice, prose } from "../parts.js";
import { go, to, varied } from "../route.js";
import { nothingYet } from "../welcome.js";

const PERIODS = { 1: "1 day", 7: "7 days", 30: "30 days", 90: "90 days", 365: "365 days" };
const MOST_CAUSES = 200;
const UNFIXED = {
  mistake: "No lesson says yet what prevents it.",
  outage: "The service was away, so no wording prevents it.",
  report: "The call ran and reported something, as a red test does. That needs no fix.",
};
const PLACES = { tool: "Add to the tool's description", prompt: "Add to the prompt" };

export default async function overview({ days = "7", until, actor, causes }, access) {
  const found = await get(["overview"], { days, until: endOf(until), actor, causes });
  const { current, previous, undated, one_run_in: sampled } = found;
  const none = !(current.runs || previous.runs || undated.runs);
  const top = heading("Overview", none ? "How agents are doing." : covered(found));
  if (none && !until && !actor) {
    const advice = "Record one with `client.run(task)`, or publish an agent's logs:";
    return [top, await nothingYet("No runs yet", advice)];
  }
  const filters = form(
    "form.fields.narrow",
    { submit: (given) => go(to("overview", given)) },
    choiceField("Period", "days", days, Object.entries(PERIODS), null),
    dayField("Ending on", "until", until),
    textField("Agent", "actor", actor, { placeholder: "All" }),
    h("button", "Show"),
  );
  if (none) return [top, filters, empty("No such runs", "Try another period or agent.")];
  return [
    top,
    filters,
    sampled > 1 && notice("plain", `There are many runs, so counts are of one in ${sampled}.`),
    found.chart.length > 0 && measures(current, (name) => trend(name, found)),
    undated.runs > 0 && [h("p.quiet", UNDATED(undated.runs)), measures(undated, () => null)],
    !access.user_id && holdout(found.holdout),
    toFix(found, { actor, since: current.start, until: current.end }),
  ];
}

const UNDATED = (runs) =>
  `${count(runs, "run")} came with no time of ${runs > 1 ? "their" : "its"} own, ` +
  "so no trend is shown for these figures.";

function covered({ current, previous, chart }) {
  if (!chart.length) return "How agents are doing, and what to fix first.";
  const span = `${count(current.runs, "run")} from ${day(current.start)} to ${day(current.end)}`;
  return `${span}, against ${number(previous.runs)} in the period before.`;
}

const BASES = {
  success_rate: (it) => `${number(it.succeeded)} of ${count(it.judged, "run")} with an outcome`,
  failed_calls_per_run: (it) => `${number(it.failed_calls)} of ${count(it.calls, "call")}`,
  tokens_per_run: () => "The model's input and output",
};
const LACKING = {
  success_rate: "No run has an outcome",
  tokens_per_run: "No run recorded its tokens",
};

function measures(figures, more) {
  const measure = ([name, { title, written }]) => {
    const value = figures[name];
    const basis = value == null ? figures.runs && LACKING[name] : BASES[name](figures);
    return card(
      title,
      h("div", h("strong.figure", written(value)), h("div.meta", basis || "No runs")),
      more(name),
    );
  };
  return h("div.measures", Object.entries(MEASURES).map(measure));
}

function trend(name, { previous, changes, chart }) {
  if (chart.every((step) => step[name] == null)) return null;
  const verdict = changes[name]?.verdict;
  const before = previous[name] != null && `${MEASURES[name].written(previous[name])} before`;
  return [
    dotted(
      verdict && badge(verdict, verdict === "unclear" ? "no clear change" : verdict),
      before || "Nothing to compare with",
    ),
    periodBars(chart, name),
  ];
}

function toFix({ causes, total_causes: total, current, undated }, scope) {
  if (!total) return empty("Nothing to fix", "No call failed in this period.");
  const failed = current.failed_calls + undated.failed_calls;
  const all = Math.min(total, MOST_CAUSES);
  const more = h("a", { href: varied({ causes: all }) }, `Show ${number(all)}`);
  return card(
    "What to fix first",
    h(
      "ol.items.causes",
      causes.map((each) => cause(each, failed, scope)),
    ),
    total > causes.length &&
      dotted(`These are ${causes.length} of ${count(total, "cause")}`, all > causes.length && more),
  );
}

function cause(it, failed, scope) {
  const { tool, error, examples } = it;
  const spent = it.tokens ? ` and ${count(it.tokens, "token")}` : "";
  return h(
    "li",
    h(
      "div",
      h(
        "h3.title",
        { dir: "auto" },
        link("failures", { id: tool, kind: error }, `${tool}: ${error}`),
      ),
      dotted(
        h(
          "strong",
          `${it.nature === "report" ? "Took" : "Wasted"} ${count(it.calls, "call")}${spent}`,
        ),
        `${percent(it.calls / failed)} of failed calls`,
        it.previous_calls != null && `${number(it.previous_calls)} in the period before`,
        [
          link("runs", { ...scope, tool, error }, count(it.runs, "run")),
          it.failed_runs > 0 && `, of which ${number(it.failed_runs)} failed`,
        ],
      ),
    ),
    [...Map.groupBy(it.fixes, (each) => each.place)].map(sentences),
    it.fixes.length === 0 && h("p.quiet", UNFIXED[it.nature]),
    callList(examples.slice(0, 1)),
    examples.length > 1 && disclosure("More calls", () => callList(examples.slice(1))),
  );
}

function sentences([place, fixes]) {
  const line = ({ text, share, lesson_id: id }) =>
    h(
      "li",
      h("span", { dir: "auto" }, prose(text)),
      " ",
      id
        ? link("lesson", { id }, share ? `Covers ${percent(share)}` : "Why")
        : h("small.quiet", "No lesson says more yet"),
    );
  const copy = copyButton(fixes.map((each) => each.text).join("\n"));
  return h("div.fix", dotted(PLACES[place], copy), h("ul", fixes.map(line)));
}
