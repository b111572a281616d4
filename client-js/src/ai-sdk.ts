/** Records and guards an agent of the Vercel AI SDK, version 6 or 7. It imports none of it. */

import {
  asShown,
  eventsIn,
  isError,
  type Message,
  type ModelOutput,
  textOf,
  wasApproved,
  withText,
  wordsOf,
} from "./ai-messages.js";
import type { Client } from "./client.js";
import { type LiveCall, passedOn, type Run, type RunOptions } from "./run.js";
import { describe, snapshot } from "./values.js";

export interface CaptureOptions extends Omit<RunOptions, "systemPrompt" | "earlier"> {
  /** Put what bears on the task in the system prompt. On unless it is false. */
  context?: boolean;
}

type Tools = Record<string, object>;

/** The settings of `generateText` or `streamText` that Thence reads. */
type Settings = { system?: string; tools?: Tools } & (
  | { prompt: string | readonly Message[] }
  | { messages: readonly Message[] }
);

interface Step {
  text: string;
  finishReason: string;
  usage: { inputTokens?: number; outputTokens?: number };
  content: readonly {
    type: string;
    toolCallId?: string;
    toolName?: string;
    input?: unknown;
    invalid?: boolean;
    error?: unknown;
  }[];
}

interface Tool {
  execute?: (input: unknown, options: Execution) => unknown;
  toModelOutput?: (ended: Ended) => ModelOutput | PromiseLike<ModelOutput>;
}

interface Execution {
  toolCallId: string;
  messages?: readonly Message[];
}

interface Ended {
  toolCallId: string;
  input: unknown;
  output: unknown;
}

/**
 * Begin a run, whose task is the user's last message. Spread the `settings` that come back into
 * `generateText` or `streamText`.
 */
export async function capture<Given extends Settings>(
  client: Client,
  given: Given,
  options: CaptureOptions = {},
): Promise<{ run: Run; settings: Given & { onStepFinish: (step: Step) => void } }> {
  const said = "messages" in given ? given.messages : given.prompt;
  const messages = typeof said === "string" ? [{ role: "user", content: said }] : said;
  const at = messages.findLastIndex((message) => message.role === "user");
  const resumes = at < messages.length - 1; // after an approval, or a tool that ran elsewhere
  const run = await client.run(textOf(messages[at]?.content ?? ""), {
    ...options,
    systemPrompt: given.system,
    earlier: eventsIn(resumes ? messages : messages.slice(0, -1)),
  });
  const context = options.context === false ? "" : await run.context();
  const settings = {
    ...given,
    ...(context ? { system: [given.system, context].filter(Boolean).join("\n\n") } : {}),
    ...(given.tools ? { tools: wrapTools(run, given.tools) } : {}),
    onStepFinish: (step: Step) => recordStep(run, step),
  };
  return { run, settings };
}

/** The same tools, with each call recorded in `run`, and guarded if that is. */
export function wrapTools<Given extends Tools>(run: Run, tools: Given): Given {
  const wrapped = Object.entries(tools).map(([name, tool]) => [name, wrap(run, name, tool)]);
  return Object.fromEntries(wrapped);
}

/** What tools do not see: tokens, calls that the SDK refused as invalid, and the final answer. */
export function recordStep(run: Run, step: Step): void {
  for (const { invalid, toolCallId: id, toolName: name, input, error } of step.content) {
    if (invalid && name) {
      const call = { id, name, arguments: snapshot(input), error: describe(error) };
      run.append({ type: "action", tool_calls: [call] });
    }
  }
  const { inputTokens: input_tokens = 0, outputTokens: output_tokens = 0 } = step.usage;
  if (input_tokens || output_tokens) {
    run.append({ type: "action", token_usage: { input_tokens, output_tokens } });
  }
  if (step.finishReason === "stop" && step.text) run.answer(step.text);
}

/** Advice on a result goes to the model alone, so the result keeps its type for the application. */
function wrap(run: Run, name: string, tool: Tool): Tool {
  if (tool.execute === undefined) return tool;
  const execute = tool.execute.bind(tool);
  const notes = new Map<string, string>();
  const shown = async (ended: Ended) =>
    (await tool.toModelOutput?.(ended)) ?? asShown(ended.output);

  async function* steps(input: unknown, options: Execution): AsyncGenerator<unknown> {
    const { toolCallId, messages = [] } = options;
    const approved = wasApproved(messages, toolCallId);
    const call = await run.begin({ id: toolCallId, name, arguments: input }, { approved });
    let [output, ended]: [unknown, boolean] = [undefined, false];
    try {
      const result = execute(input, options);
      for await (output of isStream(result) ? result : [result]) yield output;
      ended = true;
    } catch (error) {
      ended = true;
      throw await passedOn(call, error);
    } finally {
      if (!ended) call.abandoned();
    }
    const note = await record(call, { toolCallId, input, output });
    if (note) notes.set(toolCallId, note);
    else notes.delete(toolCallId);
  }

  /** Thence keeps no more of a result than the model is shown. */
  async function record(call: LiveCall, ended: Ended): Promise<string | undefined> {
    const seen = await shown(ended).catch(() => undefined); // the SDK will meet the error too
    if (seen === undefined) return void call.abandoned();
    const flagged = (ended.output as { isError?: unknown } | null)?.isError === true; // by MCP
    return call.returned(wordsOf(seen), flagged || isError(seen));
  }

  async function last(input: unknown, options: Execution): Promise<unknown> {
    let output: unknown;
    for await (output of steps(input, options));
    return output;
  }

  const streams = Object.prototype.toString.call(tool.execute).includes("AsyncGenerator");
  return {
    ...tool,
    execute: streams ? steps : last,
    toModelOutput: async (ended) => {
      const note = notes.get(ended.toolCallId);
      return note ? withText(await shown(ended), note) : shown(ended);
    },
  };
}

function isStream(result: unknown): result is AsyncIterable<unknown> {
  return typeof result === "object" && result !== null && Symbol.asyncIterator in result;
}
