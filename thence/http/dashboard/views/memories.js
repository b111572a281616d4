import { users } from "../api.js";
import { h } from "../dom.js";
import { forgetUserButton, memoryButtons } from "../editing.js";
import { capital, count, cut, moment, words } from "../format.js";
import { choiceField, form, textField } from "../forms.js";
import { card, dotted, empty, heading, memoryLink, whose } from "../parts.js";
import { go, to } from "../route.js";
import { page } from "../tables.js";
import { nothingYet } from "../welcome.js";

const TYPES = ["profile", "behavior", "knowledge", "skill", "event", "tool"];

export default async function memories({ user, type }, access) {
  const [{ rows, pager, total, none }, people] = await Promise.all([
    page(["memories"], { user_id: user, memory_type: type }),
    users(access),
  ]);
  const top = heading("Memories", "What still holds, the newest first.");
  if (none && !user && !type) {
    return [top, await nothingYet("No memories yet", "Publish events, or an agent's logs:")];
  }
  const suggestions = people.map((each) => each.user_id);
  const types = TYPES.map((each) => [each, capital(each)]);
  const filters = form(
    "form.fields",
    { submit: (given) => go(to("memories", given)) },
    !access.user_id && textField("User", "user", user, { suggestions, placeholder: "Everyone" }),
    choiceField("Type", "type", type, types),
    h("button", "Filter"),
  );
  const whose = user ?? access.user_id;
  const held = count(total, "memory", "memories");
  const summary = h(
    "div.summary",
    h("span", whose ? `${held} that ${whose} can be told: their own, and shared ones` : held),
    whose && !access.read_only && forgetUserButton(whose),
  );
  const list = h(
    "ol.items.acting",
    rows.map((memory) => item(memory, access)),
  );
  const nothing = empty("No such memories", "Try another user or type.");
  return [top, filters, summary, none ? nothing : card(null, list), pager];
}

function item(memory, access) {
  const { id, content, speaker, kind, time } = memory;
  const text = cut(speaker ? `${speaker}: ${content}` : content, 320) || id;
  return h(
    "li",
    h(
      "div",
      h("div.title", { dir: "auto" }, memoryLink(id, text)),
      dotted(whose(memory), words(kind), moment(time)),
    ),
    memoryButtons(memory, access),
  );
}
