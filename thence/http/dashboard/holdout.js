// Runs that got advice, against those that were chosen at random to get none.

import { h } from "./dom.js";
import { number } from "./format.js";
import { card, prose } from "./parts.js";
import { table } from "./tables.js";

const TITLE = "Does advice help?";
const NO_TRIAL =
  "To measure it, set `THENCE_HOLDOUT=0.1` for a guarded agent. " +
  "A tenth of its runs then get none, and the two groups are compared here.";

const figure = (value) => (value == null ? "–" : value.toFixed(2));
const range = (bounds) => (bounds ? bounds.map(figure).join(" to ") : "–");

export function holdout(trial) {
  if (!trial) return card(TITLE, h("p.quiet", prose(NO_TRIAL)));
  const { advised, held_out, difference, interval } = trial;
  const columns = {
    Runs: (group) => group.title,
    ">Number": (group) => number(group.runs),
    ">Failed calls": (group) => number(group.failed_calls),
    ">Per run": (group) => figure(group.failed_calls_per_run),
    ">95% interval": (group) => range(group.interval),
  };
  const groups = [
    { title: "With advice", ...advised },
    { title: "Held out, with none", ...held_out },
  ];
  return card(TITLE, h("p.said", verdict(difference, interval)), table(columns, groups));
}

function verdict(difference, interval) {
  if (!interval) return "Each group needs at least two runs before they can be compared.";
  const size = `${figure(Math.abs(difference))} ${difference > 0 ? "more" : "fewer"}`;
  const unsure = interval[0] <= 0 && 0 <= interval[1] ? " That may be chance." : "";
  return `With advice, a run has ${size} failed calls (a change of ${range(interval)}).${unsure}`;
}
