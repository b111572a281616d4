// Asks after the stack's health every few seconds, for all that shows it.

import { get } from "./api.js";

const CHECK_EVERY_MS = 3000;

const watchers = new Map();
let latest = 0;

/** A server that does not answer has a status too. */
export const readStatus = () =>
  get(["status"]).catch(({ message }) => ({
    state: "unreachable",
    problems: [message],
    warnings: [],
  }));

/** Calls `show` with each new status, until `element` is found to have left the page. */
export const watchStatus = (element, show) => watchers.set(element, show);

/** Asks now, and from then on. */
export async function checkStatus() {
  const turn = ++latest;
  for (const element of watchers.keys()) if (!element.isConnected) watchers.delete(element);
  if (watchers.size && !document.hidden) {
    const status = await readStatus();
    if (turn !== latest) return;
    for (const show of watchers.values()) show(status);
  }
  setTimeout(() => turn === latest && checkStatus(), CHECK_EVERY_MS);
}
