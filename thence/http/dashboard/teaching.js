// How people teach: they judge a run, correct one, or give an example.

import { everything, post } from "./api.js";
import { confirmFirst } from "./dialogs.js";
import { h } from "./dom.js";
import { cut } from "./format.js";
import { checkField, jsonArea, parsedJson, repeated, textArea, textField } from "./forms.js";
import { action, flash } from "./parts.js";
import { refresh } from "./route.js";

const MOST_CALLS = 20; // of an example

/** Correcting marks a run wrong, so it is not offered for one that counts as right. */
export const mayCorrect = (run, access) => !access.read_only && Boolean(run?.task) && !run.success;

export function runButtons(run, access) {
  if (access.read_only || !(run?.task || run?.calls)) return null;
  const mark = (success, label) => {
    const request = async () => {
      await post(["runs", run.run_id, "mark"], { success });
      flash("good", `The run now counts as a ${success ? "success" : "failure"}.`);
    };
    return action(label, request, {
      id: `mark-${success}`,
      "aria-pressed": String(run.success === success),
    });
  };
  return h(
    "div.buttons",
    mark(true, "It was right"),
    mark(false, "It was wrong"),
    mayCorrect(run, access) &&
      h("button", { id: "correct-run", onclick: () => correctRun(run, access) }, "Correct it"),
  );
}

/** It starts from the calls that worked, and then the one at `place`: by default, the last. */
export function correctRun(run, access, place) {
  const body = everything(["runs", run.run_id, "events"]).then((steps) => {
    const calls = steps.flatMap((step) =>
      (step.tool_calls ?? []).map((call, n) => ({ ...call, event: step.id, n })),
    );
    const at = place
      ? calls.findIndex(({ event, n }) => event === place.event && n === place.n)
      : calls.length - 1;
    const kept = calls.slice(0, at + 1).filter((call, n) => n === at || call.status !== "error");
    const everyone = `Give it to every user, word for word, and not only to ${run.user_id}`;
    return [
      h(
        "p.quiet",
        "Leave only the calls that do the task, as they should have been made. The run is marked wrong, and agents with a like task are shown these.",
      ),
      fields(run.task, kept.slice(-MOST_CALLS)),
      run.user_id && !access.user_id && checkField(everyone, "everyone"),
    ];
  });
  approve("Correct this run", body, (example, form) =>
    post(["runs", run.run_id, "correction"], {
      ...example,
      everyone: Boolean(form.elements.everyone?.checked),
    }),
  );
}

export function addExample(access) {
  const who = access.user_id ? "Your agents" : "The agents of every user";
  const body = [
    h("p.quiet", `${who} are shown it, word for word, when their task is like this one.`),
    fields("", []),
  ];
  approve("Add an example", body, (example) => post(["examples"], example));
}

function approve(title, body, send) {
  confirmFirst({ title, body, label: "Approve" }, async (form) => {
    const call = (row, n) => ({
      name: row.querySelector("input").value.trim(),
      arguments: parsedJson(
        row.querySelector("textarea").value || "{}",
        `The arguments of call ${n + 1}`,
      ),
    });
    const calls = [...form.querySelectorAll("fieldset")].map(call);
    const untouched = [...form.querySelectorAll("fieldset :is(input, textarea)")].every(
      (each) => each.value === each.defaultValue,
    );
    if (untouched && form.querySelector(".result.error"))
      throw new Error("Change or remove the call that failed.");
    await send({ task: form.elements.task.value, calls }, form);
    flash("good", "The example is approved, and is listed under Examples.");
    refresh();
  });
}

function fields(task, calls) {
  const row = ({ name, arguments: given, status, error }, key) => [
    textField("Tool", `tool-${key}`, name, { required: true }),
    jsonArea("Arguments, as JSON", `args-${key}`, JSON.stringify(given ?? {}, null, 1)),
    status === "error" &&
      h("div.result.error", `As it is, it failed${error ? `: ${cut(error, 300)}` : "."}`),
  ];
  return [
    textArea("Task", "task", task, { dir: "auto", required: true }),
    repeated("call", calls.length ? calls : [{}], row),
  ];
}
