/** The real AI SDK, with a scripted model. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, type ModelMessage, stepCountIs, streamText, tool } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import { z } from "zod";
import { capture } from "../src/ai-sdk.js";
import { connect, Forum, story, TAUGHT } from "./forum.js";

type Call = [name: string, input?: object];
const POST: Call = ["post", { text: "Hello" }];
const GUARD = { guard: true };
const stopWhen = stepCountIs(9);
const usage = {
  inputTokens: { total: 7, noCache: 7, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 3, text: 3, reasoning: 0 },
};

/** It makes the calls, one a turn, and then answers. */
function scripted(...calls: Call[]) {
  function next() {
    const [toolName, input = {}] = calls.shift() ?? [];
    const id = crypto.randomUUID();
    const finishReason = { unified: toolName ? "tool-calls" : "stop", raw: undefined } as const;
    const call = toolName
      ? ({ type: "tool-call", toolCallId: id, toolName, input: JSON.stringify(input) } as const)
      : undefined;
    return { call, finishReason };
  }
  return new MockLanguageModelV3({
    doGenerate: async () => {
      const { call, finishReason } = next();
      return {
        content: [call ?? { type: "text", text: "Done" }],
        finishReason,
        usage,
        warnings: [],
      };
    },
    doStream: async () => {
      const { call, finishReason } = next();
      const end = { type: "finish", finishReason, usage } as const;
      return { stream: convertArrayToReadableStream([...(call ? [call] : []), end]) };
    },
  });
}

/** The results that the model was shown on its last turn. */
function shown(model: MockLanguageModelV3): string[] {
  const prompt = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1)?.prompt ?? [];
  const parts = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
  return parts.flatMap((part) => (part.type === "tool-result" ? JSON.stringify(part.output) : []));
}

function toolsOf(forum: Forum) {
  return {
    sign_in: tool({ inputSchema: z.object({}), execute: forum.signIn }),
    vote: tool({ inputSchema: z.object({}), execute: forum.vote }),
    post: tool({ inputSchema: z.object({ text: z.string() }), execute: forum.post }),
  };
}

test("the model gets the context, the stop and the remedies, and the run is recorded", async () => {
  const client = connect({ namespace: TAUGHT });
  const model = scripted(POST, POST, ["vote"], ["vote"], ["sign_in"], ["post"], POST);
  const given = {
    system: "Be brief.",
    prompt: "Post the news on bees",
    tools: toolsOf(new Forum()),
  };
  const { run, settings } = await capture(client, given, GUARD);
  const result = await generateText({ model, stopWhen, ...settings });

  assert.match(String(model.doGenerateCalls[0]?.prompt[0]?.content), /^Be brief.\n\n.*sign_in/s);
  const [stopped, failed, , refused, , , posted] = shown(model);
  assert.match(stopped ?? "", /error-text.*Thence stopped this call/);
  assert.match(failed ?? "", /error-text.*anonymous\\nFrom earlier runs.*sign_in/);
  assert.match(refused ?? "", /members only.*From earlier runs.*sign_in/);
  assert.equal(posted, '{"type":"text","value":"posted"}');
  const [vote] = result.steps[3]?.staticToolResults ?? [];
  assert.deepEqual(vote?.toolName === "vote" && vote.output, { ok: false, reason: "members only" });

  assert.deepEqual(await story(client, run), [
    ...["stopped post", "post error", "remedy post", "stopped vote", "vote error", "remedy vote"],
    ...["sign_in success", "post error", "post success"],
  ]);
  const events = await client.events(run.runId);
  const usages = events.flatMap((event) => (event.type === "action" && event.token_usage) || []);
  assert.deepEqual(
    usages.map((each) => each.input_tokens),
    Array(8).fill(7),
  );
  assert.deepEqual(
    [0, 1, -1].map((at) => events.at(at)?.type),
    ["system_prompt", "task", "final_answer"],
  );
});

test("a sign-in of an earlier turn counts, and is not stored again", async () => {
  const client = connect({ namespace: TAUGHT });
  const tools = toolsOf(new Forum());
  const messages: ModelMessage[] = [];
  const stories = [];
  for (const [content, ...calls] of [["Sign in", ["sign_in"]], ["Thanks"], ["Post", POST]] as [
    string,
    ...Call[],
  ][]) {
    messages.push({ role: "user", content });
    const { run, settings } = await capture(client, { messages, tools }, GUARD);
    const result = await generateText({ model: scripted(...calls), stopWhen, ...settings });
    const later = result as { responseMessages?: ModelMessage[] }; // from version 7
    messages.push(...(later.responseMessages ?? result.response.messages));
    stories.push(await story(client, run));
  }
  assert.deepEqual(stories, [["sign_in success"], [], ["post success"]]);
});

test("a call that a person has approved is not stopped", async () => {
  const client = connect({ namespace: TAUGHT });
  const forum = new Forum();
  const tools = { post: { ...toolsOf(forum).post, needsApproval: true } };
  const messages: ModelMessage[] = [{ role: "user", content: "Post" }];
  const first = await capture(client, { messages, tools }, GUARD);
  const asked = await generateText({ model: scripted(POST), ...first.settings });
  const request = asked.content.find((part) => part.type === "tool-approval-request");
  assert(request);
  const { approvalId } = request;
  messages.push(...asked.response.messages, {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId, approved: true }],
  });
  const second = await capture(client, { messages, tools }, GUARD);
  await generateText({ model: scripted(), ...second.settings });
  assert.equal(forum.reached, 1);
});

test("a tool still streams, and no more is stored than the model is shown", async () => {
  const client = connect();
  const inputSchema = z.object({});
  const tools = {
    count: tool({
      inputSchema,
      async *execute() {
        yield* [1, 2];
      },
    }),
    look_up: tool({
      inputSchema,
      execute: () => ({ address: "12 Quince Lane" }),
      toModelOutput: () => ({ type: "text", value: "found" }),
    }),
    mcp: tool({
      inputSchema,
      execute: () => ({
        isError: true,
        content: [{ type: "text" as const, text: "No such page" }],
      }),
      toModelOutput: ({ output }) => ({ type: "content", value: output.content }),
    }),
  };
  const model = scripted(["count"], ["look_up"], ["mcp"], ["unheard_of"]);
  const { run, settings } = await capture(client, { prompt: "Count", tools }, GUARD);
  const early = [];
  for await (const part of streamText({ model, stopWhen, ...settings }).fullStream) {
    if (part.type === "tool-result" && part.preliminary) early.push(part.output);
  }
  assert.deepEqual(early, [1, 2]);
  assert.deepEqual(shown(model).slice(0, 2), [
    '{"type":"json","value":2}',
    '{"type":"text","value":"found"}',
  ]);
  assert.deepEqual(await story(client, run), [
    "count success",
    "look_up success",
    "mcp error",
    "unheard_of error",
  ]);
  assert.doesNotMatch(JSON.stringify(await client.events(run.runId)), /Quince/);
});
