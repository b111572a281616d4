// Correcting and forgetting. Each first shows what would be withdrawn.

import { post } from "./api.js";
import { confirmFirst } from "./dialogs.js";
import { h } from "./dom.js";
import { count, cut } from "./format.js";
import { checkField, textArea } from "./forms.js";
import { flash } from "./parts.js";
import { go, refresh, to } from "./route.js";

const LISTED = 10;
const REMOVED = {
  events: ["event"],
  memories: ["memory", "memories"],
  conclusions: ["conclusion"],
  questions: ["stored question"],
  model_inputs: ["copy in a model input", "copies in model inputs"],
  dead_letters: ["dead letter"],
};

const tally = (removal) =>
  Object.entries(REMOVED)
    .filter(([name]) => removal[name])
    .map(([name, nouns]) => count(removal[name], ...nouns))
    .join(", ");

const mayChange = ({ user_id }, access) =>
  !access.read_only && (!access.user_id || access.user_id === user_id);

/** The buttons for one memory. `after` is called once it has been forgotten. */
export function memoryButtons(memory, access, after) {
  const correctable = ["note", "message"].includes(memory.kind) && !memory.replaced_at;
  return h(
    "div.buttons",
    correctable &&
      mayChange(memory, access) &&
      h("button", { onclick: () => correct(memory) }, "Correct"),
    forgetButton(memory, access, "memory", after),
  );
}

export function forgetButton(it, access, noun, after = refresh) {
  const onclick = () => forget(`Forget this ${noun}?`, it.content, { id: it.id }, after);
  return mayChange(it, access) && h("button", { onclick }, "Forget");
}

export function forgetUserButton(user_id) {
  const after = () => go(to("memories"));
  const onclick = () => forget("Forget all of this user?", user_id, { user_id }, after);
  return h("button", { onclick }, "Forget this user");
}

export function forgetEntityButton(entity) {
  const onclick = () =>
    forget("Forget all that names this?", entity, { entity }, () => go(to("entities")));
  return h("button", { onclick }, "Forget it");
}

function forget(title, what, selector, after) {
  const body = post(["forget", "preview"], selector).then((preview) => {
    const removed = tally({ ...preview, conclusions: 0 });
    return [
      h("p.said", { dir: "auto" }, cut(what, 300)),
      h("p", removed && `This removes ${removed}. `, "It cannot be undone."),
      withdrawn(preview),
      doubtful(preview.unsure),
    ];
  });
  confirmFirst({ title, body, label: "Forget", kind: "danger" }, async (form) => {
    const ticked = [...form.querySelectorAll(":checked")].map(({ name }) => ({ id: name }));
    const sum = {};
    for (const each of [...ticked, selector]) {
      const removal = await post(["forget"], each);
      for (const name in REMOVED) sum[name] = (sum[name] ?? 0) + removal[name];
    }
    flash("good", `Forgotten: ${tally(sum) || "nothing"}.`);
    after();
  });
}

function correct({ id, content }) {
  const body = post(["forget", "preview"], { id }).then((preview) => [
    textArea("What is true", "content", content, { rows: 4, dir: "auto" }),
    h("p", "The old words are kept, marked as wrong, and are never given to agents again."),
    withdrawn(preview),
  ]);
  confirmFirst({ title: "Correct this memory", body, label: "Save" }, async (form) => {
    const { value } = form.elements.content;
    if (!value.trim()) throw new Error("Write what is true, or forget the memory instead.");
    await post(["memories", id, "correct"], { content: value });
    flash("good", "Corrected.");
    refresh();
  });
}

function doubtful(mentions) {
  const about = "These may hold an ordinary word, and not the name. Tick those that should go too:";
  return (
    mentions.length > 0 && [
      h("p", about),
      mentions.map((each) => checkField(each.excerpt, each.id)),
    ]
  );
}

function withdrawn({ withdrawn: all, conclusions }) {
  if (!conclusions) return h("p.quiet", "No conclusion rests on it.");
  const items = all.slice(0, LISTED).map((each) => h("li", cut(each.content, 200)));
  const rest = conclusions - items.length;
  return [
    h("p", `${count(conclusions, "conclusion")} will be withdrawn:`),
    h("ul.lines", items, rest > 0 && h("li", `and ${rest} more`)),
    h("p.quiet", "Any that the remaining evidence bears out is drawn again."),
  ];
}
