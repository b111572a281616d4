// A run as a timeline. `event` names a step to scroll to.

import { get } from "../api.js";
import { tryLink } from "../calls.js";
import { h } from "../dom.js";
import { asText, between, capital, count, cut, duration, moment } from "../format.js";
import { badge, card, disclosure, dotted, facts, folded, heading } from "../parts.js";
import { link, memoryLink, notice, toneOf } from "../parts.js";
import { varied } from "../route.js";
import { page } from "../tables.js";
import { correctRun, mayCorrect, runButtons } from "../teaching.js";

const STEPS = 50;
const SCANNED = 1000;
const LINE_CHARS = 80;
const LOOP = "thence:loop"; // advice that comes from no lesson
const TITLES = { planning: "Plan", action: "Step" };

export default async function run({ id, event }, access) {
  const segments = ["runs", id, "events"];
  let steps = await page(segments, {}, STEPS);
  const absent = () => event && !steps.rows.some((step) => step.id === event);
  const position = absent() ? await positionOf(segments, event) : -1;
  if (position >= 0) {
    history.replaceState(null, "", varied({ offset: position - (position % STEPS) }));
    steps = await page(segments, {}, STEPS);
  }
  const [summary] = await get(["runs"], { run_id: id });
  const start = summary?.started_at ?? (await get(segments, { limit: 1 }))[0].time;
  const correct = mayCorrect(summary, access) && ((place) => correctRun(summary, access, place));
  return [
    header(id, start, summary),
    runButtons(summary, access),
    absent() &&
      notice("warn", `The event ${event} is not one of this run's steps. A note never is.`),
    card(
      null,
      h(
        "ol.timeline",
        steps.rows.map((step) => entry(step, start, step.id === event, correct)),
      ),
    ),
    steps.pager,
  ];
}

function header(id, start, { task, success, actors = [], user_id, calls, failures } = {}) {
  const about = dotted(
    success == null ? badge("no outcome") : badge(success ? "succeeded" : "failed"),
    moment(start),
    calls && `${count(calls, "call")}, ${failures} failed`,
    actors.join(", "),
    user_id && link("memories", { user: user_id }, `user ${user_id}`),
    h("code", id),
  );
  return heading(task ? cut(task, 160) : "Run", about, ["runs", "Runs"]);
}

async function positionOf(segments, event, offset = 0) {
  const steps = await get(segments, { offset, limit: SCANNED });
  const index = steps.findIndex((step) => step.id === event);
  if (index >= 0) return offset + index;
  return steps.length < SCANNED ? -1 : positionOf(segments, event, offset + SCANNED);
}

function entry(step, start, chosen, correct) {
  const title = step.speaker ?? step.role ?? TITLES[step.type] ?? step.type;
  const tokens = step.token_usage && step.token_usage.input_tokens + step.token_usage.output_tokens;
  const elapsed = between(start, step.time);
  return h(
    `li.${toneOf(result(step))}`,
    { "aria-current": chosen && "step", "data-focus": chosen, tabindex: chosen && "-1" },
    h(
      "header",
      h("h2", step.speaker ?? capital(title), step.step_number > 0 && ` ${step.step_number}`),
      dotted(
        elapsed >= 0.01 && `+${duration(elapsed)}`,
        tokens && count(tokens, "token"),
        step.corrects && [badge("corrected"), " ", memoryLink(step.corrects, "The old words")],
        chosen && badge("source event"),
      ),
      disclosure("JSON", () => folded(asText(step, 2), "pre")),
    ),
    body(step, correct),
  );
}

function result(step) {
  if (step.type === "outcome") return step.success ? "succeeded" : "failed";
  if (step.stopped) return "stopped";
  const statuses = (step.tool_calls ?? []).map((call) => call.status);
  if (step.error || statuses.includes("error")) return "failed";
  return statuses.includes("success") ? "succeeded" : "";
}

function body(step, correct) {
  if (step.type === "outcome")
    return dotted(badge(result(step)), step.score != null && `score ${step.score}`);
  if (step.type === "system_prompt")
    return disclosure("Show the prompt", () => h("pre", step.system_prompt));
  if (step.type === "advice") return advised(step);
  if (step.type !== "action")
    return folded(asText(step.task ?? step.content ?? step.plan ?? step.output ?? ""));
  return [
    step.model_output && folded(step.model_output),
    step.tool_calls.map((each, n) =>
      call(each, step, correct && (() => correct({ event: step.id, n }))),
    ),
    facts({ Observed: value(step.observations), Error: value(step.error?.message ?? step.error) }),
  ];
}

function advised({ stopped, trial, moment: when, tool, lesson_id, arguments: given }) {
  const what = trial
    ? "let through, as a trial of"
    : stopped
      ? badge("stopped")
      : when === "check"
        ? "warned before it"
        : "given a remedy";
  const lesson =
    lesson_id === LOOP
      ? "it was repeating itself"
      : link("lesson", { id: lesson_id }, "the lesson");
  const about = dotted(h("code", link("tool", { id: tool }, tool)), what, lesson);
  return h("div.call", about, facts({ Given: value(given) }));
}

/** A structure that is too long for a line is laid out over several. */
function value(item) {
  if (item == null || item === "") return null;
  return folded(asText(item, asText(item).length > LINE_CHARS ? 2 : 0), "pre");
}

function call({ name, status, duration: seconds, arguments: given, output, error }, step, correct) {
  const { run_id, id: event_id, user_id } = step;
  return h(
    "div.call",
    dotted(
      h("code", link("tool", { id: name }, name)),
      badge(status),
      seconds != null && duration(seconds),
      status === "error" && tryLink({ tool: name, arguments: given, run_id, event_id, user_id }),
      correct && status === "error" && h("button.plain", { onclick: correct }, "Correct this call"),
    ),
    facts({
      Given: value(given),
      Returned: output !== error && value(output),
      Error: value(error),
    }),
  );
}
