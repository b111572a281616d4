// Lessons, as several views show them.

import { mayRule, post } from "./api.js";
import { h } from "./dom.js";
import { count, number } from "./format.js";
import { action, badge, dotted, flash, link, prose } from "./parts.js";

/** What becomes of a call that meets a rule. */
export const ACTIONS = {
  advise: "runs, with advice",
  stop: "is stopped once",
  block: "never runs",
};

export function muteButton({ id, muted }, access) {
  if (!mayRule(access)) return null;
  const request = async () => {
    await post(["lessons", id, muted ? "unmute" : "mute"]);
    flash("good", muted ? "Agents are given this lesson again." : "Agents are no longer given it.");
  };
  return action(muted ? "Unmute" : "Mute", request, { id: `mute-${id}` });
}

/** Whose runs are told a lesson, unless everyone's are. */
export function audience({ audience: who, user_id: user }) {
  if (who === "everyone") return null;
  return who === "one user"
    ? ["Only for ", link("memories", { user }, user)]
    : "Only for runs with no user";
}

export function lessonList(lessons, access) {
  const item = (lesson) =>
    h(
      "li",
      h(
        "div",
        h("div.title", { dir: "auto" }, link("lesson", { id: lesson.id }, prose(lesson.text))),
        dotted(
          lesson.muted && badge("muted"),
          lesson.review && badge(lesson.review),
          audience(lesson),
          lesson.tool && link("tool", { id: lesson.tool }, lesson.tool),
          ...followed(lesson.effect),
        ),
      ),
      muteButton(lesson, access),
    );
  return h("ol.items.acting", lessons.map(item));
}

function followed({ given, stopped, heeded_succeeded, overridden_succeeded, trials }) {
  return [
    given && `given ${count(given, "time")}`,
    stopped && `stopped ${count(stopped, "call")}`,
    heeded_succeeded && `${number(heeded_succeeded)} succeeded by heeding it`,
    overridden_succeeded && `${number(overridden_succeeded)} succeeded in spite of it`,
    trials && count(trials, "trial"),
  ];
}
