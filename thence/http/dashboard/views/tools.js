import { interval } from "../charts.js";
import { h } from "../dom.js";
import { cut, duration, number, percent } from "../format.js";
import { card, empty, heading, link, page, table } from "../parts.js";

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

export default async function tools() {
  const { rows, pager, none } = await page(["tools"]);
  return [
    heading("Tools", "How each tool has done, the most called first."),
    none
      ? empty(
          "No tool calls yet",
          "Publish an agent's log with `thence publish FILE`, or send traces to `/v1/traces`.",
        )
      : card(null, table(COLUMNS, rows)),
    pager,
  ];
}
