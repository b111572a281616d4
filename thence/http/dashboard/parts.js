// The pieces that views are made of.

import { fill, h } from "./dom.js";
import { cut, words } from "./format.js";
import { backTo } from "./places.js";
import { current, refresh, to, varied } from "./route.js";

const FLASH_MS = 8000;
const FOLDED_CHARS = 600;
const TONES = {
  good: ["active", "healthy", "success", "succeeded", "better", "approved"],
  warn: [
    "stale",
    "degraded",
    "replaced",
    "contested",
    "stopped",
    "muted",
    "corrected",
    "pending",
    "stop",
  ],
  bad: [
    "retracted",
    "forgotten",
    "unhealthy",
    "unreachable",
    "error",
    "failed",
    "worse",
    "rejected",
    "block",
  ],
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

/** Who may be told a memory. */
export function whose({ user_id, shared, run_id }) {
  if (user_id) return link("memories", { user: user_id }, `user ${user_id}`);
  return shared && !run_id ? badge("shared") : "no user";
}

export function heading(title, about, back) {
  const trail = back && h("a.back", backTo(back[0]), `← ${back[1]}`);
  return h("header.heading", trail, h("h1", title), about && h("div.about", about));
}

export const card = (title, ...body) => h("section.card", title && h("h2", title), body);

/** `choices` maps each value of the parameter `name` to its label. The first is the usual. */
export function tabs(label, name, choices) {
  const chosen = current().params[name] ?? Object.keys(choices)[0];
  const tab = ([value, text]) =>
    h(
      "a",
      { href: varied({ [name]: value, offset: null }), "aria-current": value === chosen && "true" },
      text,
    );
  return h("nav.tabs", { "aria-label": label }, Object.entries(choices).map(tab));
}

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
  const show = (content) => fill(place, content).removeAttribute("aria-busy");
  filling = promise.catch(failure).then(show);
  return place;
}

let filling = Promise.resolve();

/** Resolves when the latest such place has been filled. */
export const settled = () => filling;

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

/** A word on what an action did. It outlasts the refresh that follows. */
export function flash(tone, text) {
  const said = notice(tone, text);
  fill(document.getElementById("flash"), said);
  setTimeout(() => said.remove(), FLASH_MS);
}

/** A button that makes a request, says what came of it, and shows the page afresh. */
export function action(label, request, properties = {}) {
  const onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true"; // `disabled` would drop the focus
    await request().catch((error) => flash("bad", error.message));
    refresh();
  };
  const button = h("button", { onclick, ...properties }, label);
  return button;
}

/** The clipboard is only to be had on loopback and over HTTPS. */
export function copyButton(text) {
  const onclick = () =>
    navigator.clipboard.writeText(text).then(
      () => flash("good", "Copied."),
      (error) => flash("bad", error.message),
    );
  return navigator.clipboard && h("button.plain", { onclick }, "Copy");
}
