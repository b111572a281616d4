// Chooses the view from the address, and shows it.

import { call, Failure } from "./api.js";
import { fill } from "./dom.js";
import { failure, heading, settled } from "./parts.js";
import { arrive, leave } from "./places.js";
import { current, go, setDefaultNamespace, to } from "./route.js";
import { showSideBar } from "./side.js";
import ask from "./views/ask.js";
import conclusions from "./views/conclusions.js";
import entities from "./views/entities.js";
import entity from "./views/entity.js";
import examples from "./views/examples.js";
import failures from "./views/failures.js";
import health from "./views/health.js";
import key from "./views/key.js";
import lesson from "./views/lesson.js";
import lessons from "./views/lessons.js";
import memories from "./views/memories.js";
import memory from "./views/memory.js";
import overview from "./views/overview.js";
import preview from "./views/preview.js";
import review from "./views/review.js";
import rule from "./views/rule.js";
import rules from "./views/rules.js";
import run from "./views/run.js";
import runs from "./views/runs.js";
import search from "./views/search.js";
import tool from "./views/tool.js";
import tools from "./views/tools.js";

/** Each section of the side bar, with its views. The first is the one that it opens. */
const SECTIONS = [
  { overview },
  { lessons, lesson },
  { review },
  { rules, rule },
  { examples },
  { preview },
  { runs, run },
  { tools, tool, failures },
  { memories, memory },
  { ask },
  { search },
  { conclusions },
  { entities, entity },
  { health },
];
const NAMES = SECTIONS.map((views) => Object.keys(views)[0]);
const OPERATORS_ONLY = ["review", "rules"];
const VIEWS = new Map(SECTIONS.flatMap(Object.entries));

const byId = (id) => document.getElementById(id);
const main = byId("main");
const section = () => NAMES[SECTIONS.findIndex((s) => Object.hasOwn(s, current().view))];
let latest = 0;

async function show() {
  const turn = ++latest;
  leave();
  main.setAttribute("aria-busy", "true");
  const { content, access } = await load();
  if (turn !== latest) return; // the reader has moved on
  const focused = main.contains(document.activeElement) && document.activeElement.id;
  fill(main, content).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent.slice(0, 60)} · Thence`;
  const open = NAMES.filter((name) => !(access?.user_id && OPERATORS_ONLY.includes(name)));
  showSideBar(open, section(), access);

  const position = arrive();
  const wanted = main.querySelector("[data-focus]");
  scrollTo(0, position ?? 0);
  if (position === undefined) wanted?.scrollIntoView({ block: "center" });
  const picking = document.activeElement === byId("namespace"); // arrow keys step through it
  const target = (focused && byId(focused)) || wanted || (turn > 1 && main);
  if (target && !picking) target.focus({ preventScroll: true });
  if (position > scrollY) settled().then(() => turn === latest && scrollTo(0, position));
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

byId("skip").addEventListener("click", () => main.focus());
byId("namespace").addEventListener("change", ({ target }) =>
  go(to(section() ?? NAMES[0], { ns: target.value })),
);
addEventListener("popstate", show);
show();
