// The frame: chooses the view from the address, and keeps the side bar up to date.

import { apiKey, call, Failure, get } from "./api.js";
import { fill, h } from "./dom.js";
import { badge, failure, heading, link } from "./parts.js";
import { current, go, refresh, setDefaultNamespace, to } from "./route.js";
import ask from "./views/ask.js";
import conclusions from "./views/conclusions.js";
import entities from "./views/entities.js";
import entity from "./views/entity.js";
import health from "./views/health.js";
import key from "./views/key.js";
import memory from "./views/memory.js";
import run from "./views/run.js";
import runs from "./views/runs.js";
import search from "./views/search.js";
import tool from "./views/tool.js";
import tools from "./views/tools.js";

const VIEWS = new Map(
  Object.entries({
    ask,
    search,
    conclusions,
    memory,
    tools,
    tool,
    runs,
    run,
    entities,
    entity,
    health,
  }),
);
const SECTIONS = ["Ask", "Search", "Conclusions", "Tools", "Runs", "Entities", "Health"];
const SECTION_OF = { memory: "conclusions", tool: "tools", run: "runs", entity: "entities" };
const NAMESPACES_AT_A_TIME = 1000;

const byId = (id) => document.getElementById(id);
const main = byId("main");
const section = (view) => (VIEWS.has(view) ? (SECTION_OF[view] ?? view) : "ask");
let latest = 0;

async function show() {
  const turn = ++latest;
  main.setAttribute("aria-busy", "true");
  const { content, access } = await load();
  if (turn !== latest) return; // the reader has moved on
  fill(main, content).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent.slice(0, 60)} · Thence`;
  showFrame(access, turn);
  scrollTo(0, 0);
  const wanted = main.querySelector("[data-focus]");
  wanted?.scrollIntoView({ block: "center" });
  const picking = document.activeElement === byId("namespace"); // arrow keys step through it
  if (!picking && (wanted || turn > 1)) (wanted ?? main).focus({ preventScroll: true });
}

async function load() {
  let access;
  try {
    access = await call("GET", "v1/access");
    setDefaultNamespace(access.default_namespace);
    const { view, params } = current();
    if (!VIEWS.has(view)) throw new Failure(404, "The dashboard has no such page.");
    return { content: await VIEWS.get(view)(params, access), access };
  } catch (error) {
    if (error.status === 401) return { content: key() };
    return { content: [heading("This page cannot be shown"), failure(error)], access };
  }
}

async function showFrame(access, turn) {
  const { view, namespace } = current();
  const item = (title) => {
    const here = title.toLowerCase() === section(view);
    return h("a", { href: to(title.toLowerCase()), "aria-current": here && "page" }, title);
  };
  fill(byId("nav"), SECTIONS.map(item));
  if (!access) {
    byId("namespace").hidden = true;
    return fill(byId("standing"));
  }
  const [names, status] = await Promise.all([
    namespaces().catch(() => []),
    get(["status"]).catch(() => null),
  ]);
  if (turn !== latest) return;
  const choices = [...new Set([namespace, ...(access.namespaces ?? []), ...names])].sort();
  const options = choices.map((value) =>
    h("option", { value, selected: value === namespace }, value),
  );
  fill(byId("namespace"), options).hidden = false;
  const leave = () => (apiKey.clear(), refresh());
  fill(
    byId("standing"),
    status && link("health", {}, badge(status.state)),
    access.read_only && badge("read-only"),
    access.key_id && h("button.plain", { onclick: leave }, "Forget key"),
  );
}

async function namespaces(offset = 0) {
  const limit = NAMESPACES_AT_A_TIME;
  const names = await call("GET", "v1/namespaces", { params: { limit, offset } });
  return names.length < limit ? names : [...names, ...(await namespaces(offset + limit))];
}

byId("skip").addEventListener("click", () => main.focus());
byId("namespace").addEventListener("change", ({ target }) =>
  go(to(section(current().view), { ns: target.value })),
);
addEventListener("popstate", show);
show();
