import { h } from "../dom.js";
import { capital } from "../format.js";
import { conclusionList } from "../lists.js";
import { card, empty, heading, link } from "../parts.js";
import { varied } from "../route.js";
import { page } from "../tables.js";
import { nothingYet } from "../welcome.js";

const STATUSES = ["all", "active", "stale", "retracted", "expired"];

export default async function conclusions({ status = "all", entity, source }) {
  const lessons = Boolean(source); // they have a page of their own, and often say the same
  const { rows, pager, none } = await page(["derived"], { status, entity, source, lessons });
  const tab = (each) =>
    h(
      "a",
      { href: varied({ status: each, offset: null }), "aria-current": each === status && "true" },
      capital(each),
    );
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
    h("nav.tabs", { "aria-label": "Status" }, STATUSES.map(tab)),
    none ? await nothing() : card(null, conclusionList(rows)),
    pager,
  ];
}
