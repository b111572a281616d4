/** The Vercel AI SDK's messages, as far as Thence reads them. */

import type { ThenceEvent, ToolCall } from "./types.js";
import { snapshot } from "./values.js";

export interface Message {
  role: string;
  content: string | readonly Part[];
}

interface Part {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: ModelOutput;
  approvalId?: string;
  approved?: boolean;
}

/** A tool's result as the model is shown it. */
export interface ModelOutput {
  type: string;
  value?: unknown;
}

export function textOf(content: Message["content"]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** What the user said and the calls that have ended, in order. */
export function eventsIn(messages: readonly Message[]): ThenceEvent[] {
  const inputs = new Map<string | undefined, unknown>();
  return messages.flatMap((message): ThenceEvent[] => {
    if (message.role === "user") {
      const task = textOf(message.content);
      return task.trim() ? [{ type: "task", task }] : [];
    }
    return partsOf(message).flatMap((part): ThenceEvent[] => {
      if (part.type === "tool-call") inputs.set(part.toolCallId, part.input);
      if (part.type !== "tool-result" || !part.output || !part.toolName) return [];
      if (part.output.type === "execution-denied") return [];
      const call: ToolCall = {
        id: part.toolCallId,
        name: part.toolName,
        arguments: snapshot(inputs.get(part.toolCallId)),
        output: snapshot(wordsOf(part.output)),
        ...(isError(part.output) ? { status: "error" } : {}),
      };
      return [{ type: "action", tool_calls: [call] }];
    });
  });
}

export function wasApproved(messages: readonly Message[], toolCallId: string): boolean {
  const parts = messages.flatMap(partsOf);
  const granted = parts.filter((part) => part.approved).map((part) => part.approvalId);
  return parts.some((part) => part.toolCallId === toolCallId && granted.includes(part.approvalId));
}

export function isError(output: ModelOutput): boolean {
  return output.type.startsWith("error-");
}

/** Images and files are not kept. */
export function wordsOf(output: ModelOutput): unknown {
  return output.type === "content" ? textOf(output.value as Part[]) : output.value;
}

/** What the SDK shows of a result when its tool does not say. */
export function asShown(result: unknown): ModelOutput {
  return { type: typeof result === "string" ? "text" : "json", value: result ?? null };
}

export function withText(output: ModelOutput, text: string): ModelOutput {
  const { type, value } = output;
  if (type === "content")
    return { ...output, value: [...(value as Part[]), { type: "text", text }] };
  if (value === undefined) return output;
  const words = type.endsWith("json") ? JSON.stringify(value) : value;
  return { ...output, type: type.replace("json", "text"), value: `${words}\n${text}` };
}

function partsOf(message: Message): readonly Part[] {
  return typeof message.content === "string" ? [] : message.content;
}
