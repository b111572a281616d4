// One conclusion with the graph of its evidence, or one source event.

import { get } from "../api.js";
import { h } from "../dom.js";
import { memoryButtons } from "../editing.js";
import { asText, capital, count, moment, percent, words } from "../format.js";
import { evidenceGraph } from "../graph.js";
import { conclusionList, confidence } from "../lists.js";
import { badge, card, disclosure, dotted, facts, folded, heading, link } from "../parts.js";
import { memoryLink, notice, toneOf } from "../parts.js";
import { go, to } from "../route.js";

const DEPENDANTS = 10;

export default async function memory({ id }, access) {
  const [found, resting] = await Promise.all([
    get(["explain", id]),
    get(["derived"], { source: id, status: "all", limit: DEPENDANTS + 1 }),
  ]);
  const more = resting.length > DEPENDANTS && link("conclusions", { source: id }, "See them all");
  return [
    found.conclusion ? conclusion(found) : source(found, access),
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
        Confidence: [confidence(it), disclosure("How it is worked out", () => worked(found))],
        About: chips(it.source_entities),
        Concluded: [
          moment(it.created_at),
          it.consistency_checks > 1 && `, from ${it.consistency_checks} samples`,
        ],
        "Last verified": it.last_verified_at && moment(it.last_verified_at),
        Expires: status === "active" && it.expires_at && moment(it.expires_at),
      }),
    ),
    card(
      `Rests on ${count(found.sources.length, "source")}`,
      status === "active" && h("p.quiet", AT_THE_SOURCE),
      evidenceGraph(found),
    ),
  ];
}

const AT_THE_SOURCE =
  "If this is wrong, open the source at fault, and correct or forget that. " +
  "While its sources stand, the same question gets the same answer.";

/** The formula of docs/checks.md, with this conclusion's own figures. */
function worked({ conclusion: { consistency_checks: samples } }) {
  const unanimous = percent((samples + 0.5) / (samples + 1));
  const lines = [
    "Independent sources set a ceiling: 80% for one, 96% for two and 99% for more. " +
      "The events of one run are one source.",
    samples > 1
      ? `It was inferred ${samples} times, which leaves ${unanimous} of that if all agree.`
      : "It was computed once, with no vote.",
    "It is lowered where the evidence fits the claim only in part.",
    "It ranks conclusions by their support, and is not the chance of being right.",
  ];
  return h(
    "ul.lines",
    lines.map((line) => h("li", line)),
  );
}

function source({ memory: it, status }, access) {
  const relation = (r) =>
    h(
      "div",
      `${r.subject} → ${words(r.predicate)} → ${r.object} `,
      r.replaced_at && badge("replaced"),
    );
  const inRun = it.run_id && to("run", { id: it.run_id, event: it.event_id });
  return [
    heading(
      "Source event",
      dotted(badge(it.corrected ? "corrected" : status), capital(it.kind), moment(it.time)),
      ["memories", "Memories"],
    ),
    status === "replaced" &&
      notice(
        "warn",
        it.corrected
          ? "These words were wrong, and were corrected"
          : `Replaced on ${moment(it.replaced_at)}`,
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
        Given: it.arguments != null && folded(asText(it.arguments, 2), "pre"),
        User: it.user_id && link("memories", { user: it.user_id }, it.user_id),
        By: it.speaker ?? it.actor ?? it.role,
        "Memory type": it.memory_type,
        Confidence: it.confidence < 1 && percent(it.confidence),
        Names: chips([...it.entities, ...it.mentions].map((each) => each.name)),
        States: it.relations.map(relation),
        Supersedes: it.supersedes.map((id) => h("div", memoryLink(id))),
        Expires: it.expires_at && moment(it.expires_at),
        Metadata: Object.keys(it.metadata).length > 0 && folded(asText(it.metadata, 2), "pre"),
      }),
      memoryButtons(it, access, () => go(to("memories"))),
    ),
  ];
}
