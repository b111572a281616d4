/** Live capture of one run: its task, its tool calls, the advice it was given and its outcome. */

import type { Adviser } from "./adviser.js";
import type { Courier } from "./courier.js";
import { History } from "./history.js";
import type { Advice, Body, Reply, ThenceEvent, ToolCall } from "./types.js";
import { describe, snapshot, withNote } from "./values.js";
import { type Address, ThenceError } from "./wire.js";

/** A guarded tool was not run. Show the agent its message. */
export class CallStoppedError extends ThenceError {
  override readonly name = "CallStoppedError";
  readonly advice: Advice;

  constructor(advice: Advice, message: string) {
    super("stopped", message);
    this.advice = advice;
  }
}

export interface RunOptions {
  /** Stop a doomed call once, apply written rules, and add remedies to errors. */
  guard?: boolean;
  /** The share of guarded runs that get no advice. By default, the server's `THENCE_HOLDOUT`. */
  holdout?: number;
  runId?: string;
  agentId?: string;
  actor?: string;
  metadata?: Record<string, unknown>;
  systemPrompt?: string;
  /** A conversation's earlier turns. The guard takes account of them, and they are not stored. */
  earlier?: readonly ThenceEvent[];
}

/** What a run needs of its client. */
export interface Connection {
  to: Address;
  adviser: Adviser;
  courier: Courier;
  context(text: string, options: Omit<Body<"context">, "text">): Promise<string>;
}

/** A call that has been let through. Each method records it, and gives what to tell the agent. */
export interface LiveCall {
  returned(output: unknown, failed?: boolean): Promise<string | undefined>;
  threw(error: unknown): Promise<string | undefined>;
  /** It was cancelled, so how it would have ended is not known. */
  abandoned(): void;
}

const TASK_CHARS = 1_000_000;
const STOPPED = "Thence stopped this call before it ran.";

export class Run {
  readonly runId: string;
  readonly #via: Connection;
  readonly #task: string;
  readonly #options: RunOptions;
  readonly #earlier = new History();
  readonly #history = new History();
  #heldOut: boolean | null = null;
  #steps = 0;
  #micros = 0;

  private constructor(via: Connection, task: string, options: RunOptions) {
    this.runId = options.runId ?? `run-${newId().slice(-16)}`;
    this.#via = via;
    this.#task = task.slice(0, TASK_CHARS);
    this.#options = {
      ...options,
      metadata: snapshot(options.metadata ?? {}) as Record<string, unknown>,
    };
    for (const event of options.earlier ?? []) this.#earlier.add(event);
  }

  /** @internal Use `Client.run`. */
  static async start(via: Connection, task: string, options: RunOptions): Promise<Run> {
    const { holdout = 0 } = options;
    if (!(holdout >= 0 && holdout <= 1)) {
      throw new ThenceError("invalid_input", "holdout: must be a share of runs, from 0 to 1");
    }
    const run = new Run(via, task, options);
    await run.#begin();
    return run;
  }

  /** Whether a holdout trial denies it advice. Null outside a trial. */
  get heldOut(): boolean | null {
    return this.#heldOut;
  }

  /** A block for the prompt: what bears on the task. Empty if the server is away. */
  context(maxTokens = 1000): Promise<string> {
    const trials = this.#options.guard ? { run_id: this.runId } : {};
    const options = { max_tokens: maxTokens, lessons: !this.#heldOut, ...trials };
    return this.#via.context(this.#task, options);
  }

  /**
   * A function that records each call of `work`. Its first argument is the tool's arguments.
   *
   * In a guarded run, it throws `CallStoppedError` in place of a call that is not to be made. An
   * error, a text or a plain object that it passes on gains any advice.
   */
  tool<Arguments extends unknown[], Result>(
    name: string,
    work: (...given: Arguments) => Result,
  ): (...given: Arguments) => Promise<Awaited<Result>> {
    return async (...given): Promise<Awaited<Result>> => {
      const call = await this.begin({ name, arguments: given[0] });
      let result: Awaited<Result>;
      try {
        result = await work(...given);
      } catch (error) {
        throw await passedOn(call, error);
      }
      return noted(result, await call.returned(result));
    };
  }

  /** `tool` in parts, for a framework's hooks. A call that a person `approved` can only be blocked. */
  async begin(
    given: Pick<ToolCall, "id" | "name" | "arguments">,
    { approved = false } = {},
  ): Promise<LiveCall> {
    const call = { ...given, arguments: snapshot(given.arguments ?? {}) };
    const note = this.#options.guard ? await this.#check(given, approved) : undefined;
    const began = performance.now();
    const end = async (result: Partial<ToolCall>) => {
      const ended = { ...call, ...result, duration: (performance.now() - began) / 1000 };
      const asked = this.#options.guard ? this.#about(ended) : undefined;
      this.append({ type: "action", tool_calls: [ended] });
      const remedy = asked && (await this.#ask("after", asked))?.note;
      return [note, remedy].filter(Boolean).join("\n") || undefined;
    };
    return {
      returned: (output, failed) =>
        end({ output: snapshot(output), ...(failed ? { status: "error" } : {}) }),
      threw: (error) => end({ status: "error", error: describe(error) }),
      abandoned: () =>
        this.append({ type: "action", tool_calls: [{ ...call, status: "unknown" }] }),
    };
  }

  /** Record any step, in the background. */
  append(event: ThenceEvent): void {
    const { agentId, actor, metadata } = this.#options;
    const numbered = event.type === "action" || event.type === "advice";
    const step = {
      id: newId(),
      time: this.#now(),
      agent_id: agentId,
      actor,
      ...(numbered ? { step_number: ++this.#steps } : {}),
      ...event,
      run_id: this.runId,
      metadata: { ...metadata, ...event.metadata },
    };
    if (this.#options.guard) this.#history.add(step);
    this.#via.courier.add(this.#via.to, step);
  }

  /** Record the final answer. */
  answer(output: unknown): void {
    this.append({ type: "final_answer", output: snapshot(output) });
  }

  /** Say how the run went. The latest outcome counts. */
  outcome(success: boolean, score?: number): void {
    this.append({ type: "outcome", success, score });
  }

  async #begin(): Promise<void> {
    const { guard, holdout, systemPrompt } = this.#options;
    const earlier = this.#earlier.events;
    let follows = earlier.length > 0 ? "unknown" : null;
    if (guard || follows) {
      const body: Body<"guard_start"> = {
        run_id: this.runId,
        holdout: guard ? holdout : 0,
        earlier,
      };
      const { adviser, to } = this.#via;
      const reply = await adviser.ask<Reply<"guard_start">>(to, "guard/start", body);
      this.#heldOut = reply?.held_out ?? null;
      follows = reply ? reply.follows : follows;
    }
    if (systemPrompt) this.append({ type: "system_prompt", system_prompt: systemPrompt });
    if (this.#task.trim()) {
      this.append({ type: "task", task: this.#task, held_out: this.#heldOut, follows });
    }
  }

  /** Throws if the call is not to be made. Otherwise, gives any text that goes with its result. */
  async #check(given: ToolCall, approved: boolean): Promise<string | undefined> {
    const call = { ...given, arguments: snapshot(given.arguments ?? {}, { whole: true }) };
    const verdict = await this.#ask("before", { ...this.#about(call), approved });
    if (verdict?.stop) throw new CallStoppedError(verdict.stop.advice, verdict.stop.message);
    const block = verdict ? null : this.#via.adviser.unchecked(call.name);
    if (block) throw new CallStoppedError(block, `${STOPPED} ${block.text}`);
    return verdict?.note ?? undefined;
  }

  #about(call: ToolCall): Body<"guard_after"> {
    const [earlier, history] = [this.#earlier.events, [...this.#history.events]];
    return { run_id: this.runId, held_out: this.#heldOut ?? false, earlier, history, call };
  }

  async #ask(
    moment: "before" | "after",
    body: Body<"guard_before">,
  ): Promise<Reply<"guard_before"> | undefined> {
    const { adviser, to } = this.#via;
    const tool = moment === "before" ? body.call.name : undefined;
    const verdict = await adviser.ask<Reply<"guard_before">>(to, `guard/${moment}`, body, { tool });
    for (const step of verdict?.steps ?? []) this.append(step as ThenceEvent);
    return verdict;
  }

  /** Later than the step before, even within one millisecond: a run is kept in order of time. */
  #now(): string {
    this.#micros = Math.max(Date.now() * 1000, this.#micros + 1);
    const micros = String(this.#micros % 1000).padStart(3, "0");
    return new Date(Math.floor(this.#micros / 1000)).toISOString().replace("Z", `${micros}Z`);
  }
}

/** Record what a tool threw, and give what to throw in its place. */
export async function passedOn(call: LiveCall, error: unknown): Promise<unknown> {
  if (
    error instanceof CallStoppedError ||
    (error instanceof Error && error.name === "AbortError")
  ) {
    call.abandoned();
    return error;
  }
  const note = await call.threw(error);
  return note ? withNote(error, note) : error;
}

/** A copy of a result that also holds the note, if it is of a kind that can. */
function noted<Result>(result: Result, note: string | undefined): Result {
  if (note === undefined || result === null || result === undefined) return result;
  if (typeof result === "string") return `${result}\n${note}` as Result;
  const isPlain = Object.getPrototypeOf(result) === Object.prototype;
  return isPlain ? { ...result, thence_remedy: note } : result;
}

function newId(): string {
  return crypto.randomUUID().replaceAll("-", "");
}
