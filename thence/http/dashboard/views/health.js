import { get, post, remove } from "../api.js";
import { meter } from "../charts.js";
import { fill, h, update } from "../dom.js";
import { between, bytes, capital, cut, duration, moment, number } from "../format.js";
import { action, badge, card, disclosure, dotted, facts, flash, folded } from "../parts.js";
import { heading, notice, prose, tiles } from "../parts.js";
import { readStatus, watchStatus } from "../status.js";
import { page, table } from "../tables.js";

const STAGES = ["retrieve", "traverse", "filter", "score", "infer", "write_back"];
const ANSWERS = {
  stored: "Stored, still valid",
  reused: "Inference reused",
  inferred: "Inferred afresh",
};
const REASONERS = { evidence: "Evidence, which calls no model", openai: "Chat Completions" };
const RECENT_SECONDS = 3600;
const MOST_CHANGES = 20;

const clock = (time) => time.toLocaleTimeString("en", { hourCycle: "h23" });

/** It follows the stack while it is open. Each part is replaced only if it has changed. */
export default async function health(_, access) {
  const [about, alerts, log, numbers, staff, letters] = Array.from({ length: 6 }, () =>
    h("div.stack"),
  );
  const seen = [];
  let last;
  const show = async (status) => {
    const [before, now] = [last, clock(new Date())];
    last = status;
    seen.unshift(...changes(before ?? status, status).map((text) => `${now}: ${text}`));
    update(about, dotted(badge(status.state), `Checked at ${now}`));
    update(alerts, notices(status));
    update(log, seen.length > 0 && changeLog(seen));
    update(staff, status.spend && workers(status)); // without Redis there are no figures
    update(numbers, status.spend && figures(status, await get(["metrics"])));
    if (status.dead_letters === before?.dead_letters) return;
    const found = status.dead_letters > 0 && (await page(["dead-letters"]));
    fill(letters, found && [card("Dead letters", deadLetters(found.rows, access)), found.pager]);
  };
  await show(await readStatus());
  watchStatus(about, (status) => show(status).catch(() => {})); // the next status says why
  return [heading("Health", about), alerts, log, numbers, staff, letters];
}

function notices({ problems, warnings, processes = [] }) {
  const lately = (each) => each.replaced && between(each.started_at, Date.now()) < RECENT_SECONDS;
  const replaced = ({ role, started_at }) =>
    `The ${role} process ended, and was replaced at ${clock(new Date(started_at))}. See its log.`;
  return [
    problems.map((text) => notice("bad", prose(text))),
    [...warnings, ...processes.filter(lately).map(replaced)].map((text) =>
      notice("warn", prose(text)),
    ),
  ];
}

function changes(before, after) {
  const moved = ([queue, n]) => {
    const had = before.spend && after.spend ? before.workers[queue] : n;
    return had !== n && `Workers on ${queue} went from ${had} to ${n}.`;
  };
  const turned = before.state !== after.state && `The stack became ${after.state}.`;
  return [turned, ...Object.entries(after.workers ?? {}).map(moved)].filter(Boolean);
}

function changeLog(seen) {
  const lines = seen.slice(0, MOST_CHANGES).map((text) => h("li", text));
  return card("Since this page was opened", h("ul", lines));
}

function figures(status, totals) {
  return [
    tiles({
      Events: number(status.events),
      Memories: number(status.memories),
      Conclusions: number(status.conclusions),
      "Dead letters": number(status.dead_letters),
    }),
    status.room && room(status.room),
    h("div.columns", backlog(status), spend(status), stageTimes(totals), answers(totals)),
  ];
}

function room({
  used_bytes: used,
  max_bytes: most,
  bytes_per_day: rate,
  days_left: days,
  measured_seconds,
}) {
  const title = "Room in Redis, for all namespaces";
  if (!most) return card(title, h("p", `${bytes(used)} is in use, and Redis has no maxmemory.`));
  const lately = `the last ${duration(measured_seconds)}`;
  let outlook = `At the rate of ${lately}, the rest will last ${duration(days * 86400)}.`;
  if (days == null) outlook = `It has not grown in ${lately}.`;
  if (rate == null) outlook = "It is too soon to say how long the rest will last.";
  return card(title, meter(used / most, `${bytes(used)} of ${bytes(most)}`), h("p.quiet", outlook));
}

function backlog({ backlog: b }) {
  const waiting = (n, age) =>
    n ? [number(n), age > 0 && `, the oldest for ${duration(age)}`] : "None waiting";
  return card(
    "Backlog",
    facts({
      "Events to apply": waiting(b.events, b.oldest_event_seconds),
      "Batches to index": waiting(b.index_batches, b.oldest_index_seconds),
      Questions: waiting(b.jobs),
    }),
  );
}

function spend({ spend: s, reasoner }) {
  const used = (n, most) => meter(most ? n / most : 0, `${number(n)} of ${number(most)}`);
  return card(
    "Model spend today (UTC)",
    facts({
      Reasoner: REASONERS[reasoner] ?? capital(reasoner ?? "unknown"),
      Calls: used(s.calls, s.max_calls),
      Tokens: used(s.tokens, s.max_tokens),
    }),
  );
}

function stageTimes({ stage_runs: runs, stage_microseconds: micros = {} }) {
  if (!runs) return card("Mean time in each stage", h("p.quiet", "Nothing has been asked yet."));
  const mean = (stage) => (micros[stage] ?? 0) / (runs[stage] || 1) / 1e6;
  const slowest = Math.max(...STAGES.map(mean));
  const rows = STAGES.map((stage) => [
    capital(stage),
    meter(mean(stage) / slowest, duration(mean(stage))),
  ]);
  return card("Mean time in each stage", facts(Object.fromEntries(rows)));
}

function answers({ answers: by = {}, rejections = {}, failed_jobs: failed = {} }) {
  const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);
  const share = ([how, title]) => [
    title,
    meter((by[how] ?? 0) / (sum(by) || 1), number(by[how] ?? 0)),
  ];
  const rest = {
    "Proposals rejected": number(sum(rejections)),
    "Jobs failed": number(sum(failed)),
  };
  return card(
    "Answers",
    facts({ ...Object.fromEntries(Object.entries(ANSWERS).map(share)), ...rest }),
  );
}

const PROCESSES = {
  Process: (each) => each.role,
  ">Id": (each) => each.pid,
  ">Started": (each) => moment(each.started_at),
  ">Times replaced": (each) => each.replaced,
};

function workers({ workers: counts, reasoner, last_beat_seconds: beat, processes }) {
  const missing = (queue) => (queue === "model" && reasoner === "evidence" ? "idle" : "failed");
  const each = ([queue, n]) => badge(n ? "healthy" : missing(queue), `${capital(queue)}: ${n}`);
  const ticked =
    beat == null ? "Beat has never ticked." : `Beat last ticked ${duration(beat)} ago.`;
  return card(
    "Workers on each queue",
    h("div.chips", Object.entries(counts).map(each)),
    h("p.quiet", ticked),
    processes.length > 0 && table(PROCESSES, processes),
  );
}

async function retry({ id, kind, payload }) {
  await post(["dead-letters", id, "retry"]);
  if (kind === "job") return flash("good", "The question is being asked again.");
  await post(["sync"], undefined, { searchable: false, timeout: 10 });
  const again = (await get(["dead-letters"])).find((letter) => letter.payload === payload);
  if (again) flash("bad", `It failed again: ${cut(again.cause, 200)}`);
  else flash("good", "It was accepted this time.");
}

async function drop({ id }) {
  if (!confirm("Drop it for good?")) return;
  await remove(["dead-letters", id]);
  flash("good", "Dropped.");
}

function deadLetters(letters, access) {
  const columns = {
    Cause: (letter) => [
      h("div.title", cut(letter.cause, 400)),
      dotted(letter.kind, moment(letter.time)),
      disclosure("What was sent", () => folded(letter.payload, "pre")),
    ],
  };
  if (!access.read_only) {
    columns[">Actions"] = (letter) => [
      action("Retry", () => retry(letter)),
      " ",
      action("Drop", () => drop(letter)),
    ];
  }
  return table(columns, letters);
}
