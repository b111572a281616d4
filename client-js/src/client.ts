/** `Client`: one namespace of a Thence server, over HTTP. */

import { Adviser, type AdviserOptions } from "./adviser.js";
import { Courier } from "./courier.js";
import { Run, type RunOptions } from "./run.js";
import type {
  Advice,
  Body,
  Query,
  Removal,
  Reply,
  RunSummary,
  StoredEvent,
  ThenceEvent,
  ToolCall,
  UserSummary,
} from "./types.js";
import { type Address, type Sending, segment, send, ThenceError } from "./wire.js";

export interface ClientOptions extends AdviserOptions {
  /** By default `THENCE_URL`, else `http://127.0.0.1:8765`. */
  url?: string;
  /** By default `THENCE_API_KEY`. */
  apiKey?: string;
  /** By default `THENCE_NAMESPACE`, else `default`. */
  namespace?: string;
  /** Told of whatever Thence carries on without. By default, `console.warn`. */
  onWarning?: (message: string) => void;
  fetch?: typeof fetch;
}

/** The run so far: its events, or the id of one that the server has. */
export type SoFar = { history?: ThenceEvent[] } | { runId: string };

/** The server gives up on a context after three seconds, and then says so. */
const CONTEXT_MS = 3_500;
const CONTEXT_CHARS = 8_000;
/** How long a call waits for recorded steps to be delivered before it goes ahead. */
const FLUSH_MS = 2_000;
/** The server gives up on a wait after a minute, and then says so. */
const WAIT_MS = 65_000;
const PAGE_ITEMS = 1_000;

/**
 * `context`, `check`, `remedy` and everything in a run neither throw nor wait long when the server
 * is down or slow. The other methods reject with a `ThenceError`.
 */
export class Client {
  #to: Address;
  #adviser: Adviser;
  #courier: Courier;

  constructor(options: ClientOptions = {}) {
    const warn = options.onWarning ?? ((message: string) => console.warn(message));
    this.#to = addressOf(options);
    this.#adviser = new Adviser(options, warn);
    this.#courier = new Courier(warn);
  }

  get namespace(): string {
    return this.#to.namespace;
  }

  get userId(): string | undefined {
    return this.#to.userId;
  }

  /** A client that writes as this user, and reads only their data and what is shared. */
  forUser(userId: string): Client {
    if (typeof userId !== "string" || !userId.trim() || /\p{Surrogate}/u.test(userId)) {
      throw new ThenceError("invalid_input", "userId: must be a text that is not empty");
    }
    if (this.userId !== undefined && this.userId !== userId) {
      throw new ThenceError("forbidden", "A client for one user may not act for another.");
    }
    const other = new Client(this.#to);
    other.#to = { ...this.#to, userId };
    other.#adviser = this.#adviser;
    other.#courier = this.#courier;
    return other;
  }

  /** Store one event or many, all or none, and give their ids once they are durable. */
  async publish(events: ThenceEvent | readonly ThenceEvent[]): Promise<string[]> {
    return (await this.#send<Reply<"publish">>("events", { body: events })).ids;
  }

  /** Begin to record a run of `task`. */
  run(task: string, options: RunOptions = {}): Promise<Run> {
    const parts = { to: this.#to, adviser: this.#adviser, courier: this.#courier };
    return Run.start({ ...parts, context: this.context.bind(this) }, task, options);
  }

  /** Say how a run went, from any process and at any time. The latest outcome counts. */
  async outcome(runId: string, success: boolean, score?: number): Promise<void> {
    await this.publish({ type: "outcome", run_id: runId, success, score });
  }

  /** A block for a prompt: the lessons and the memories that bear on `text`, or "". */
  async context(text: string, options: Omit<Body<"context">, "text"> = {}): Promise<string> {
    const body: Body<"context"> = { ...options, text: text.trim().slice(0, CONTEXT_CHARS) };
    if (!body.text) return "";
    const asked = this.#adviser.ask<Reply<"context">>(this.#to, "context", body, {
      timeoutMs: CONTEXT_MS,
    });
    return (await asked)?.context ?? "";
  }

  /** Advice if the call is likely to fail or a written rule is about it. See its `action`. */
  async check(call: ToolCall, soFar: SoFar = {}): Promise<Advice | null> {
    const checked = this.#advised("check", call, soFar);
    const [reply] = await Promise.all([checked, this.#adviser.learnBlocks(this.#to)]);
    return reply ? reply.advice : this.#adviser.unchecked(call.name);
  }

  /** For a call that has failed, with its `error`: what mended that failure before. */
  async remedy(call: ToolCall, soFar: SoFar = {}): Promise<Advice | null> {
    return (await this.#advised("remedy", call, soFar))?.advice ?? null;
  }

  /** A page of runs, the latest first. */
  runs(filter: Query<"runs"> = {}): Promise<RunSummary[]> {
    return this.#send("runs", { query: filter });
  }

  /** All of a run's steps and outcomes, in order. */
  async events(runId: string): Promise<StoredEvent[]> {
    const path = `runs/${segment("runId", runId)}/events`;
    const events: StoredEvent[] = [];
    for (let offset = 0; events.length === offset; offset += PAGE_ITEMS) {
      events.push(
        ...(await this.#send<StoredEvent[]>(path, { query: { limit: PAGE_ITEMS, offset } })),
      );
    }
    return events;
  }

  /** A page of those who have data here. */
  users(page: Query<"users"> = {}): Promise<UserSummary[]> {
    return this.#send("users", { query: page });
  }

  /** Remove what one selector picks, such as `{ user_id }`, and all that rests on it. */
  async forget(selector: Body<"forget">): Promise<Removal> {
    await this.#delivered();
    return this.#send("forget", { body: selector, timeoutMs: WAIT_MS });
  }

  /** Wait until everything that was published or recorded is applied and searchable. */
  async sync(): Promise<void> {
    await this.#delivered();
    await this.#send("sync", { body: {}, timeoutMs: WAIT_MS });
  }

  /**
   * Wait for recorded steps to reach the server, as before a serverless function returns.
   * False if some are still waiting after `timeoutMs`.
   */
  flush(timeoutMs = FLUSH_MS): Promise<boolean> {
    return this.#courier.flush(timeoutMs);
  }

  async #delivered(): Promise<void> {
    if (!(await this.flush(5 * FLUSH_MS))) {
      throw new ThenceError("unavailable", `Recorded steps have yet to reach ${this.#to.url}.`);
    }
  }

  async #advised(path: "check" | "remedy", call: ToolCall, soFar: SoFar) {
    if ("runId" in soFar) await this.flush(FLUSH_MS / 4);
    const body: Body<"check"> = { call, ...("runId" in soFar ? { run_id: soFar.runId } : soFar) };
    return this.#adviser.ask<Reply<"check">>(this.#to, path, body, { tool: call.name });
  }

  #send<Answer>(path: string, sending: Sending): Promise<Answer> {
    return send(this.#to, path, sending);
  }
}

function addressOf(options: ClientOptions): Address {
  const host = globalThis as { process?: { env?: Record<string, string | undefined> } };
  const env = host.process?.env ?? {};
  const url = (options.url ?? (env.THENCE_URL || "http://127.0.0.1:8765"))
    .trim()
    .replace(/\/+$/, "");
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
    throw new ThenceError("invalid_input", "url: should look like http://host:8765");
  }
  const apiKey = (options.apiKey ?? env.THENCE_API_KEY ?? "").trim();
  if (!/^[!-~]*$/.test(apiKey)) {
    throw new ThenceError("invalid_input", "apiKey: is not a key. `thence keys create` makes one.");
  }
  const namespace = options.namespace ?? (env.THENCE_NAMESPACE || "default");
  segment("namespace", namespace);
  const request = options.fetch ?? ((...given) => fetch(...given));
  return { url, apiKey, namespace, userId: undefined, fetch: request };
}
