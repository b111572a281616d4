// Calls the server that served this page.

import { current, queryString } from "./route.js";

const KEY = "thence.key";

/** The API key lasts as long as the tab, and never enters an address. */
export const apiKey = {
  get: () => sessionStorage.getItem(KEY),
  set: (key) => sessionStorage.setItem(KEY, key),
  clear: () => sessionStorage.removeItem(KEY),
};

export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function call(method, path, { params = {}, body } = {}) {
  const headers = { "Content-Type": "application/json" };
  if (apiKey.get()) headers.Authorization = `Bearer ${apiKey.get()}`;
  let reply;
  try {
    reply = await fetch(path + queryString(params), {
      method,
      headers,
      body: JSON.stringify(body),
    });
  } catch {
    throw new Failure(0, "The server is not answering. Start it with `thence up`.");
  }
  const content = await reply.json().catch(() => null);
  if (reply.ok) return content;
  throw new Failure(reply.status, content?.detail ?? `The server answered ${reply.status}.`);
}

const within = (segments) =>
  ["v1", "namespaces", current().namespace, ...segments].map(encodeURIComponent).join("/");

/** These take the segments of a path in the current namespace. */
export const get = (segments, params) => call("GET", within(segments), { params });
export const post = (segments, body) => call("POST", within(segments), { body });
export const remove = (segments) => call("DELETE", within(segments));
