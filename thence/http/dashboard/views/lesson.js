// One lesson: the calls that it was learned from, and what followed when it was given.

import { audience, muteButton } from "../advice.js";
import { everything, get, mayRule } from "../api.js";
import { callList, tryLink } from "../calls.js";
import { h } from "../dom.js";
import { capital, number } from "../format.js";
import { badge, card, dotted, facts, heading, link, memoryLink, prose, tiles } from "../parts.js";
import { reviewButtons } from "../reviewing.js";
import memory from "./memory.js";
import rule from "./rule.js";

export default async function lesson({ id }, access) {
  const it = (await everything(["lessons"])).find((each) => each.id === id);
  if (!it) return other(id, access);
  const { sources } = await get(["explain", id]);
  const ended = (status) =>
    sources.map((each) => each.memory).filter((m) => m?.call_status === status);
  const failing = ended("error").find((call) => call.arguments != null);
  const cited = (title, status) => {
    const calls = ended(status);
    return calls.length > 0 && card(`${title} that it cites (${calls.length})`, callList(calls));
  };
  const about = dotted(
    it.muted && badge("muted"),
    it.review && badge(it.review),
    it.tool && link("tool", { id: it.tool }, it.tool),
    failing && tryLink(failing, "Try a call"),
    memoryLink(id, "Evidence and confidence"),
  );
  return [
    heading(capital(it.kind), about, ["lessons", "Lessons"]),
    card(
      null,
      h("p.said", { dir: "auto" }, prose(it.text)),
      h(
        "p.quiet",
        audience(it)
          ? [audience(it), ", until three witnesses share it."]
          : !it.muted && !["pending", "rejected"].includes(it.review) && "Any run may be told it.",
      ),
      h("div.buttons", muteButton(it, access), mayRule(access) && reviewButtons(it)),
    ),
    !["failure", "observation"].includes(it.kind) && !access.user_id && effect(it.effect),
    h("div.columns", cited("Failing calls", "error"), cited("Succeeding calls", "success")),
  ];
}

/** Advice also comes from written rules, and from lessons since withdrawn, whose page says why. */
const other = (id, access) =>
  memory({ id }, access).catch((error) =>
    error.status === 404 ? rule({ id }, access) : Promise.reject(error),
  );

const TRIALS =
  "Now and then a call is let through with no advice, to see whether the lesson still holds. " +
  "If it works, the lesson is suspended.";

function effect(it) {
  if (!it.given && !it.trials) return h("p.quiet", "It has not yet been given to a guarded agent.");
  const both = (succeeded, failed) => `${number(succeeded)} succeeded, ${number(failed)} failed`;
  return [
    tiles({
      "Times given": number(it.given),
      "Calls stopped": number(it.stopped),
      Trials: number(it.trials),
    }),
    card(
      "The tool's next call",
      facts({
        "Heeded the advice": both(it.heeded_succeeded, it.heeded_failed),
        "Was the same again": both(it.overridden_succeeded, it.overridden_failed),
        "Never came": number(it.dropped),
        "Was a trial": it.trials && both(it.trials_succeeded, it.trials_failed),
      }),
      it.trials > 0 && h("p.quiet", TRIALS),
    ),
  ];
}
