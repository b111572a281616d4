import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { promisify } from "node:util";
import { connect, Forum, story } from "./forum.js";

async function serve(context: TestContext, answer: RequestListener): Promise<string> {
  const server = createServer(answer).listen(0, "127.0.0.1");
  context.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("an agent waits only once for a server that hangs", async (context) => {
  const asked: string[] = [];
  const url = await serve(context, (request) => asked.push(request.url ?? ""));
  const warnings: string[] = [];
  const client = connect({ url, checkTimeoutMs: 100, onWarning: (each) => warnings.push(each) });
  const run = await client.run("Post", { guard: true });
  const { signIn, post } = new Forum().in(run);
  assert.deepEqual([await signIn(), await post({ text: "Hi" })], ["welcome", "posted"]);
  assert.deepEqual([await run.context(), await client.check({ name: "post" })], ["", null]);
  assert.equal(await client.flush(50), false);
  assert(asked.filter((path) => !path.includes("/record")).length <= 1);
  assert.match(warnings[0] ?? "", /did not answer in time/);
});

test("steps wait out an outage, and count once though their replies were lost", async () => {
  let lost = 2;
  const flaky: typeof fetch = async (...given) => {
    const reply = await fetch(...given);
    if (lost-- > 0) throw new TypeError("fetch failed");
    return reply;
  };
  const warnings: string[] = [];
  const client = connect({ fetch: flaky, onWarning: (each) => warnings.push(each) });
  const run = await client.run("Post");
  const { signIn, vote } = new Forum().in(run);
  await vote();
  await signIn();
  assert.deepEqual(await story(client, run), ["vote error", "sign_in success"]);
  assert.equal((await client.events(run.runId)).length, 3);
  assert.equal(warnings.length, 1);
});

test("another program's answer is not taken for Thence's, nor its redirect followed", async (context) => {
  const paths: string[] = [];
  const url = await serve(context, (request, reply) => {
    const status = paths.push(request.url ?? "") === 1 ? 200 : 307;
    reply.writeHead(status, { location: "/elsewhere" }).end("[]");
  });
  await assert.rejects(connect({ url }).users(), /not Thence \(status 200\)/);
  await assert.rejects(connect({ url }).users(), /not Thence \(status 307\)/);
  assert.equal(paths.length, 2);
});

test("a process ends although its steps cannot be delivered", async (context) => {
  const url = await serve(context, (request) => request.destroy());
  const script = `import { Client } from "${new URL("../src/index.js", import.meta.url)}";
    await new Client({ url: "${url}" }).run("Post");`;
  const node = promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script]);
  assert.match((await node).stderr, /keeps steps in memory/);
});
