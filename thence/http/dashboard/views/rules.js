import { ACTIONS } from "../advice.js";
import { everything, get, mayRule, remove } from "../api.js";
import { condition } from "../criteria.js";
import { confirmFirst } from "../dialogs.js";
import { h } from "../dom.js";
import { badge, card, dotted, empty, flash, heading, link, prose } from "../parts.js";
import { refresh, to } from "../route.js";
import { pageOf } from "../tables.js";

const IN_GIT =
  "To keep them in git, run `thence rules export`. `thence rules apply` replaces all of these " +
  "with those of a file.";

export default async function rules(_, access) {
  const [file, lessons] = await Promise.all([get(["rules"]), everything(["lessons"])]);
  const drawnHere = new Set(lessons.map((each) => each.id));
  const { rows, pager, none } = pageOf(
    file.rules.filter((each) => !(each.learned && drawnHere.has(each.id))),
  );
  return [
    heading("Rules", "What people have written. Unlike a lesson, a rule needs no evidence."),
    mayRule(access) && h("div.buttons", h("a.button", { href: to("rule") }, "Write a rule")),
    none
      ? empty("No rules yet", "Write one here, or run `thence rules apply FILE`.")
      : [
          card(
            null,
            h(
              "ol.items.acting",
              rows.map((each) => item(each, access)),
            ),
          ),
          h("p.quiet", prose(IN_GIT)),
        ],
    pager,
  ];
}

function item(rule, access) {
  const { id, tool, when, action, text, learned } = rule;
  return h(
    "li",
    h(
      "div",
      h("div.title", { dir: "auto" }, link("rule", { id }, text)),
      dotted(
        badge(action, ACTIONS[action]),
        h("code", tool),
        condition(when),
        learned && "a lesson from a file",
        id,
      ),
    ),
    mayRule(access) && h("button", { onclick: () => drop(rule) }, "Remove"),
  );
}

function drop({ id, text }) {
  const body = [
    h("p.said", { dir: "auto" }, text),
    h("p", "Calls are no longer checked against it."),
  ];
  confirmFirst({ title: "Remove this rule?", body, label: "Remove", kind: "danger" }, async () => {
    await remove(["rules", id]);
    flash("good", "The rule is removed.");
    refresh();
  });
}
