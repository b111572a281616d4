/** Sends requests to a Thence server, and turns its refusals into one kind of error. */

/** Why a request failed. `code` is the server's, or `unavailable` if it did not answer. */
export class ThenceError extends Error {
  override readonly name: string = "ThenceError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export interface Address {
  url: string;
  apiKey: string | undefined;
  namespace: string;
  userId: string | undefined;
  fetch: typeof fetch;
}

export interface Sending {
  query?: Record<string, unknown>;
  /** Sent as JSON. Without it, the request is a GET. */
  body?: unknown;
  timeoutMs?: number;
}

/** For a call that waits for nothing. Long enough for the largest batch and a slow disk. */
const REPLY_MS = 30_000;
const SERVER_MARK = "X-Thence-Protocol";

export async function send<Reply>(to: Address, path: string, sending: Sending): Promise<Reply> {
  const { query, body, timeoutMs = REPLY_MS } = sending;
  const url = new URL(`${to.url}/v1/namespaces/${segment("namespace", to.namespace)}/${path}`);
  const named = { ...query, ...(to.userId === undefined ? {} : { user_id: to.userId }) };
  for (const [name, value] of Object.entries(named)) {
    if (value !== undefined && value !== null) url.searchParams.set(name, String(value));
  }
  const request: RequestInit = {
    method: body === undefined ? "GET" : "POST",
    body: body === undefined ? null : JSON.stringify(body),
    headers: {
      "content-type": "application/json",
      ...(to.apiKey ? { authorization: `Bearer ${to.apiKey}` } : {}),
    },
    redirect: "manual", // the key goes to no other address
    signal: AbortSignal.timeout(timeoutMs),
  };
  let reply: Response;
  let text: string;
  try {
    reply = await to.fetch(url, request);
    text = await reply.text();
  } catch (cause) {
    const fault = request.signal?.aborted ? "did not answer in time" : "is not answering";
    throw new ThenceError("unavailable", `The server at ${to.url} ${fault}.`, { cause });
  }
  return read(to, reply, text) as Reply;
}

function read(to: Address, reply: Response, text: string): unknown {
  if (reply.status === 413 && !reply.headers.has(SERVER_MARK)) {
    throw new ThenceError("limit_exceeded", `The body is over the limit of a proxy at ${to.url}.`);
  }
  let value: { error: string; detail: string } | undefined;
  try {
    value = reply.headers.has(SERVER_MARK) ? JSON.parse(text || "{}") : undefined;
  } catch {}
  if (value === undefined) {
    const stranger = `What answers at ${to.url} is not Thence (status ${reply.status}).`;
    throw new ThenceError("unavailable", `${stranger} Check the address, and any proxy.`);
  }
  if (!reply.ok) throw new ThenceError(value.error, value.detail);
  return value;
}

/** A name as one part of a path. `fetch` would resolve `..`, however it was encoded. */
export function segment(what: string, name: string): string {
  if (typeof name !== "string" || /^\.{0,2}$|\p{Surrogate}/u.test(name)) {
    throw new ThenceError("invalid_input", `${what}: ${JSON.stringify(name)} cannot be a name`);
  }
  return encodeURIComponent(name);
}

/** Whether one request was at fault. Sending it again will not help, and others may succeed. */
export function isRefusal(error: unknown): boolean {
  const codes = ["invalid_input", "limit_exceeded", "malformed", "forbidden"];
  return error instanceof ThenceError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
