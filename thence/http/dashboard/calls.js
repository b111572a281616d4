// Real tool calls, as several views show them.

import { h } from "./dom.js";
import { asText, cut, moment } from "./format.js";
import { dotted, link } from "./parts.js";

const SHOWN_CHARS = 320;
const RESULT_CHARS = 100;

/** Opens the Preview on a call, with the history that it had in its run. */
export function tryLink({ tool, arguments: given, run_id, event_id, user_id }, text = "Try it") {
  const args = JSON.stringify(given ?? {}, null, 1);
  return link("preview", { tool, args, run: run_id, before: event_id, caller: user_id }, text);
}

/** Memories of tool calls, each leading to its step in its run. */
export function callList(calls) {
  const item = (call) => {
    const { content, tool, run_id, event_id, task, time, user_id } = call;
    const known = call.arguments != null;
    const text = cut(known ? `${tool} ${asText(call.arguments)}` : content, SHOWN_CHARS);
    const result = content.startsWith(`${tool} `) ? content.slice(tool.length + 1) : content;
    return h(
      "li",
      h(
        "div",
        h("div.title", { dir: "auto" }, link("run", { id: run_id, event: event_id }, text)),
        known &&
          h(
            `div.result.${call.call_status}`,
            { dir: "auto" },
            cut(result, call.call_status === "error" ? SHOWN_CHARS : RESULT_CHARS),
          ),
        dotted(
          moment(time),
          user_id && `user ${user_id}`,
          task && cut(task, 120),
          known && tryLink(call),
        ),
      ),
    );
  };
  return h("ol.items.calls", calls.map(item));
}
