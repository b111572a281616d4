/** Short names for the generated types. Fields are spelt as in the HTTP API. */

import type { components, operations } from "./api.js";

type Schemas = components["schemas"];

export type Body<Name extends keyof operations> = operations[Name] extends {
  requestBody: { content: { "application/json": infer Given } };
}
  ? Given
  : never;

export type Reply<Name extends keyof operations> =
  operations[Name]["responses"][keyof operations[Name]["responses"]] extends {
    content: { "application/json": infer Given };
  }
    ? Given
    : undefined;

export type Query<Name extends keyof operations> = Omit<
  NonNullable<operations[Name]["parameters"]["query"]>,
  "user_id"
>;

/** A note, a message, an outcome, or a step of a run. */
export type ThenceEvent = Exclude<Body<"publish">, unknown[]>;
export type StoredEvent = Reply<"events">[number];
export type ToolCall = Schemas["ToolCallInput"];
export type Advice = Schemas["Advice"];
export type RunSummary = Schemas["RunSummary"];
export type UserSummary = Schemas["UserSummary"];
export type Removal = Schemas["Removal"];
