import { Failure, get } from "../api.js";
import { interval, meter, trend } from "../charts.js";
import { h } from "../dom.js";
import { count, duration, number, percent } from "../format.js";
import { card, heading, table, tiles } from "../parts.js";

const CALLS_PER_POINT = 5; // with fewer, a line only jumps between none and all
const MOST_POINTS = 24;

export default async function tool({ id }) {
  const [stats] = await get(["tools"], { tool: id });
  if (!stats) throw new Failure(404, "No calls of this tool are recorded.");
  const wanted = Math.floor(stats.total_calls / CALLS_PER_POINT);
  const points = await get(["tools", id, "trend"], {
    points: Math.min(Math.max(wanted, 2), MOST_POINTS),
  });
  const kinds = {
    Kind: (each) => each.kind,
    "Share of failures": (each) => meter(each.count / stats.failures, undefined, "bad"),
    ">Times": (each) => number(each.count),
  };
  const unknown = stats.unknown > 0 && `, ${number(stats.unknown)} with no known result`;
  return [
    heading(stats.tool, [count(stats.total_calls, "call"), unknown], ["tools", "Tools"]),
    tiles({
      Succeeded: number(stats.successes),
      Failed: number(stats.failures),
      "Last 20 calls": percent(stats.recent_success_rate),
      "Mean time": duration(stats.avg_time_cost),
    }),
    card("Success rate, with its 95% interval", interval(stats)),
    card("Success over time, in equal groups of calls", trend(points)),
    card(
      "Kinds of failure",
      stats.common_errors.length
        ? table(kinds, stats.common_errors)
        : h("p.quiet", "None is recorded."),
    ),
  ];
}
