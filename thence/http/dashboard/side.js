// The side bar: the sections, the namespaces, and a health badge that keeps itself up to date.

import { apiKey, namespaces } from "./api.js";
import { fill, h, update } from "./dom.js";
import { capital } from "./format.js";
import { badge, link } from "./parts.js";
import { current, refresh, to } from "./route.js";
import { checkStatus, watchStatus } from "./status.js";

const byId = (id) => document.getElementById(id);
const health = h("span");
let latest = 0;

export async function showSideBar(sections, here, access) {
  const turn = ++latest;
  const item = (name) =>
    h("a", { href: to(name), "aria-current": name === here && "page" }, capital(name));
  fill(byId("nav"), sections.map(item));
  const leave = () => (apiKey.clear(), refresh());
  fill(
    byId("standing"),
    access && health,
    access?.read_only && badge("read-only"),
    access?.key_id && h("button.plain", { onclick: leave }, "Forget key"),
  );
  byId("namespace").hidden ||= !access;
  if (!access) return;

  watchStatus(health, showHealth);
  checkStatus();
  const names = await namespaces().catch(() => []);
  if (turn !== latest) return;
  const { namespace } = current();
  const choices = [...new Set([namespace, ...(access.namespaces ?? []), ...names])].sort();
  const option = (value) => h("option", { value, selected: value === namespace }, value);
  fill(byId("namespace"), choices.map(option)).hidden = false;
}

function showHealth({ state }) {
  update(health, link("health", {}, badge(state)));
}
