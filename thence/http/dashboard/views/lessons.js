import { lessonList } from "../advice.js";
import { everything } from "../api.js";
import { count } from "../format.js";
import { card, heading, link, notice } from "../parts.js";
import { nothingYet } from "../welcome.js";

const KINDS = {
  precondition: "Preconditions: checked before a call",
  correlation: "Correlations: calls that work, in runs that fail",
  remedy: "Remedies: given after a failure",
  names: "Names that have worked: given in place of a wrong one",
  failure: "Recurring failures with no known cause or remedy",
  observation: "Observations",
};

export default async function lessons(_, access) {
  const all = await everything(["lessons"]);
  const group = ([kind, title]) => {
    const some = all.filter((each) => each.kind === kind);
    return some.length > 0 && card(`${title} (${some.length})`, lessonList(some, access));
  };
  const advice = "They are drawn from failed tool calls. Record some runs, or publish their logs:";
  const waiting = all.filter((each) => each.review === "pending").length;
  return [
    heading("Lessons", "Why calls fail and what mends them. Open one for the calls behind it."),
    waiting > 0 &&
      notice(
        "warn",
        link("review", {}, `${count(waiting, "lesson")} to review`),
        ". No agent is given one until it is approved.",
      ),
    all.length ? Object.entries(KINDS).map(group) : await nothingYet("No lessons yet", advice),
  ];
}
