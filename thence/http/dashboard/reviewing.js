// An operator's decisions on a lesson.

import { post } from "./api.js";
import { condition, testFields } from "./criteria.js";
import { confirmFirst } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { checkField, textArea } from "./forms.js";
import { action, flash, later } from "./parts.js";
import { replayRule } from "./replays.js";
import { refresh } from "./route.js";

const SAID = {
  approved: "Approved. Agents are given it.",
  rejected: "Rejected. No agent is given it, even if it is learned again.",
  undecided: "The decision is taken back, with any rewording or narrowing.",
};

async function decide({ id }, decision, more) {
  await post(["lessons", id, "review"], { decision, everyone: false, ...more });
  flash("good", SAID[decision]);
}

export function reviewButtons(lesson) {
  const button = (label, decision) =>
    action(label, () => decide(lesson, decision), { id: `${decision}-${lesson.id}` });
  if (Object.hasOwn(SAID, lesson.review)) return button("Take the decision back", "undecided");
  return [
    lesson.review === "pending" && button("Approve", "approved"),
    h("button", { id: `amend-${lesson.id}`, onclick: () => amend(lesson) }, "Reword or narrow"),
    button("Reject", "rejected"),
  ];
}

function amend(lesson) {
  const { tool, kind, audience, user_id: user } = lesson;
  const words = lesson.advice || lesson.text;
  const [fields, tests] = testFields();
  const replayed = h("div");
  const onclick = () => {
    const rule = {
      id: lesson.id,
      tool,
      when: [...lesson.condition, ...tests()],
      action: "stop",
      text: "-",
    };
    fill(replayed, later("Replaying…", replayRule(rule)));
  };
  fields.addEventListener("input", () => fill(replayed));
  const taught = user ? `${user}'s runs` : "runs with no user";
  const body = [
    textArea("What the agent is told", "text", words, { dir: "auto", required: true }),
    ["precondition", "correlation"].includes(kind) && [
      h("p", condition(lesson.condition), ", it stops a call. Each further test must be met too."),
      fields,
      h("div.buttons", h("button", { type: "button", onclick }, "Show what it would have stopped")),
      replayed,
    ],
    audience !== "everyone" &&
      checkField(`Tell it to every user, though only ${taught} taught it`, "everyone"),
  ];
  confirmFirst(
    { title: "Approve this lesson, with changes", body, label: "Approve" },
    async ({ elements }) => {
      const text = elements.text.value.trim();
      const everyone = Boolean(elements.everyone?.checked);
      await decide(lesson, "approved", {
        text: text === words ? null : text,
        when: tests(),
        everyone,
      });
      refresh();
    },
  );
}
