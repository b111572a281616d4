// A run as a timeline. `event` names a step to scroll to.

import { get } from "../api.js";
import { h } from "../dom.js";
import { asText, between, capital, count, duration, moment } from "../format.js";
import { badge, card, disclosure, dotted, facts, folded, heading } from "../parts.js";
import { link, notice, page, toneOf } from "../parts.js";
import { varied } from "../route.js";

const STEPS = 50;
const SCANNED = 1000;
const TITLES = { planning: "Plan", action: "Step" };

export default async function run({ id, event }) {
  const segments = ["runs", id, "events"];
  let steps = await page(segments, {}, STEPS);
  const absent = () => event && !steps.rows.some((step) => step.id === event);
  const position = absent() ? await positionOf(segments, event) : -1;
  if (position >= 0) {
    history.replaceState(null, "", varied({ offset: position - (position % STEPS) }));
    steps = await page(segments, {}, STEPS);
  }
  const [first] = steps.rows;
  return [
    heading("Run", dotted(h("code", id), first && moment(first.time), first?.actor), [
      "runs",
      "Runs",
    ]),
    absent() &&
      notice("warn", `The event ${event} is not one of this run's steps. A note never is.`),
    card(
      null,
      h(
        "ol.timeline",
        steps.rows.map((step) => entry(step, first, step.id === event)),
      ),
    ),
    steps.pager,
  ];
}

async function positionOf(segments, event, offset = 0) {
  const steps = await get(segments, { offset, limit: SCANNED });
  const index = steps.findIndex((step) => step.id === event);
  if (index >= 0) return offset + index;
  return steps.length < SCANNED ? -1 : positionOf(segments, event, offset + SCANNED);
}

function entry(step, first, chosen) {
  const title = step.speaker ?? step.role ?? TITLES[step.type] ?? step.type;
  const tokens = step.token_usage && step.token_usage.input_tokens + step.token_usage.output_tokens;
  const elapsed = between(first.time, step.time);
  return h(
    `li.${toneOf(result(step))}`,
    { "aria-current": chosen && "step", "data-focus": chosen, tabindex: chosen && "-1" },
    h(
      "header",
      h("h2", step.speaker ?? capital(title), step.step_number > 0 && ` ${step.step_number}`),
      dotted(
        elapsed >= 0.01 && `+${duration(elapsed)}`,
        tokens && count(tokens, "token"),
        chosen && badge("source event"),
      ),
      disclosure("JSON", () => folded(asText(step, 2), "pre")),
    ),
    body(step),
  );
}

function result(step) {
  if (step.type === "outcome") return step.success ? "succeeded" : "failed";
  const statuses = (step.tool_calls ?? []).map((call) => call.status);
  if (step.error || statuses.includes("error")) return "failed";
  return statuses.includes("success") ? "succeeded" : "";
}

function body(step) {
  if (step.type === "outcome")
    return dotted(badge(result(step)), step.score != null && `score ${step.score}`);
  if (step.type === "system_prompt")
    return disclosure("Show the prompt", () => h("pre", step.system_prompt));
  if (step.type !== "action")
    return folded(asText(step.task ?? step.content ?? step.plan ?? step.output ?? ""));
  return [
    step.model_output && folded(step.model_output),
    step.tool_calls.map(call),
    facts({ Observed: value(step.observations), Error: value(step.error?.message ?? step.error) }),
  ];
}

const value = (item) => item != null && item !== "" && folded(asText(item), "pre");

function call({ name, status, duration: seconds, arguments: given, output, error }) {
  return h(
    "div.call",
    dotted(link("tool", { id: name }, name), badge(status), seconds != null && duration(seconds)),
    facts({
      Given: value(given),
      Returned: output !== error && value(output),
      Error: value(error),
    }),
  );
}
