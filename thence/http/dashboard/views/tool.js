import { lessonList } from "../advice.js";
import { everything, Failure, get, mayRule } from "../api.js";
import { interval, meter, trend } from "../charts.js";
import { h } from "../dom.js";
import { count, cut, duration, number, percent } from "../format.js";
import { card, dotted, heading, link, tiles } from "../parts.js";
import { table } from "../tables.js";

const CALLS_PER_POINT = 5; // with fewer, a line only jumps between none and all
const MOST_POINTS = 24;

export default async function tool({ id }, access) {
  const [stats] = await get(["tools"], { tool: id });
  if (!stats) throw new Failure(404, "No calls of this tool are recorded.");
  const wanted = Math.floor(stats.total_calls / CALLS_PER_POINT);
  const withExample = async (each) => {
    const [example] = await get(["tools", id, "failures"], { kind: each.kind, limit: 1 });
    return { ...each, example };
  };
  const [points, lessons, ...errors] = await Promise.all([
    get(["tools", id, "trend"], { points: Math.min(Math.max(wanted, 2), MOST_POINTS) }),
    everything(["lessons"]),
    ...stats.common_errors.map(withExample),
  ]);
  const own = lessons.filter((each) => each.tool === id && each.kind !== "failure");
  const kinds = {
    Kind: ({ kind, example }) => [
      h("div.title", link("failures", { id, kind }, kind)),
      example && dotted(`Latest: ${cut(example.content, 240)}`),
    ],
    "Share of failures": (each) => meter(each.count / stats.failures, undefined, "bad"),
    ">Times": (each) => number(each.count),
  };
  const rarer = errors.reduce((left, each) => left - each.count, stats.failures);
  const unknown = stats.unknown > 0 && `, ${number(stats.unknown)} with no known result`;
  const about = dotted(
    [count(stats.total_calls, "call"), unknown],
    link("runs", { tool: id }, "Its runs"),
    stats.failures && link("failures", { id }, "Its failed calls"),
    mayRule(access) && link("rule", { tool: id }, "Write a rule"),
  );
  return [
    heading(stats.tool, about, ["tools", "Tools"]),
    tiles({
      Succeeded: number(stats.successes),
      Failed: number(stats.failures),
      "Last 20 calls": percent(points.length > 1 ? stats.recent_success_rate : null),
      "Mean time": duration(stats.avg_time_cost),
    }),
    own.length > 0 && card("Lessons", lessonList(own, access)),
    card(
      "Kinds of failure",
      errors.length ? table(kinds, errors) : h("p.quiet", "None is recorded."),
      rarer > 0 &&
        h(
          "p.quiet",
          `These are the ${errors.length} commonest. Other kinds account for ${number(rarer)} more of `,
          link("failures", { id }, "its failed calls"),
          ".",
        ),
    ),
    card("Success rate, with its 95% interval", interval(stats)),
    card("Success over time, in equal groups of calls", trend(points)),
  ];
}
