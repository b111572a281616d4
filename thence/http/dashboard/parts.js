// The pieces that views are made of.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { cut, number, words } from "./format.js";
import { current, refresh, to, varied } from "./route.js";

const PAGE = 25;
const FOLDED_CHARS = 600;
const TONES = {
  good: ["active", "healthy", "success", "succeeded"],
  warn: ["stale", "degraded", "replaced", "contested"],
  bad: ["retracted", "forgotten", "unhealthy", "error", "failed"],
};

export const toneOf = (state) =>
  Object.keys(TONES).find((t) => TONES[t].includes(state)) ?? "plain";
export const badge = (state, label = words(state)) => h(`span.badge.${toneOf(state)}`, label);
export const link = (view, params, ...text) => h("a", { href: to(view, params) }, text);
export const memoryLink = (id, text = id) => link("memory", { id }, text);
export const dotted = (...items) =>
  h(
    "div.meta",
    items.filter(Boolean).map((i) => h("span", i)),
  );

export function heading(title, about, back) {
  const trail = back && h("a.back", { href: to(back[0]) }, `← ${back[1]}`);
  return h("header.heading", trail, h("h1", title), about && h("div.about", about));
}

export const card = (title, ...body) => h("section.card", title && h("h2", title), body);

/** Prose of our own or the server's, in which `this` is a command. */
export const prose = (text) => text.split("`").map((part, n) => (n % 2 ? h("code", part) : part));

export const empty = (title, advice) =>
  h("section.card.empty", h("h2", title), h("p", prose(advice)));
export const notice = (tone, ...body) => h(`div.notice.${tone}`, body);

export function failure(error) {
  const titles = {
    403: "Not allowed",
    404: "Not found",
    413: "Too large",
    422: "That is not valid",
  };
  return h(
    "section.card.empty",
    { role: "alert" },
    h("h2", titles[error.status] ?? "Thence could not answer"),
    h("p", prose(error.message)),
    error.status === 404 && h("p", "It may have been forgotten, or be in another namespace."),
    !titles[error.status] && h("button", { onclick: refresh }, "Try again"),
  );
}

/** A place that says it is waiting, and then holds the result or the failure. */
export function later(waiting, promise) {
  const place = h(
    "div.stack",
    { "aria-live": "polite", "aria-busy": "true" },
    h("p.waiting", waiting),
  );
  promise.catch(failure).then((content) => fill(place, content).removeAttribute("aria-busy"));
  return place;
}

/** `columns` maps each title to a function of the row. A title that starts with ">" is a number. */
export function table(columns, rows) {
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
  const head = h(
    "tr",
    each.map(({ title, kind }) => h(`th${kind}`, { scope: "col" }, title)),
  );
  return h("table", h("thead", head), h("tbody", rows.map(row)));
}

/** The page of a listing that the address names, and the links to its neighbours. */
export async function page(segments, params = {}, size = PAGE) {
  const offset = Math.max(parseInt(current().params.offset) || 0, 0);
  const found = await get(segments, { ...params, offset, limit: size + 1 });
  const rows = found.slice(0, size);
  const step = (label, to) =>
    h("a.button", { href: varied({ offset: to || null, event: null }) }, label);
  const pager =
    (offset > 0 || found.length > size) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      h(
        "span",
        rows.length ? `${number(offset + 1)}–${number(offset + rows.length)}` : "Past the end",
      ),
      offset > 0 && step("Previous", Math.max(offset - size, 0)),
      found.length > size && step("Next", offset + size),
    );
  return { rows, pager, none: !rows.length && !offset };
}

export const tiles = (figures) =>
  h(
    "dl.tiles",
    Object.entries(figures).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

/** Named values. Those that are empty are left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value && value.length !== 0);
  return h(
    "dl.facts",
    given.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

/** Stored text as it was written. A long one starts folded. */
export function folded(text, kind = "div.text") {
  const shown = h(kind, { dir: "auto" }, cut(text, FOLDED_CHARS));
  const unfold = ({ target }) => {
    fill(shown, text).tabIndex = -1;
    shown.focus({ preventScroll: true });
    target.remove();
  };
  return [shown, text.length > FOLDED_CHARS && h("button.plain", { onclick: unfold }, "Show all")];
}

/** A box whose contents are made only when it is opened. */
export function disclosure(title, make) {
  const body = h("div");
  const ontoggle = () => body.hasChildNodes() || fill(body, make());
  return h("details", { ontoggle }, h("summary", title), body);
}

export function queryForm({ label, placeholder, action, value }, submit, ...more) {
  const input = h("input", { name: "q", "aria-label": label, placeholder, value, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  const row = h("div.row", input, h("button.primary", action));
  return h("form.query", { onsubmit, autocomplete: "off" }, row, more);
}
