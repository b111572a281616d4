import assert from "node:assert/strict";
import { test } from "node:test";
import { CallStoppedError, Client, type ThenceEvent } from "../src/index.js";
import { connect, Forum, story, TAUGHT } from "./forum.js";

const POST = { name: "post", arguments: { text: "Hello" } };

test("users are kept apart, listed and forgotten, whatever their names", async () => {
  const client = connect({ namespace: `a/b?#%. 日本 ${crypto.randomUUID()}` });
  const [ann, bo] = [client.forUser("ann&user_id=bo"), client.forUser("bo")];
  const note = { type: "note", id: "n", content: "My parcels go to the blue shed" } as const;
  assert.deepEqual(await ann.publish(note), ["n"]);
  const runs = [await ann.run("Order seeds", { runId: "a/b" }), await bo.run("Order twine")];
  await client.sync();
  await client.outcome("a/b", true, 0.5);
  await client.sync();

  assert.match(await ann.context("Where do my parcels go?"), /blue shed/);
  assert.doesNotMatch(await bo.context("Where do my parcels go?"), /blue shed/);
  assert.deepEqual(
    (await bo.runs()).map((run) => run.run_id),
    [runs[1]?.runId],
  );
  assert.deepEqual(
    (await ann.events("a/b")).map((event) => event.type),
    ["task", "outcome"],
  );
  assert.throws(() => ann.forUser("bo"), { code: "forbidden" });

  await client.forget({ user_id: "ann&user_id=bo" });
  assert.deepEqual(
    (await client.users()).map((user) => user.user_id),
    ["bo"],
  );
});

test("bad input is refused with its cause", async () => {
  const client = connect();
  const blank = { type: "note" } as ThenceEvent;
  await assert.rejects(client.publish(blank), { code: "invalid_input", message: /content/ });
  await assert.rejects(connect({ apiKey: "wrong" }).users(), { code: "unauthorized" });
  await assert.rejects(client.events("none"), { code: "not_found" });
  await assert.rejects(client.events(".."), /cannot be a name/);
  await assert.rejects(client.run("Post", { holdout: 2 }), /from 0 to 1/);
  assert.throws(() => client.forUser(undefined as unknown as string), /userId/);
  assert.throws(() => new Client({ url: "localhost:8765" }), /should look like/);
  assert.throws(() => new Client({ apiKey: "a\nb" }), /is not a key/);
});

test("a run records any value, and a step that is refused holds up no other", async () => {
  const warnings: string[] = [];
  const client = connect({ onWarning: (message) => warnings.push(message) });
  const run = await client.run("Try things", { agentId: "bot", metadata: { team: "a" } });
  const loop: Record<string, unknown> = { big: 1n, tags: new Set(["a"]), raw: new Uint8Array(3) };
  loop.self = loop;
  const echo = run.tool("echo", (given: unknown) => given);
  assert.equal(await echo(loop), loop);
  run.append({ type: "task", task: "" });
  await echo("word ".repeat(3_000_000));
  await echo({ exit_code: 2, stderr: "\0 \ud800", password: "hunter2-hunter2" });
  await echo(undefined);
  await assert.rejects(run.tool("wait", () => AbortSignal.abort().throwIfAborted())());
  await assert.rejects(run.tool("odd", () => Promise.reject({ code: 7 }))(), { code: 7 });
  run.answer("Done");
  run.outcome(false);

  const statuses = ["echo success", "echo success", "echo error", "echo success"];
  assert.deepEqual(await story(client, run), [...statuses, "wait unknown", "odd error"]);
  const events = await client.events(run.runId);
  const first = events[1]?.type === "action" ? events[1].tool_calls?.[0]?.output : null;
  assert.deepEqual(first, { big: "1", tags: ["a"], raw: "[3 bytes]", self: "[…]" });
  assert.doesNotMatch(JSON.stringify(events), /hunter2/);
  assert(events.every((event) => event.agent_id === "bot" && event.metadata?.team === "a"));
  assert.deepEqual(
    events.slice(-2).map((event) => event.type),
    ["final_answer", "outcome"],
  );
  assert.match(warnings.join(), /^Thence dropped a step that it cannot store.*task/);
});

test("a doomed call is stopped once, and its failure then gains the remedy", async () => {
  const client = connect({ namespace: TAUGHT });
  const run = await client.run("Post the news on trains", { guard: true });
  const forum = new Forum();
  const { post, signIn } = forum.in(run);
  assert.match(await run.context(), /sign_in/);

  const stop = await post({ text: "Hi" }).catch((error) => error);
  assert(stop instanceof CallStoppedError);
  assert.match(stop.message, /^Thence stopped.*repeat it unchanged.*sign_in/);
  assert.equal(forum.reached, 0);
  await assert.rejects(post({ text: "Hi" }), {
    name: "RangeError",
    message: /^the session is anonymous\nFrom earlier runs.*sign_in/,
  });
  await signIn();
  assert.equal(await post({ text: "Hi" }), "posted");
  const ending = ["sign_in success", "post success"];
  assert.deepEqual(await story(client, run), [
    "stopped post",
    "post error",
    "remedy post",
    ...ending,
  ]);
});

test("a failure that is returned gains the remedy too", async () => {
  const { vote } = new Forum().in(
    await connect({ namespace: TAUGHT }).run("Vote", { guard: true }),
  );
  await assert.rejects(vote(), CallStoppedError);
  assert.match(JSON.stringify(await vote()), /"members only","thence_remedy":".*sign_in/);
});

test("a long run keeps what it has done, though not all of its results", async () => {
  const sizes: number[] = [];
  const watched: typeof fetch = (url, request) => {
    if (String(url).includes("/guard/")) sizes.push(String(request?.body).length);
    return fetch(url, request);
  };
  const run = await connect({ namespace: TAUGHT, fetch: watched }).run("Read", { guard: true });
  const { post, signIn } = new Forum().in(run);
  await signIn();
  for (let page = 0; page < 5; page++) await run.tool("read", () => "word ".repeat(80_000))();
  assert.equal(await post({ text: "Hi" }), "posted");
  assert(Math.max(...sizes) < 1_500_000);
});

test("a run that is held out is given nothing, and says so", async () => {
  const client = connect({ namespace: TAUGHT });
  const run = await client.run("Post the news on boats", { guard: true, holdout: 1 });
  assert.doesNotMatch(await run.context(), /before post|sign_in first/);
  await assert.rejects(new Forum().in(run).post({ text: "Hi" }), /anonymous$/);
  assert.deepEqual(await story(client, run), ["post error"]);
  const [task] = await client.events(run.runId);
  assert(run.heldOut && task?.type === "task" && task.held_out);
});

test("check and remedy go by a history, or by a run that the server has", async () => {
  const client = connect({ namespace: TAUGHT });
  assert.match((await client.check(POST))?.text ?? "", /sign_in/);
  const history: ThenceEvent[] = [
    { type: "action", tool_calls: [{ name: "sign_in", status: "success" }] },
  ];
  assert.equal(await client.check(POST, { history }), null);
  const run = await client.run("Post the news on kites");
  await new Forum().in(run).signIn();
  await client.sync();
  assert.equal(await client.check(POST, { runId: run.runId }), null);
  const remedy = await client.remedy({ ...POST, error: "RangeError: the session is anonymous" });
  assert.match(remedy?.text ?? "", /sign_in/);
});
