/** A run so far, as the server is shown it with each question. */

import type { ThenceEvent } from "./types.js";

/** Reading this much takes the server a small part of the time that a check may take. */
const SHOWN_CHARS = 1_000_000;

export class History {
  readonly events: ThenceEvent[] = [];
  #chars = 0;
  #thinned = 0;

  /** In a long run, the oldest calls lose their results. That they were made is never lost. */
  add(event: ThenceEvent): void {
    this.events.push(event);
    this.#chars += size(event);
    for (; this.#chars > SHOWN_CHARS && this.#thinned < this.events.length; this.#thinned++) {
      const old = this.events[this.#thinned];
      if (old?.type !== "action") continue;
      const thin = { ...old, tool_calls: (old.tool_calls ?? []).map(withoutResult) };
      this.events[this.#thinned] = thin;
      this.#chars += size(thin) - size(old);
    }
  }
}

/** How a result begins is what tells whether it reports a failure. */
const KEPT_CHARS = 300;

function withoutResult<Call extends { output?: unknown }>(call: Call): Call {
  const text = typeof call.output === "string" ? call.output : (JSON.stringify(call.output) ?? "");
  return text.length > KEPT_CHARS ? { ...call, output: text.slice(0, KEPT_CHARS) } : call;
}

function size(event: ThenceEvent): number {
  return JSON.stringify(event).length;
}
