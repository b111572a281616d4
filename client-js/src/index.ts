export { Client, type ClientOptions, type SoFar } from "./client.js";
export { CallStoppedError, type LiveCall, Run, type RunOptions } from "./run.js";
export type {
  Advice,
  Removal,
  RunSummary,
  StoredEvent,
  ThenceEvent,
  ToolCall,
  UserSummary,
} from "./types.js";
export { ThenceError } from "./wire.js";
