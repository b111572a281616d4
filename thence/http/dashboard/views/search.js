import { post } from "../api.js";
import { hitList } from "../lists.js";
import { card, empty, heading, later, queryForm } from "../parts.js";
import { go, to } from "../route.js";

const HITS = 25;

export default function search({ q }) {
  const field = {
    label: "Search for",
    placeholder: "Words or a sentence",
    action: "Search",
    value: q,
  };
  return [
    heading("Search", "Memories as they were stored, best match first."),
    queryForm(field, (given) => go(to("search", given))),
    q && later("Searching…", results(q)),
  ];
}

async function results(text) {
  const hits = await post(["search"], { text, limit: HITS });
  if (!hits.length) return empty("Nothing matches", "Try other words, or pick another namespace.");
  return card(null, hitList(hits));
}
