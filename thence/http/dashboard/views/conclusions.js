import { capital } from "../format.js";
import { conclusionList } from "../lists.js";
import { card, empty, heading, link, tabs } from "../parts.js";
import { page } from "../tables.js";
import { nothingYet } from "../welcome.js";

const STATUSES = ["all", "active", "stale", "retracted", "expired"];

export default async function conclusions({ status = "all", entity, source }) {
  const lessons = Boolean(source); // they have a page of their own, and often say the same
  const { rows, pager, none } = await page(["derived"], { status, entity, source, lessons });
  const only = (entity && `Those about ${entity}.`) || (source && `Those that rest on ${source}.`);
  const about = [
    "What questions have concluded. Open one to see why. See also ",
    link("lessons", {}, "Lessons"),
    ".",
  ];
  const nothing = () =>
    status === "all" && !only
      ? nothingYet(
          "No conclusions yet",
          "They come from questions:",
          'thence ask "Who owns billing?"',
        )
      : empty("No such conclusions", "Try another status.");
  return [
    heading("Conclusions", only || about),
    tabs("Status", "status", Object.fromEntries(STATUSES.map((each) => [each, capital(each)]))),
    none ? await nothing() : card(null, conclusionList(rows)),
    pager,
  ];
}
