// Small figures. Each also says in words what it shows.

import { h, svg } from "./dom.js";
import { count, moment, percent, words } from "./format.js";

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
  if (known.length < 2) return h("p.quiet", "A trend needs at least two calls with known results.");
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
