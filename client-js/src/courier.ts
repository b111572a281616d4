/** Delivers a run's steps in the background, so that an agent never waits for the server. */

import type { ThenceEvent } from "./types.js";
import { type Address, isRefusal, messageOf, send } from "./wire.js";

/** What is held while the server is away. Past it, new steps are dropped. */
const HELD_CHARS = 32_000_000;
const BATCH_CHARS = 1_000_000;
const BATCH_EVENTS = 500;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5_000;
/** A request under way keeps a process alive, so a server that hangs must not do so for long. */
const SEND_MS = 5_000;

interface Parcel {
  to: Address;
  event: ThenceEvent;
  chars: number;
}

/** One for a client and all its users. Every step has an id, so one sent twice counts once. */
export class Courier {
  readonly #warn: (message: string) => void;
  readonly #parcels: Parcel[] = [];
  #chars = 0;
  #working: Promise<void> | undefined;
  #hurry: (() => void) | undefined;
  #warned = new Set<string>();

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  add(to: Address, event: ThenceEvent): void {
    const chars = JSON.stringify(event).length;
    if (this.#chars + chars > HELD_CHARS) {
      this.#warnOnce("Too many steps are waiting for Thence, so new ones are being dropped.");
      return;
    }
    this.#parcels.push({ to, event, chars });
    this.#chars += chars;
    this.#working ??= this.#work();
  }

  /** False if some steps are still waiting after `timeoutMs`. */
  async flush(timeoutMs: number): Promise<boolean> {
    this.#hurry?.();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise((resolve) => {
      timer = setTimeout(resolve, timeoutMs);
    });
    await Promise.race([this.#working, late]);
    clearTimeout(timer);
    return this.#parcels.length === 0;
  }

  async #work(): Promise<void> {
    let pause = FIRST_RETRY_MS;
    while (this.#parcels.length > 0) {
      const batch = this.#nextBatch();
      try {
        await this.#publish(batch);
        for (const parcel of this.#parcels.splice(0, batch.length)) this.#chars -= parcel.chars;
        pause = FIRST_RETRY_MS;
      } catch (error) {
        this.#warnOnce(`Thence keeps steps in memory until it can send them. ${messageOf(error)}`);
        await this.#rest(pause);
        pause = Math.min(2 * pause, LAST_RETRY_MS);
      }
    }
    this.#warned.clear();
    this.#working = undefined;
  }

  /** The first steps in line that are one user's. */
  #nextBatch(): Parcel[] {
    const batch: Parcel[] = [];
    let chars = 0;
    for (const parcel of this.#parcels) {
      const full = chars >= BATCH_CHARS || batch.length >= BATCH_EVENTS;
      if (full || parcel.to.userId !== (batch[0] ?? parcel).to.userId) break;
      batch.push(parcel);
      chars += parcel.chars;
    }
    return batch;
  }

  /** A step that is refused for good must not block those behind it. */
  async #publish(batch: Parcel[]): Promise<void> {
    const [first] = batch;
    if (first === undefined) return;
    const body = batch.map((parcel) => parcel.event);
    try {
      await send(first.to, "guard/record", { body, timeoutMs: SEND_MS });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (batch.length === 1) {
        this.#warn(`Thence dropped a step that it cannot store. ${messageOf(error)}`);
        return;
      }
      const half = batch.length >> 1;
      await this.#publish(batch.slice(0, half));
      await this.#publish(batch.slice(half));
    }
  }

  #rest(ms: number): Promise<void> {
    return new Promise((resolve) => {
      this.#hurry = resolve;
      const timer: unknown = setTimeout(resolve, ms);
      (timer as { unref?: () => void }).unref?.(); // an outage must not keep Node from exiting
    });
  }

  /** Once for each outage. */
  #warnOnce(message: string): void {
    if (!this.#warned.has(message)) this.#warn(message);
    this.#warned.add(message);
  }
}
