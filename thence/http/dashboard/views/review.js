// Lessons that wait for a decision, each with what it would have stopped.

import { audience } from "../advice.js";
import { get, mayRule, put } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { action, badge, card, dotted, empty, heading, link, prose } from "../parts.js";
import { shadowRecord } from "../replays.js";
import { reviewButtons } from "../reviewing.js";
import { pageOf } from "../tables.js";

const HOLDING = "New lessons wait here until they are approved.";
const NOT_HOLDING = "New lessons go to agents at once. Only correlations wait here.";

export default async function review(_, access) {
  const { holding, pending } = await get(["review"]);
  const { rows, pager, none } = pageOf(pending);
  const released = pending.filter((each) => each.lesson.kind !== "correlation").length;
  const toggle = async () => {
    if (
      holding &&
      released &&
      !confirm(`${count(released, "waiting lesson")} will go to agents now.`)
    )
      return;
    await put(["review"], { holding: !holding });
  };
  const item = ({ lesson, shadow }) =>
    h(
      "li",
      h(
        "div",
        h("div.title", { dir: "auto" }, link("lesson", { id: lesson.id }, prose(lesson.text))),
        dotted(
          badge(lesson.kind),
          audience(lesson),
          lesson.tool && link("tool", { id: lesson.tool }, lesson.tool),
        ),
      ),
      shadow && shadowRecord(shadow),
      mayRule(access) && h("div.buttons", reviewButtons(lesson)),
    );
  return [
    heading("Review", "A lesson that waits is given to no agent. It only keeps a record."),
    h(
      "div.summary",
      h("span", holding ? HOLDING : NOT_HOLDING),
      mayRule(access) &&
        action(holding ? "Stop holding lessons" : "Hold new lessons", toggle, { id: "hold" }),
    ),
    none
      ? empty("Nothing waits", "Open any lesson to reword, narrow or reject it.")
      : card(null, h("ol.items", rows.map(item))),
    pager,
  ];
}
