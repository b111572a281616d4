// Calls the server that served this page.

import { fromJson } from "./format.js";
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

export const call = async (...request) => (await exchange(...request)).content;

async function exchange(method, path, { params = {}, body } = {}) {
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
  const content = await reply
    .text()
    .then(fromJson)
    .catch(() => null);
  if (reply.ok) return { content, headers: reply.headers };
  throw new Failure(reply.status, content?.detail ?? `The server answered ${reply.status}.`);
}

const within = (segments) =>
  ["v1", "namespaces", current().namespace, ...segments].map(encodeURIComponent).join("/");

/** These take the segments of a path in the current namespace. */
export const get = (segments, params) => call("GET", within(segments), { params });
export const post = (segments, body, params) => call("POST", within(segments), { body, params });
export const put = (segments, body) => call("PUT", within(segments), { body });
export const remove = (segments) => call("DELETE", within(segments));

/** A page of rows, and how many there are in all if the server says. */
export async function listing(segments, params) {
  const { content: rows, headers } = await exchange("GET", within(segments), { params });
  const total = headers.get("X-Total-Count");
  return { rows, total: total && Number(total) };
}

export const MOST_ROWS = 1000;

async function all(path, params, offset = 0) {
  const rows = await call("GET", path, { params: { ...params, limit: MOST_ROWS, offset } });
  return rows.length < MOST_ROWS
    ? rows
    : [...rows, ...(await all(path, params, offset + MOST_ROWS))];
}

/** Every page of a listing. */
export const everything = (segments, params) => all(within(segments), params);

/** Those that hold anything. A key that is tied to one user may not list them. */
export const namespaces = () =>
  all("v1/namespaces").catch((error) => (error.status === 403 ? [] : Promise.reject(error)));

/** Those with the most events. A key that is tied to one user may not list them either. */
export const users = (access) => (access.user_id ? [] : get(["users"], { limit: MOST_ROWS }));

/** Whether this key may change what all agents are told. */
export const mayRule = (access) => !access.read_only && !access.user_id;
