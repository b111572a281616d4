import { Failure, get, listing, post } from "../api.js";
import { h } from "../dom.js";
import { asText, capital, count, duration, number, words } from "../format.js";
import { endOf, queryForm } from "../forms.js";
import { conclusionList, hitList } from "../lists.js";
import { badge, card, disclosure, dotted, empty, facts, heading, later } from "../parts.js";
import { memoryLink, notice, prose } from "../parts.js";
import { go, to } from "../route.js";
import { table } from "../tables.js";
import { nothingYet } from "../welcome.js";

const HOPS = "3";
const WATCH_EVERY_MS = 1000;
const LEAD_CHARS = 200; // a longer first line is a paragraph, not a headline

export default function ask(params) {
  const field = {
    label: "Question",
    placeholder: "Ask a question",
    action: "Ask",
    value: params.q,
  };
  const submit = (given) => go(to("ask", given), { asked: true });
  // Asking stores conclusions and may spend tokens, so a link alone only fills in the question.
  const asked = params.q?.trim() && history.state?.asked;
  const form = queryForm(field, submit, options(params));
  const suggest = (question) => {
    form.elements.q.value = question;
    form.requestSubmit();
  };
  return [
    heading("Ask", "Get an answer, and see how it was reached."),
    form,
    asked ? later("Reasoning…", answer(params)) : later("Loading…", suggestions(suggest)),
  ];
}

function options({ as_of, depth }) {
  const hops = ["1", "2", "3", "4", "5"].map((n) =>
    h("option", { selected: n === (depth ?? HOPS) }, n),
  );
  return h(
    "div.options",
    h("label", "Hops", h("select", { name: "depth" }, hops)),
    h("label", "As of", h("input", { type: "date", name: "as_of", value: as_of })),
  );
}

async function suggestions(suggest) {
  const status = await get(["status"]);
  if (!status.healthy) return status.problems.map((text) => notice("bad", prose(text)));
  const { total } = await listing(["memories"], { limit: 1 }); // a user's status has no figures
  if (!total) {
    return nothingYet("Nothing is remembered here yet", "Publish events, or an agent's logs:");
  }
  const [watches, tools] = await Promise.all([get(["watches"], { limit: 8 }), get(["tools"])]);
  const failing = tools.filter((each) => each.failures).sort((a, b) => b.failures - a.failures);
  const questions = [
    ...watches.map((each) => each.goal),
    ...failing.slice(0, 3).map((each) => `Why does ${each.tool} fail?`),
  ];
  const button = (q) => h("button", { onclick: () => suggest(q) }, q);
  return [
    empty(
      `There ${total > 1 ? "are" : "is"} ${count(total, "memory", "memories")} to draw on`,
      "Ask who fits a task, why a tool fails, or how two things are related.",
    ),
    questions.length > 0 && card("Try one", h("div.chips", questions.map(button))),
  ];
}

async function answer({ q, as_of, depth }) {
  const asking = post(["reason"], {
    goal: q,
    reasoning_depth: Number(depth ?? HOPS),
    constraints: as_of ? { as_of: endOf(as_of) } : {},
  });
  const trace = await whileServed(asking);
  const rejected = {
    Proposal: (r) => r.content,
    Check: (r) => words(r.rule),
    Why: (r) => r.reason,
  };
  return [
    verdict(trace),
    trace.closest?.length > 0 && closest(trace.closest),
    trace.steps.length > 0 && stages(trace.steps),
    trace.derived_memories.length > 0 &&
      card("Conclusions", conclusionList(trace.derived_memories)),
    trace.evidence.length > 0 &&
      card("Evidence, and what each score is made of", hitList(trace.evidence)),
    trace.rejections.length > 0 && card("Rejected", table(rejected, trace.rejections)),
  ];
}

/** The server would wait for workers to come back. A reader would rather be told. */
async function whileServed(asking) {
  for (;;) {
    const pause = new Promise((resolve) => setTimeout(resolve, WATCH_EVERY_MS));
    const trace = await Promise.race([asking, pause]);
    if (trace) return trace;
    const { healthy, workers, problems } = await get(["status"]);
    if (!healthy && !(workers.index && workers.reason)) throw new Failure(503, problems.join(" "));
  }
}

const BASES = { computed: "Computed", quoted: "Quoted", model: "Concluded by a model" };

function verdict(trace) {
  const answered = trace.status === "answered";
  const tokens = trace.token_usage.input_tokens + trace.token_usage.output_tokens;
  return h(
    `section.card.answer${answered ? "" : ".unanswered"}`,
    h("h2", answered ? "Answer" : "Not enough evidence"),
    lines(trace).map((line, n) =>
      h(`p.said${n === 0 && line.length <= LEAD_CHARS ? ".lead" : ""}`, { dir: "auto" }, line),
    ),
    !answered && h("p.quiet", "Try other words or more hops, or publish what is missing."),
    h(
      "div.chips",
      trace.answer_entities.map((id) => h("a.chip", { href: to("entity", { id }) }, id)),
    ),
    dotted(
      trace.contested && badge("contested", "Contested, so nothing was stored"),
      BASES[trace.basis],
      trace.cached && "Stored answer, still valid",
      duration(trace.execution_time_ms / 1000),
      tokens > 0 && count(tokens, "token"),
      trace.fallback_reason && `The model was not used: ${trace.fallback_reason}`,
    ),
  );
}

function closest(passages) {
  const item = ({ memory_id, text }) =>
    h("li", h("div.title", { dir: "auto" }, memoryLink(memory_id, text)));
  return card("Closest evidence (not an answer)", h("ol.items", passages.map(item)));
}

/** An answer that ranks several names gets a line for each. */
function lines({ final_answer: text, answer_entities: names }) {
  return names
    .reduce((all, name) => all.replace(`. ${name}: `, () => `.\n${name}: `), text)
    .split("\n");
}

function stages(steps) {
  const slowest = Math.max(...steps.map((step) => step.time_ms));
  const stage = (step) =>
    h(
      "li",
      h("span.name", capital(step.stage)),
      h("strong", `${number(step.count_in)} → ${number(step.count_out)}`),
      h(
        "span.track",
        h("span.fill.accent", { style: { width: `${(100 * step.time_ms) / slowest}%` } }),
      ),
      h("span.quiet", duration(step.time_ms / 1000)),
    );
  const details = () =>
    facts(Object.fromEntries(steps.map((s) => [capital(s.stage), described(s.details)])));
  return card(
    "Stages",
    h("ol.stages", steps.map(stage)),
    disclosure("What each stage found", details),
  );
}

function described(details) {
  const said = (value) => {
    if (Array.isArray(value)) return value.map(said).join(", ");
    if (value?.constructor !== Object) return asText(value);
    return said(Object.entries(value).map(([name, item]) => `${words(name)} ${said(item)}`));
  };
  const line = ([name, value]) => {
    const nested = Array.isArray(value) && typeof value[0] === "object";
    const shown = nested
      ? h(
          "ul.lines",
          value.map((item) => h("li", said(item))),
        )
      : said(value);
    return shown && h("div", h("span.quiet", `${capital(name)}: `), shown);
  };
  return Object.entries(details).map(line);
}
