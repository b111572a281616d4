// Small figures. Each also says in words what it shows.

import { h, svg } from "./dom.js";
import { count, MEASURES, moment, percent, words } from "./format.js";

const width = (share) => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(1)}%`;

export function meter(share, label = percent(share), tone = "accent") {
  const bar = h("span.track", h(`span.fill.${tone}`, { style: { width: width(share) } }));
  return h("span.meter", bar, h("span.reading", label));
}

/** A success rate as a dot, on the band of its 95% interval. */
export function interval({ success_rate: rate, success_interval: [low, high] }) {
  if (rate == null) return h("span.quiet", "No known results");
  const band = h("span.band", { style: { left: width(low), width: width(high - low) } });
  const range = h("span.quiet", ` (${Math.round(low * 100)}–${Math.round(high * 100)})`);
  const track = h("span.track", band, h("span.point", { style: { left: width(rate) } }));
  return h("span.meter.interval", track, h("span.reading", percent(rate), range));
}

/** What a score is the sum of. `best` is the sum that fills the bar. */
export function scoreParts(parts, best) {
  const all = Object.entries(parts);
  const mark = (kind, name, style) => h(`span.${kind}`, { "data-part": name, style });
  const gains = all.filter(([, value]) => value > 0);
  return h(
    "div.parts",
    h(
      "div.bar",
      gains.map(([name, value]) => mark("slice", name, { width: width(value / best) })),
    ),
    h(
      "ul",
      all.map(([name, v]) => h("li", mark("swatch", name), `${words(name)} ${v.toFixed(2)}`)),
    ),
  );
}

/** The success rate of each group of calls, earliest first. */
export function trend(points) {
  const calls = (point) => point.successes + point.failures;
  const known = points.filter(calls);
  if (known.length < 2)
    return h("p.quiet", "A trend needs two calls with a known result and a time of their own.");
  const rate = (point) => point.successes / calls(point);
  const at = known.map((point, n) => [(100 * n) / (known.length - 1), 100 - 100 * rate(point)]);
  const said = (p) => `${moment(p.start)}: ${p.successes} of ${count(calls(p), "call")} succeeded`;
  const rule = (y) => [
    svg("line.rule", { x1: 0, x2: "100%", y1: `${y}%`, y2: `${y}%` }),
    svg("text", { x: -12, y: `${y}%` }, `${100 - y}%`),
  ];
  const stretched = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  const dot = (point, n) =>
    svg("circle", { cx: `${at[n][0]}%`, cy: `${at[n][1]}%`, r: 4 }, svg("title", said(point)));
  return h(
    "figure.trend",
    svg(
      "svg",
      {
        role: "img",
        "aria-label": `Success rate over time: ${known.map(rate).map(percent).join(", ")}`,
      },
      [0, 50, 100].map(rule),
      svg(
        "svg",
        stretched,
        svg("polygon", { points: `0,100 ${at.join(" ")} 100,100` }),
        svg("polyline", { points: at.join(" ") }),
      ),
      known.map(dot),
    ),
    h("figcaption", h("span", moment(known[0].start)), h("span", moment(known.at(-1).end))),
  );
}

/** One measure in each step of two periods, from zero. The earlier period is grey. */
export function periodBars(steps, name) {
  const { title, written } = MEASURES[name];
  const values = steps.map((step) => step[name]);
  const top = name === "success_rate" ? 1 : Math.max(...values) || 1;
  const bar = (step, n) =>
    h(n < steps.length / 2 ? "span.before" : "span", {
      title: `From ${moment(step.start)}: ${written(step[name])}, in ${count(step.runs, "run")}`,
      style: step[name] == null ? null : { height: width(step[name] / top) },
    });
  const label = `${title} over both periods: ${values.map(written).join(", ")}`;
  const marks = [steps[0].start, steps[steps.length / 2].start, steps.at(-1).end];
  const short = (time) =>
    new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
  return h(
    "figure.periods",
    h("div.top", written(top)),
    h("div.bars", { role: "img", "aria-label": label }, steps.map(bar)),
    h(
      "figcaption",
      marks.map((time) => h("span", short(time))),
    ),
  );
}
