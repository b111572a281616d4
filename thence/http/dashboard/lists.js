// Lists that several views show.

import { meter, scoreParts } from "./charts.js";
import { h } from "./dom.js";
import { count, cut, day, words } from "./format.js";
import { badge, dotted, memoryLink, whose } from "./parts.js";

const SHOWN_CHARS = 320;

const titled = (id, text) =>
  h("div.title", { dir: "auto" }, memoryLink(id, cut(text, SHOWN_CHARS) || id));

export function hitList(hits) {
  const gain = (hit) => Object.values(hit.score_parts).reduce((sum, v) => sum + Math.max(v, 0), 0);
  const best = Math.max(...hits.map(gain));
  const item = (hit) =>
    h(
      "li",
      h(
        "div",
        titled(hit.id, hit.speaker ? `${hit.speaker}: ${hit.content}` : hit.content),
        dotted(
          whose(hit),
          words(hit.kind),
          day(hit.time),
          hit.actor,
          hit.run_id && `run ${cut(hit.run_id, 24)}`,
        ),
      ),
      h(
        "div.score",
        h("strong", { title: "Score" }, hit.score.toFixed(2)),
        scoreParts(hit.score_parts, best),
      ),
    );
  return h("ol.items.hits", hits.map(item));
}

export const confidence = ({ confidence_score, status }) =>
  meter(confidence_score, undefined, status === "active" ? "accent" : "plain");

export function conclusionList(conclusions) {
  const item = (each) =>
    h(
      "li",
      h(
        "div",
        titled(each.id, each.content),
        dotted(
          badge(each.status),
          each.status_reason,
          each.inference_type,
          memoryLink(each.id, count(each.source_memory_ids.length, "source")),
          day(each.created_at),
        ),
      ),
      h("div.confidence", h("span.quiet", "Confidence"), confidence(each)),
    );
  return h("ol.items.conclusions", conclusions.map(item));
}
