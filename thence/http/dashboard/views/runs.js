import { h } from "../dom.js";
import { cut, moment, number } from "../format.js";
import { badge, card, dotted, empty, heading, link, page, table } from "../parts.js";

const COLUMNS = {
  Run: (run) => [
    h(
      "div.title",
      { dir: "auto" },
      link("run", { id: run.run_id }, cut(run.task ?? run.run_id, 140)),
    ),
    dotted(moment(run.started_at), cut(run.actors.join(", "), 60), run.task && cut(run.run_id, 40)),
  ],
  Outcome: (run) => (run.success == null ? "–" : badge(run.success ? "succeeded" : "failed")),
  ">Events": (run) => number(run.events),
  ">Calls": (run) => number(run.calls),
  ">Failures": (run) => number(run.failures),
};

export default async function runs() {
  const { rows, pager, none } = await page(["runs"]);
  return [
    heading("Runs", "What agents did, and what was said. The latest first."),
    none
      ? empty(
          "No runs yet",
          "Record one with `client.run(task)`, or publish a log with `thence publish FILE`.",
        )
      : card(null, table(COLUMNS, rows)),
    pager,
  ];
}
