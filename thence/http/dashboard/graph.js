// Graphs. The nodes are ordinary links that CSS lays out, and the edges are drawn between them.

import { fill, h, svg } from "./dom.js";
import { cut, day, percent, words } from "./format.js";
import { badge } from "./parts.js";
import { to } from "./route.js";

const AT_FIRST = 6;
const AT_A_TIME = 25;
const NODE_CHARS = 220;

/** `edges` holds [from, to] pairs of elements in `content`, and may grow. */
export function wired(kind, content, edges) {
  const wires = svg("svg.wires", { "aria-hidden": "true" });
  const sheet = h(`div.sheet.${kind}`, wires, content);
  const draw = () => {
    const origin = sheet.getBoundingClientRect();
    const box = (node) => {
      const { x, y, width, height } = node.getBoundingClientRect();
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    };
    fill(
      wires,
      edges.map((ends) => svg("path", { d: wire(...ends.map(box)) })),
    );
  };
  new ResizeObserver(draw).observe(sheet);
  return h("div.graph", sheet);
}

/** A curve to a node that stands beside, or an elbow to one that a narrow screen puts below. */
function wire(from, to) {
  const middle = (box) => box.top + box.height / 2;
  if (to.left >= from.right) {
    const bend = (from.right + to.left) / 2;
    return `M${from.right},${middle(from)} C${bend},${middle(from)} ${bend},${middle(to)} ${to.left},${middle(to)}`;
  }
  const [outer, inner] = from.left <= to.left ? [from, to] : [to, from];
  return `M${outer.left + 10},${middle(outer)} V${middle(inner)} H${inner.left}`;
}

/** A list of the first few of `items`, with a button for more. */
export function growing(items, make, first = AT_FIRST) {
  const list = h("ul");
  let shown = 0;
  const more = h("button.plain", { onclick: () => show(AT_A_TIME)[0].querySelector("a")?.focus() });
  const last = h("li", more);
  function show(number) {
    const added = items.slice(shown, (shown += number)).map(make);
    list.append(...added, last);
    if (shown < items.length) fill(more, `Show more (${items.length - shown} left)`);
    else last.remove();
    return added;
  }
  show(first);
  return list;
}

/** A conclusion, what it rests on, and the runs that those came from. */
export function evidenceGraph(root) {
  const edges = [];
  function branch(item, parent) {
    const self = item.step ? stepNode(item.step) : node(item, !parent);
    if (parent) edges.push([parent, self]);
    const below = item.memory?.run_id ? [{ step: item.memory }] : (item.sources ?? []);
    return h("li", self, below.length > 0 && growing(below, (source) => branch(source, self)));
  }
  return wired("tree", h("ul", branch(root)), edges);
}

function node({ id, content, status, conclusion, memory }, isRoot) {
  const state = status !== "active" && badge(status);
  if (!conclusion && !memory) return h("div.node.gone", h("span.label", "Source", state), id);
  const label = conclusion
    ? `Conclusion · ${percent(conclusion.confidence_score)}`
    : `${words(memory.kind)} · ${day(memory.time)}`;
  return h(
    `${isRoot ? "div" : "a"}.node.${conclusion ? "concluded" : "source"}`,
    { href: !isRoot && to("memory", { id }) },
    h("span.label", label, state),
    h("span", { dir: "auto" }, cut(content, NODE_CHARS) || id),
    memory?.task && h("span.task", { dir: "auto" }, cut(memory.task, NODE_CHARS)),
  );
}

function stepNode({ run_id, event_id }) {
  const href = to("run", { id: run_id, event: event_id });
  return h("a.node.step", { href }, h("span.label", "In the run"), cut(run_id, 40));
}
