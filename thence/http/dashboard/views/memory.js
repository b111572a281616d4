// One conclusion with the graph of its evidence, or one source event.

import { get } from "../api.js";
import { h } from "../dom.js";
import { asText, capital, count, moment, percent, words } from "../format.js";
import { evidenceGraph } from "../graph.js";
import { conclusionList, confidence } from "../lists.js";
import { badge, card, dotted, facts, folded, heading, link } from "../parts.js";
import { memoryLink, notice, toneOf } from "../parts.js";
import { to } from "../route.js";

const DEPENDANTS = 10;

export default async function memory({ id }) {
  const [found, resting] = await Promise.all([
    get(["explain", id]),
    get(["derived"], { source: id, status: "all", limit: DEPENDANTS + 1 }),
  ]);
  const more = resting.length > DEPENDANTS && link("conclusions", { source: id }, "See them all");
  return [
    found.conclusion ? conclusion(found) : source(found),
    resting.length > 0 &&
      card("Conclusions that rest on it", conclusionList(resting.slice(0, DEPENDANTS)), more),
  ];
}

function chips(names) {
  const chip = (id) => h("a.chip", { href: to("entity", { id }) }, id);
  return names.length > 0 && h("div.chips", [...new Set(names)].map(chip));
}

function conclusion(found) {
  const { conclusion: it, status, reason } = found;
  return [
    heading("Conclusion", dotted(badge(status), it.inference_type, h("code", it.id)), [
      "conclusions",
      "Conclusions",
    ]),
    status !== "active" &&
      notice(toneOf(status), h("strong", `Withdrawn (${status})`), reason ? `: ${reason}.` : "."),
    card(
      null,
      h("p.said", { dir: "auto" }, it.content || "Its words were removed with what it rested on."),
      facts({
        Confidence: confidence(it),
        About: chips(it.source_entities),
        Concluded: [
          moment(it.created_at),
          it.consistency_checks > 1 && `, from ${it.consistency_checks} samples`,
        ],
        "Last verified": it.last_verified_at && moment(it.last_verified_at),
        Expires: status === "active" && it.expires_at && moment(it.expires_at),
      }),
    ),
    card(`Rests on ${count(found.sources.length, "source")}`, evidenceGraph(found)),
  ];
}

function source({ memory: it, status }) {
  const relation = (r) =>
    h(
      "div",
      `${r.subject} → ${words(r.predicate)} → ${r.object} `,
      r.replaced_at && badge("replaced"),
    );
  const inRun = it.run_id && to("run", { id: it.run_id, event: it.event_id });
  return [
    heading("Source event", dotted(badge(status), capital(it.kind), moment(it.time))),
    status === "replaced" &&
      notice(
        "warn",
        `Replaced on ${moment(it.replaced_at)}`,
        it.replaced_by && [" by ", memoryLink(it.replaced_by)],
        ".",
      ),
    card(
      null,
      folded(it.content, "p.said"),
      facts({
        Event: h("code", it.event_id),
        Run: inRun && h("a", { href: inRun }, it.run_id),
        Task: it.task && folded(it.task),
        Tool: it.tool && [link("tool", { id: it.tool }, it.tool), " ", badge(it.call_status)],
        By: it.speaker ?? it.actor ?? it.role,
        "Memory type": it.memory_type,
        Confidence: it.confidence < 1 && percent(it.confidence),
        Names: chips([...it.entities, ...it.mentions].map((each) => each.name)),
        States: it.relations.map(relation),
        Supersedes: it.supersedes.map((id) => h("div", memoryLink(id))),
        Expires: it.expires_at && moment(it.expires_at),
        Metadata: Object.keys(it.metadata).length > 0 && folded(asText(it.metadata, 2), "pre"),
      }),
    ),
  ];
}
