// A tool's failed calls: all of them, or those of one kind.

import { callList } from "../calls.js";
import { count } from "../format.js";
import { card, dotted, empty, heading, link } from "../parts.js";
import { page } from "../tables.js";

export default async function failures({ id, kind }) {
  const { rows, pager, total, none } = await page(["tools", id, "failures"], { kind });
  const about = dotted(
    count(total, "failed call"),
    link("tool", { id }, id),
    kind && link("runs", { tool: id, error: kind }, "Their runs"),
  );
  return [
    heading(kind ?? `Failed calls of ${id}`, about, ["tools", "Tools"]),
    none ? empty("No such calls", "They may have been forgotten.") : card(null, callList(rows)),
    pager,
  ];
}
