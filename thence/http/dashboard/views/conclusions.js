import { h } from "../dom.js";
import { capital } from "../format.js";
import { conclusionList } from "../lists.js";
import { card, empty, heading, page } from "../parts.js";
import { varied } from "../route.js";

const STATUSES = ["all", "active", "stale", "retracted", "expired"];

export default async function conclusions({ status = "all", entity, source }) {
  const { rows, pager, none } = await page(["derived"], { status, entity, source });
  const tab = (each) =>
    h(
      "a",
      { href: varied({ status: each, offset: null }), "aria-current": each === status && "true" },
      capital(each),
    );
  const only = (entity && `Those about ${entity}.`) || (source && `Those that rest on ${source}.`);
  return [
    heading(
      "Conclusions",
      only || "What Thence believes, and what it no longer does. Open one to see why.",
    ),
    h("nav.tabs", { "aria-label": "Status" }, STATUSES.map(tab)),
    none
      ? empty(
          status === "all" ? "No conclusions yet" : `No ${status} conclusions`,
          "Conclusions come from asking questions, and from reflection. Ask one, or run `thence reflect`.",
        )
      : card(null, conclusionList(rows)),
    pager,
  ];
}
