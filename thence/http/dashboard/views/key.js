import { apiKey } from "../api.js";
import { h } from "../dom.js";
import { card, heading, notice, prose } from "../parts.js";
import { refresh } from "../route.js";

export default function key() {
  const refused = apiKey.get() !== null;
  apiKey.clear();
  const input = h("input", {
    type: "password",
    autocomplete: "current-password",
    "aria-label": "API key",
    placeholder: "thence_key_…",
    pattern: "\\s*[!-~]+\\s*", // what a header can carry
    required: true,
    "data-focus": true,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    apiKey.set(input.value.trim());
    refresh();
  };
  return [
    heading("Enter an API key", "It is kept in this tab only, until you close it."),
    refused && notice("bad", "That key is not known, or was revoked."),
    card(
      null,
      h("form.query", { onsubmit }, h("div.row", input, h("button.primary", "Continue"))),
      h("p.quiet", prose("To make one, run `thence keys create --read-only` where Thence runs.")),
    ),
  ];
}
