// Runs that got advice, against those that were chosen at random to get none.

import { h } from "./dom.js";
import { count, MEASURES, number, rounded } from "./format.js";
import { badge, card, prose } from "./parts.js";
import { table } from "./tables.js";

const TITLE = "Does advice help?";
const NO_TRIAL =
  "To measure it, set `THENCE_HOLDOUT=0.1` for a guarded agent. " +
  "A tenth of its runs then get none, and the two groups are compared here.";

const signed = (value, written) => `${value < 0 ? "−" : "+"}${written(Math.abs(value))}`;

const COLUMNS = {
  Measure: (row) => row.title,
  ">With advice": (row) => row.written(row.advised),
  ">Held out": (row) => row.written(row.held_out),
  ">Difference, 95% interval": ({ interval, written }) =>
    interval?.map((end) => signed(end, written)).join(" to ") ?? "–",
  Verdict: ({ interval, difference, rising }) => {
    if (!interval) return badge("too few runs");
    if (interval[0] <= 0 && 0 <= interval[1]) return badge("may be chance");
    return badge(difference > 0 === Boolean(rising) ? "better" : "worse");
  },
};

export function holdout(trial) {
  if (!trial) return card(TITLE, h("p.quiet", prose(NO_TRIAL)));
  const { advised, held_out, difference, interval, success, calls, tokens } = trial;
  const failed = { advised: advised.failed_calls_per_run, held_out: held_out.failed_calls_per_run };
  const rows = [
    success && { ...MEASURES.success_rate, ...success, rising: true },
    { ...MEASURES.failed_calls_per_run, ...failed, difference, interval },
    calls && { title: "Calls per run", written: rounded(2), ...calls },
    tokens && { ...MEASURES.tokens_per_run, ...tokens },
  ];
  const groups = `${count(advised.runs, "run")} had it, and ${number(held_out.runs)} chosen at random had none.`;
  return card(
    TITLE,
    h("p.quiet", `Over the whole trial, ${groups}`),
    table(COLUMNS, rows.filter(Boolean)),
  );
}
