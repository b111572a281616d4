// What an agent is told: the context for a task, and the advice on a call.

import { ACTIONS } from "../advice.js";
import { everything, Failure, get, post, users } from "../api.js";
import { fill, h } from "../dom.js";
import { count, cut } from "../format.js";
import { form, jsonArea, parsedJson, textArea, textField } from "../forms.js";
import { card, dotted, heading, later, link, notice, prose, settled } from "../parts.js";
import { varied } from "../route.js";
import { readStatus } from "../status.js";

const AGENT_WAITS_SECONDS = 3;

export default async function preview(params, access) {
  const [tools, people] = await Promise.all([everything(["tools"]), users(access)]);
  const known = { tools: tools.map((t) => t.tool), users: people.map((p) => p.user_id) };
  const userField = (name) =>
    !access.user_id &&
    textField("User", name, params[name], { suggestions: known.users, placeholder: "None" });
  const { task, tool, args, earlier, run, before, error } = params;
  const step = h("input", { type: "hidden", name: "before", value: before });
  const taskFields = [
    textArea("Task", "task", task, { dir: "auto" }),
    userField("user"),
    h("div.buttons", h("button.primary", "Show the context")),
  ];
  const callFields = [
    h(
      "div.fields",
      textField("Tool", "tool", tool, { suggestions: known.tools }),
      userField("caller"),
    ),
    jsonArea("Arguments, as JSON", "args", args, { placeholder: "{}" }),
    h(
      "div.fields",
      textField("In the run with this id", "run", run, { oninput: () => (step.value = "") }),
      textField("After these tools succeeded", "earlier", earlier, { placeholder: "a, b" }),
    ),
    step,
    textField("Its error, if it has already failed", "error", error),
    h("div.buttons", h("button.primary", "Check the call")),
  ];
  return [
    heading("Preview", "Exactly what an agent would be told. Nothing is recorded."),
    h(
      "div.columns",
      card(
        "When a task begins",
        panel("task", taskFields, params, (it) => context(it, known)),
      ),
      card(
        "Before a call, or after it fails",
        panel("tool", callFields, params, (it) => advice(it, known)),
      ),
    ),
  ];
}

/** A form that answers in place, so that the other keeps what was typed into it. */
function panel(needed, fields, params, answer) {
  const place = h("div.reply");
  const show = (given) => {
    fill(place, later("Looking…", answer(given)));
    settled().then(() => place.scrollIntoView({ block: "nearest" }));
  };
  const submit = (given) => {
    history.pushState(null, "", varied(given));
    show(given);
  };
  if (params[needed]) show(params);
  return [form("form.stack", { submit, needed }, fields), place];
}

async function context({ task, user }, known) {
  const options = { user_id: user, strict: true, timeout: AGENT_WAITS_SECONDS };
  const { context: block } = await post(["context"], { text: task }, options).catch(unanswered);
  const doubt = stranger(user, known);
  if (block) return [doubt, h("pre.told", block), h("p.quiet", count(block.length, "character"))];
  return silence(doubt, "Nothing bears on this task, so the context is empty.");
}

async function advice({ tool, args, earlier = "", run, before, error, caller }, known) {
  const call = { name: tool, arguments: parsedJson(args || "{}", "The arguments") };
  const names = earlier.split(/[\s,]+/).filter(Boolean);
  const step = (name) => ({ type: "action", tool_calls: [{ name, status: "success" }] });
  const { steps = [], recorded } = run ? await lookBack(run, before, call) : {};
  const consult = async (failure) => {
    const body = { call: { ...call, ...failure }, history: [...steps, ...names.map(step)] };
    const options = { user_id: caller, strict: true };
    return (await post([failure ? "remedy" : "check"], body, options).catch(unanswered)).advice;
  };
  const it = await consult(error && { status: "error", error });

  const itsRun = link("run", { id: run, event: before }, "its run");
  const place = run
    ? [`After ${count(steps.length, "step")} of `, itsRun]
    : !names.length && "As the first call of a run";
  const basis = place && h("p.quiet", place, ".");
  const doubt = stranger(caller, known);
  if (it) return [doubt, told(it), basis];
  if (recorded?.status === "error" && !error && !names.length) {
    const remedy = await consult(recorded);
    const then = remedy ? "After the failure, it is told:" : "No remedy is known either.";
    const missed = notice("warn", `This call failed, and nothing would have stopped it. ${then}`);
    return [doubt, missed, remedy && told(remedy), basis];
  }
  const unknown =
    !known.tools.includes(tool) &&
    notice(
      "warn",
      `No call of a tool named “${cut(tool, 80)}” is recorded, so nothing is known of it.`,
    );
  const meaning = error ? "No remedy is known." : "No lesson or rule speaks against this call.";
  return [await silence((doubt || unknown) && [doubt, unknown], meaning), basis];
}

function told({ text, kind, action, lesson_id: id }) {
  const source =
    kind === "written"
      ? link("rule", { id }, "Open the rule")
      : link("lesson", { id }, "Open the lesson");
  return [
    h("pre.told", text),
    dotted(kind !== "remedy" && `The call ${ACTIONS[action]}.`, kind !== "loop" && source),
  ];
}

/** A run's steps up to the event `before`, or all of them; and `call` as that event recorded it. */
async function lookBack(run, before, call) {
  const events = await everything(["runs", run, "events"]);
  const steps = events.map(({ model_input_messages, ...step }) => step);
  if (!before) return { steps };
  const at = steps.findIndex((step) => step.id === before);
  if (at < 0) throw new Failure(404, `The run has no step ${before}.`);
  const calls = steps[at].tool_calls ?? [];
  const same = (each) => JSON.stringify(each.arguments ?? {}) === JSON.stringify(call.arguments);
  const place = calls.findIndex((each) => each.name === call.name && same(each));
  const beside = place > 0 ? [{ type: "action", tool_calls: calls.slice(0, place) }] : [];
  return { steps: [...steps.slice(0, at), ...beside], recorded: calls[place] };
}

function stranger(user, known) {
  if (!user || known.users.includes(user)) return null;
  const named = `There is no user “${cut(user, 80)}” here.`;
  return notice("warn", `${named} A new user is told only what is shared.`);
}

function unanswered(error) {
  if (error.status < 500) throw error;
  throw new Failure(error.status, `${error.message} An agent would have gone on, told nothing.`);
}

/** Silence is an all-clear only if there is no `doubt`, and the stack is well. */
async function silence(doubt, meaning) {
  const { problems } = await readStatus();
  return [doubt || notice("plain", meaning), problems.map((text) => notice("bad", prose(text)))];
}
