// Questions about the experts: how the draft holds them, and their controls.

import { element } from "../api.js";
import { numberOf } from "../numbers.js";
import { button, div, entryList, faultsOf, field, group, iconButton, menu, movers, redraw, text, tick } from "./controls.js";
import { entry, filled, newKey } from "./entries.js";

const KINDS = [["choice", "A choice"], ["number", "A number"], ["text", "Text"]];

export function aboutOf({ answers = ["", ""], bands = [], kind = "text", ...keys }) {
  return { ...keys, key: newKey(), kind, answers: answers.map((answer) => entry(answer)), bands: bands.join("; ") };
}

/** What is no number goes as it was typed, and the check names it. */
function number(typed = "") {
  if (typeof typed === "number") return typed;
  return Number.isNaN(numberOf(typed)) ? typed.trim() || undefined : numberOf(typed);
}

/** The question as a study holds it. What was typed for another kind stays behind. */
export function aboutKeys({ id = "", question, kind, required, answers, low, high, unit, bands }) {
  const own = {
    choice: { answers: filled(answers).map((answer) => answer.text.trim()) },
    number: { low: number(low), high: number(high), unit, bands: bands.split(/[;\s]+/).filter(Boolean).map((cut) => number(cut.replace(/,$/, ""))) },
  };
  return { id, question: question || undefined, kind, required: required || undefined, ...own[kind] };
}

function controls(list, a) {
  const asked = list[a];
  const [at, name] = [`about_experts[${a}]`, `question ${a + 1} about the experts`];
  const input = (key, more) => text(asked, key, { id: `about-${key}-${asked.key}`, name: `${at}.${key}`, ...more });
  const id = `about-kind-${asked.key}`;
  const kind = menu(KINDS, asked.kind, (value) => (asked.kind = value), { id, onchange: () => redraw(id) });
  const ofKind = {
    choice: () => [group("Answers to choose from", faultsOf(`${at}.answers`, entryList(asked.answers, "Answer", { id: `about-add-${asked.key}` })))],
    number: () => [
      div("grid fields", field("Lowest", input("low")), field("Highest", input("high")), field("Unit", input("unit"))),
      field("Bands begin at", input("bands", { placeholder: "Such as 5; 15" }), "Groups are made of bands, never of single numbers. Leave it empty for bands of about equal size."),
    ],
  };
  const remove = () => {
    list.splice(a, 1);
    return "add-about";
  };
  return element("div", { className: "rule stack", role: "group", ariaLabel: `Question ${a + 1} about the experts` },
    div("row between", element("strong", {}, `Question ${a + 1}`), div("row tight", ...movers(list, a, name), iconButton(`Remove ${name}`, "close", remove))),
    div("grid fields",
      field("Short name", input("id", { required: true, maxLength: 300, placeholder: "Such as specialty" }), "In tables and the report. Under a new name it is asked anew."),
      field("Answered with", kind)),
    field("What experts are asked", input("question", { placeholder: "Such as What is your specialty?" })),
    ...(ofKind[asked.kind]?.() ?? []),
    tick("An answer is required", Boolean(asked.required), (on) => (asked.required = on)));
}

export function aboutList(list) {
  const add = () => `about-id-${list[list.push(aboutOf({ kind: "choice" })) - 1].key}`;
  return [...list.map((_, a) => controls(list, a)), div("row", button("Add a question about the experts", "plus", add, { id: "add-about" }))];
}
