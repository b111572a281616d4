import { get, MOST_ROWS } from "../api.js";
import { interval } from "../charts.js";
import { h } from "../dom.js";
import { cut, duration, number, percent } from "../format.js";
import { card, heading, link } from "../parts.js";
import { pageOf, sorted, table } from "../tables.js";
import { nothingYet } from "../welcome.js";

const COLUMNS = {
  Tool: ({ tool, common_errors: [commonest] }) => [
    h("div.title", link("tool", { id: tool }, tool)),
    commonest && h("div.meta", `${commonest.count} × ${cut(commonest.kind, 80)}`),
  ],
  "Success, with 95% interval": interval,
  ">Last 20": (row) => percent(row.recent_success_rate),
  ">Calls": (row) => number(row.total_calls),
  ">Failures": (row) => number(row.failures),
  ">Mean time": (row) => duration(row.avg_time_cost),
};
const SORTS = {
  Calls: "calls",
  Tool: "name",
  "Success, with 95% interval": "success",
  "Last 20": "recent",
  Failures: "failures",
  "Mean time": "time",
};
const KEYS = {
  calls: (row) => row.total_calls,
  name: (row) => row.tool,
  success: (row) => row.success_rate,
  recent: (row) => row.recent_success_rate,
  failures: (row) => row.failures,
  time: (row) => row.avg_time_cost,
};

export default async function tools() {
  const all = await get(["tools"], { limit: MOST_ROWS });
  const { rows, pager, none } = pageOf(sorted(all, KEYS));
  const advice = "Send traces to `/v1/traces`, or publish an agent's logs:";
  const which =
    all.length < MOST_ROWS ? "each tool has" : `the ${number(MOST_ROWS)} most called have`;
  return [
    heading("Tools", `How ${which} done.`),
    none ? await nothingYet("No tool calls yet", advice) : card(null, table(COLUMNS, rows, SORTS)),
    pager,
  ];
}
