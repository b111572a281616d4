import assert from "node:assert/strict";
import { test } from "node:test";
import { CallStoppedError, type ClientOptions, type Run } from "../src/index.js";
import { connect, RULED } from "./forum.js";

const [INSIDE, OUTSIDE] = [{ to: "bo@example.com" }, { to: "eve@else.where" }];

function call(run: Run, name: string, given: object = {}): Promise<string> {
  const tool = run.tool(name, (_: object) => "ran");
  return tool(given).catch((error) => {
    assert(error instanceof CallStoppedError);
    return `${error.advice.action}: ${error.advice.text}`;
  });
}

/** A client whose server can be taken away. */
function switched(options: ClientOptions = {}) {
  const server = { isUp: true };
  const request: typeof fetch = (...given) =>
    server.isUp ? fetch(...given) : Promise.reject(new TypeError("fetch failed"));
  const client = connect({ namespace: RULED, fetch: request, onWarning() {}, ...options });
  return { server, client };
}

test("a rule advises, stops once or blocks, and a block holds whatever the run", async () => {
  const client = connect({ namespace: RULED });
  const run = await client.run("Tidy up", { guard: true });
  assert.match(await call(run, "refund", { amount: 5 }), /^ran\n.*Tell the customer\.$/);
  assert.match(await call(run, "archive"), /^stop: Archiving/);
  assert.equal(await call(run, "archive"), "ran");
  assert.equal(await call(run, "send_mail", INSIDE), "ran");

  const heldOut = await client.forUser("ann").run("Tidy up", { guard: true, holdout: 1 });
  const long = { body: "word ".repeat(200_000), ...OUTSIDE };
  for (const [each, given] of [
    [run, OUTSIDE],
    [run, OUTSIDE],
    [heldOut, OUTSIDE],
    [run, long],
  ] as const) {
    assert.equal(await call(each, "send_mail", given), "block: Mail only colleagues.");
  }
  const approved = run.begin({ name: "send_mail", arguments: OUTSIDE }, { approved: true });
  await assert.rejects(approved, CallStoppedError);
});

test("with the server away, only a tool that has a block is refused, until it is back", async () => {
  const { server, client } = switched();
  const run = await client.run("Tidy up", { guard: true });
  server.isUp = false;
  assert.equal(await call(run, "archive"), "ran");
  assert.match(await call(run, "send_mail", OUTSIDE), /^block: .*cannot be checked now/);
  const later = await client.forUser("ann").run("Tidy up", { guard: true });
  assert.match(await call(later, "Send_fax", INSIDE), /^block/);
  server.isUp = true;
  assert.equal(await call(run, "send_mail", INSIDE), "ran");
});

test("check alone learns which tools have a block", async () => {
  const { server, client } = switched();
  assert.equal(await client.check({ name: "send_mail", arguments: INSIDE }), null);
  server.isUp = false;
  assert.equal((await client.check({ name: "send_mail", arguments: OUTSIDE }))?.action, "block");
  assert.equal(await client.check({ name: "archive" }), null);
});

test("failClosed covers a start during an outage, or lets everything run", async () => {
  const early = switched({ failClosed: ["files.[dD]elete(?)"] });
  early.server.isUp = false;
  const run = await early.client.run("Tidy up", { guard: true });
  assert.match(await call(run, "files.delete(1)"), /^block/);
  assert.equal(await call(run, "files_delete(1)"), "ran");

  const open = switched({ failClosed: false });
  const other = await open.client.run("Tidy up", { guard: true });
  open.server.isUp = false;
  assert.equal(await call(other, "send_mail", OUTSIDE), "ran");
});
