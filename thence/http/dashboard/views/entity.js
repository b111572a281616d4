import { get } from "../api.js";
import { h } from "../dom.js";
import { forgetEntityButton } from "../editing.js";
import { count, words } from "../format.js";
import { growing, wired } from "../graph.js";
import { conclusionList } from "../lists.js";
import { card, dotted, heading, link, memoryLink } from "../parts.js";
import tool from "./tool.js";

const CONCLUSIONS = 10;
const NEIGHBOURS_AT_FIRST = 8;

/** Answers and conclusions name tools as they name entities, so a link here may mean a tool. */
export default function entity({ id }, access) {
  return named(id, access).catch((error) => {
    if (error.status !== 404) throw error;
    return tool({ id }, access).catch(() => Promise.reject(error));
  });
}

async function named(id, access) {
  const [it, about] = await Promise.all([
    get(["entities", id]),
    get(["derived"], { entity: id, lessons: false, limit: CONCLUSIONS + 1 }),
  ]);
  const summary = dotted(
    it.type,
    it.aliases.length > 0 && `also ${it.aliases.join(", ")}`,
    link("search", { q: it.name }, count(it.memories, "memory", "memories")),
  );
  const unrelated = h(
    "p.quiet",
    "No memory states a relation of it. Its memories are linked above.",
  );
  const more = about.length > CONCLUSIONS && link("conclusions", { entity: id }, "See them all");
  return [
    heading(it.name, summary, ["entities", "Entities"]),
    !access.read_only && h("div.buttons", forgetEntityButton(it.name)),
    card("Neighbours", it.neighbours.length ? neighbourhood(it) : unrelated),
    about.length > 0 &&
      card("Conclusions about it", conclusionList(about.slice(0, CONCLUSIONS)), more),
  ];
}

/** Subject, entity, object: each relation reads from left to right. */
function neighbourhood({ name, type, neighbours }) {
  const centre = h("div.node.concluded", h("span.label", type), h("strong", name));
  const edges = [];
  const neighbour = ({ name, predicate, direction, memory_ids: [source] }) => {
    const [other, relation] = [
      link("entity", { id: name }, name),
      h("span.quiet", words(predicate)),
    ];
    const node = h(
      "div.node",
      h("span", direction === "in" ? [other, " ", relation] : [relation, " ", other]),
      h("span.label", memoryLink(source, "Source")),
    );
    edges.push(direction === "in" ? [node, centre] : [centre, node]);
    return h("li", node);
  };
  const side = (direction) => {
    const found = neighbours.filter((each) => each.direction === direction);
    return found.length > 0 && growing(found, neighbour, NEIGHBOURS_AT_FIRST);
  };
  return wired("hub", [side("in"), centre, side("out")], edges);
}
