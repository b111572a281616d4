/** A forum where posting needs a sign-in, and the server that the Python suite starts for it. */

import assert from "node:assert/strict";
import { Client, type ClientOptions, type Run } from "../src/index.js";

assert(process.env.THENCE_URL, "These tests need a server. `make test` starts one and runs them.");

/** It has learned that `post` needs `sign_in`, from runs that this client recorded. */
export const TAUGHT = process.env.TAUGHT_NAMESPACE ?? "";
/** It has the written rules of `rules.yaml`. */
export const RULED = process.env.RULED_NAMESPACE ?? "";

export function connect(options: ClientOptions = {}): Client {
  return new Client({
    namespace: crypto.randomUUID(),
    checkTimeoutMs: 30_000,
    onWarning: (message) => assert.fail(message),
    ...options,
  });
}

export class Forum {
  signedIn = false;
  reached = 0;

  signIn = () => {
    this.signedIn = true;
    return "welcome";
  };

  post = (_: { text: string }) => {
    this.reached++;
    if (!this.signedIn) throw new RangeError("the session is anonymous");
    return "posted";
  };

  vote = () => (this.signedIn ? { ok: true } : { ok: false, reason: "members only" });

  in(run: Run) {
    return {
      signIn: run.tool("sign_in", this.signIn),
      post: run.tool("post", this.post),
      vote: run.tool("vote", this.vote),
    };
  }
}

/** What the server has of a run's calls and advice, in order. */
export async function story(client: Client, run: Run): Promise<string[]> {
  await client.sync();
  return (await client.events(run.runId)).flatMap((event) => {
    if (event.type === "advice") return `${event.stopped ? "stopped" : event.moment} ${event.tool}`;
    const calls = event.type === "action" ? (event.tool_calls ?? []) : [];
    return calls.map((call) => `${call.name} ${call.status}`);
  });
}
