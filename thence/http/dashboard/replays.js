// What a rule would have done to recorded calls.

import { post } from "./api.js";
import { h } from "./dom.js";
import { asText, count, cut, number } from "./format.js";
import { badge, disclosure, dotted, link, notice } from "./parts.js";

const SHOWN_CHARS = 240;

/** `next` goes under the figures, above the calls. */
export async function replayRule(rule, next) {
  const [found] = await post(["preview-rules"], { rules: [rule] });
  const untried = `No call of “${cut(rule.tool, 80)}” is recorded, so the rule is untried.`;
  if (!found.calls) return [notice("warn", untried), next];
  return [
    record(found, `In the latest ${count(found.runs, "run")} that called it`),
    next,
    samples(found),
  ];
}

/** A pending lesson stops nothing, so each call that it meets shows whether it is right. */
export function shadowRecord(found) {
  if (!found.calls) return h("p.quiet", "Its tool has not been called since it was drawn.");
  return [
    record(found, "Since it was drawn"),
    found.met > 0 && disclosure("The calls", () => samples(found)),
  ];
}

function record({ calls, met, failed, succeeded, runs_met, runs_failed, runs_succeeded }, when) {
  const ends = runs_failed + runs_succeeded > 0;
  return h(
    "p.record",
    `${when}, it met ${number(met)} of ${count(calls, "call")}`,
    met
      ? [": ", h("strong", `${number(failed)} failed and ${number(succeeded)} succeeded`), "."]
      : ".",
    ends &&
      ` Of their ${count(runs_met, "run")}, ${number(runs_failed)} failed and ${number(runs_succeeded)} succeeded.`,
  );
}

function samples({ samples: all }) {
  const item = ({ run_id: id, call }) =>
    h(
      "li",
      h(
        "div",
        h(
          "div.title",
          { dir: "auto" },
          link("run", { id }, cut(`${call.name} ${asText(call.arguments ?? {})}`, SHOWN_CHARS)),
        ),
        dotted(badge(call.status), call.error && cut(call.error, SHOWN_CHARS)),
      ),
    );
  return h("ol.items.calls", all.map(item));
}
