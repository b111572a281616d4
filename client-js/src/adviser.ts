/** Asks the server for advice, and decides what becomes of a call when it does not answer. */

import type { Advice, Body } from "./types.js";
import { type Address, isRefusal, messageOf, send } from "./wire.js";

/** After the server has failed to answer, so that an agent does not wait for it at every call. */
const REST_MS = 2_000;
/** How often a program that only calls `check` asks which tools have a `block` rule. */
const KNOWN_MS = 10_000;

export interface AdviserOptions {
  /** How long a call waits for its check. By default, a second. */
  checkTimeoutMs?: number;
  /**
   * Which tools are refused while the server cannot check their calls. By default, those that
   * had a `block` rule when it last answered. A list of names or globs adds to them, which covers
   * a process that starts during an outage. `false` lets every call go ahead.
   */
  failClosed?: readonly string[] | false;
}

/** One for a client and all its users. None of its methods throws. */
export class Adviser {
  readonly #warn: (message: string) => void;
  readonly #timeoutMs: number;
  readonly #failClosed: readonly string[] | false;
  #blockedTools: readonly string[] = [];
  #restingUntil = 0;
  #learnedUntil = 0;

  constructor(options: AdviserOptions, warn: (message: string) => void) {
    this.#warn = warn;
    this.#timeoutMs = options.checkTimeoutMs ?? 1_000;
    this.#failClosed = options.failClosed ?? [];
  }

  /** Undefined if there is no answer. A call of `tool` that would then be refused always asks. */
  async ask<Reply extends object>(
    to: Address,
    path: string,
    body: unknown,
    { tool, timeoutMs = this.#timeoutMs }: { tool?: string; timeoutMs?: number } = {},
  ): Promise<Reply | undefined> {
    if (performance.now() < this.#restingUntil && !(tool && this.unchecked(tool))) return undefined;
    try {
      const reply = await send<Reply & { blocked_tools?: string[] }>(to, path, { body, timeoutMs });
      this.#blockedTools = reply.blocked_tools ?? this.#blockedTools;
      this.#restingUntil = 0;
      return reply;
    } catch (error) {
      this.#warn(`Carrying on without advice from Thence. ${messageOf(error)}`);
      if (!isRefusal(error)) this.#restingUntil = performance.now() + REST_MS;
      return undefined;
    }
  }

  /** For a program that guards no run, and so would not hear which tools have a `block` rule. */
  async learnBlocks(to: Address): Promise<void> {
    if (performance.now() < this.#learnedUntil) return;
    const body: Body<"guard_start"> = { run_id: "check" };
    if (await this.ask(to, "guard/start", body)) this.#learnedUntil = performance.now() + KNOWN_MS;
  }

  /** Why a call that could not be checked must not run, if it must not. */
  unchecked(tool: string): Advice | null {
    const globs = this.#failClosed === false ? [] : [...this.#failClosed, ...this.#blockedTools];
    if (!globs.some((glob) => matches(glob, tool))) return null;
    const text = `A rule limits what ${tool} may do, and it cannot be checked now. Try again later.`;
    return { text, tool, lesson_id: "unchecked", kind: "written", action: "block" };
  }
}

/** A set such as `[a-c]` is taken to match any character, which errs on the safe side. */
function matches(glob: string, name: string): boolean {
  const pattern = glob.replace(/\[!?.[^\]]*\]|[^\w\s]/gsu, (piece) => {
    if (piece === "*") return ".*";
    const isAny = piece === "?" || /^\[.+\]$/s.test(piece);
    return isAny ? "." : `\\u{${piece.codePointAt(0)?.toString(16)}}`;
  });
  return new RegExp(`^${pattern}$`, "isu").test(name);
}
