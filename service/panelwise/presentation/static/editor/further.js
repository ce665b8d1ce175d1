// Further questions about the same scenario. Each has the main question's controls for its kind of answer.

import { confirmed, element } from "../api.js";
import { button, div, faultsOf, field, movers, text } from "./controls.js";
import { furtherOf, idsOf } from "./draft.js";
import { responseFields } from "./response.js";

export function furtherList(draft, frozen) {
  const add = () => `further-${draft.also[draft.also.push(furtherOf()) - 1].key}`;
  const list = div("stack loose", ...draft.also.map((_, q) => furtherFields(draft, q, frozen)));
  return [div("field", faultsOf("also", list)), frozen || draft.pickOne ? "" : button("Add a question", "plus", add, { id: "add-further", kind: "" })];
}

function furtherFields(draft, q, frozen) {
  const further = draft.also[q];
  const [id, at, name] = [`further-${further.key}`, `also[${q}].`, `Question ${q + 2}`];
  const remove = async () => {
    if (further.question.trim() && !(await confirmed(`Remove “${further.question}”?`, "Remove"))) return undefined;
    draft.also.splice(q, 1);
    return "add-further";
  };
  const column = text(further, "id", { id: `${id}-id`, name: `${at}id`, disabled: frozen });
  column.onfocus = () => (column.placeholder = idsOf(draft)[further.key]);
  return element("div", { className: "stack further", role: "group", ariaLabel: name },
    field(name, text(further, "question", { id, name: `${at}question`, required: true, placeholder: "Such as What is the chance of leaving hospital alive?" })),
    ...responseFields(further.asked, { id, at, frozen, language: draft.keys.language }),
    element("details", {}, element("summary", {}, "More settings"),
      field("Column name in tables", column, "Made for you. Change it only to match a table that you have.")),
    frozen ? "" : div("row between",
      div("row", ...movers(draft.also, q, "question")),
      button("Remove question", "close", remove, { id: `${id}-remove`, kind: "quiet danger small" })));
}
