// Tables and pages. The address holds the order and the offset.

import { listing } from "./api.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { current, varied } from "./route.js";

export const PAGE = 25;

export const offset = () => Math.max(parseInt(current().params.offset) || 0, 0);

/**
 * `columns` maps each title to a function of the row. A title that starts with ">" is a number.
 * `sorts` maps some titles to the name by which the address sorts on them; the first is the usual.
 */
export function table(columns, rows, sorts = {}) {
  const each = Object.entries(columns).map(([title, cell]) => ({
    title: title.replace(/^>/, ""),
    kind: title.startsWith(">") ? ".number" : "",
    cell,
  }));
  const row = (item) =>
    h(
      "tr",
      each.map(({ title, kind, cell }) => h(`td${kind}`, { "data-title": title }, cell(item))),
    );
  const head = each.map(({ title, kind }) => header(title, kind, sorts));
  return h("table", h("thead", h("tr", head)), h("tbody", rows.map(row)));
}

function header(title, kind, sorts) {
  const name = sorts[title];
  if (!name) return h(`th${kind}`, { scope: "col" }, title);
  const { sort = Object.values(sorts)[0], reverse } = current().params;
  const chosen = name === sort;
  const href = varied({ sort: name, reverse: chosen && !reverse ? true : null, offset: null });
  const rising = (name === "name") !== Boolean(reverse);
  const order = chosen && (rising ? "ascending" : "descending");
  return h(
    `th${kind}`,
    { scope: "col", "aria-sort": order },
    h("a", { href, id: `sort-${name}` }, title),
  );
}

/** Rows in the order that the address names: names from A, and numbers from the largest. */
export function sorted(rows, keys) {
  const { sort, reverse } = current().params;
  const key = Object.hasOwn(keys, sort) ? keys[sort] : Object.values(keys)[0];
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b) : b - a);
  const known = rows.filter((row) => key(row) != null);
  known.sort((a, b) => compare(key(a), key(b)) * (reverse ? -1 : 1));
  return [...known, ...rows.filter((row) => key(row) == null)];
}

/** The page of a listing that the address names. */
export async function page(segments, params = {}, size = PAGE) {
  const { rows, total } = await listing(segments, { ...params, offset: offset(), limit: size + 1 });
  return paged(rows, size, total);
}

/** That page of rows which are all at hand. */
export const pageOf = (rows) => paged(rows.slice(offset()), PAGE, rows.length);

/** `found` begins at the offset, and goes beyond `size` if there is a next page. */
export function paged(found, size = PAGE, total = null) {
  const [start, rows] = [offset(), found.slice(0, size)];
  const step = (label, to) =>
    h("a.button", { href: varied({ offset: to || null, event: null }) }, label);
  const range = `${number(start + 1)}–${number(start + rows.length)}`;
  const pager =
    (start > 0 || found.length > size) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      h("span", rows.length ? [range, total != null && ` of ${number(total)}`] : "Past the end"),
      start > 0 && step("Previous", Math.max(start - size, 0)),
      found.length > size && step("Next", start + size),
    );
  return { rows, pager, total, none: !rows.length && !start };
}
