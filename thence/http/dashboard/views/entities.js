import { h } from "../dom.js";
import { number } from "../format.js";
import { card, empty, heading, link, page, queryForm, table } from "../parts.js";
import { go, to } from "../route.js";

const COLUMNS = {
  Name: ({ name, aliases }) => [
    h("div.title", link("entity", { id: name }, name)),
    aliases.length > 0 && h("div.meta", `also ${aliases.join(", ")}`),
  ],
  Type: (row) => row.type,
  ">Memories": (row) => number(row.memories),
};

export default async function entities() {
  const { rows, pager, none } = await page(["entities"]);
  const field = { label: "Name", placeholder: "A name or an alias", action: "Open" };
  return [
    heading("Entities", "The people and things that memories name, the most often named first."),
    none
      ? empty(
          "No entities yet",
          "They are found in the text of notes and messages. Publish some with `thence publish FILE`.",
        )
      : [
          queryForm(field, ({ q }) => go(to("entity", { id: q }))),
          card(null, table(COLUMNS, rows)),
        ],
    pager,
  ];
}
