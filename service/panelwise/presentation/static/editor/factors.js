import { confirmed, element } from "../api.js";
import { numberOf } from "../numbers.js";
import { button, div, entryList, faultsOf, field, group, hint, menu, movers, text, tick } from "./controls.js";
import { doubtAbout, factorName, factorOf, hasNumbers, idsOf, isNumeric, releaseLevel, removeFactor } from "./draft.js";
import { filled } from "./entries.js";
import { raisedBy } from "./response.js";

const CODINGS = [
  ["levels", "Each level has its own weight"],
  ["steps", "Equal steps from level to level"],
  ["linear", "A straight line in the number"],
  ["quadratic", "A curve in the number, which may turn"],
  ["log", "Each doubling of the number counts the same"],
];

/** The ids of the folds that are open, which outlive a redraw. */
const unfolded = new Set();

function fold(id, className, summary, ...children) {
  const details = element("details", { id, className, open: unfolded.has(id) }, summary, div("stack", ...children));
  details.ontoggle = () => unfolded[details.open ? "add" : "delete"](id);
  return details;
}

export const unfold = (factor) => unfolded.add(`factor-${factor.key}`);

export function factorList(draft, frozen) {
  const add = () => {
    const factor = factorOf();
    draft.factors.push(factor);
    unfold(factor);
    return `label-${factor.key}`;
  };
  const list = div("factors", ...draft.factors.map((_, f) => factorFold(draft, f, frozen)));
  return [div("field", faultsOf("factors", list)), frozen ? "" : button("Add factor", "plus", add, { id: "add-factor", kind: "" })];
}

function factorFold(draft, f, frozen) {
  const factor = draft.factors[f];
  const { key, keys } = factor;
  const own = (name, more) => ({ id: `${name}-${key}`, name: `factors[${f}].${name}`, ...more });
  const choice = (name, choices) => menu(choices, keys[name], (value) => (keys[name] = value), own(name, { disabled: frozen }));
  const beside = (level, row) =>
    text(level, "frequency", { id: `frequency-${level.key}`, className: "frequency", ariaLabel: `How common: row ${row}`, placeholder: "How common", inputMode: "decimal" });
  const levels = entryList(factor.levels, "Level", { id: `add-level-${key}`, frozen, rewordable: typeof factor.saved[0] === "string", beside, onRemove: (level) => releaseLevel(draft, level) });
  const frequencies = div("field", faultsOf(`factors[${f}].frequencies`, hint("", `shares-${key}`)));
  const end = (i, label) => field(label, text(factor.accepts, i, { id: `accepts-${i}-${key}` }));
  const accepts = group(
    "Range that a case may have",
    faultsOf(`factors[${f}].accepts`, div("grid fields", end(0, "Lowest"), end(1, "Highest"))),
    hint("When assessing, a number beyond the end levels is refused. Within this range it counts as the end level."),
  );
  accepts.id = `accepts-${key}`;
  const asWords = tick("These levels are words", factor.asWords, (on) => (factor.asWords = on), { id: `words-${key}`, disabled: frozen },
    "Such as grades, or 0, 1 and “2 or more”. A case must then have one of them.");
  const sacred = tick("Sacred", keys.sacred, (on) => (keys.sacred = on), own("sacred", { disabled: frozen }),
    "Experts may refuse to trade a loss on this factor for gains on others. Only the taboo model uses this.");
  const remove = async () => {
    const question = `Remove “${factorName(factor, f)}”, with the interactions, combinations and knockouts that use it?`;
    if (filled(factor.levels).length && !(await confirmed(question, "Remove"))) return undefined;
    removeFactor(draft, factor);
    return "add-factor";
  };
  return fold(
    `factor-${key}`,
    "factor",
    element("summary", {}, element("strong"), element("span", { className: "hint" })),
    div("name-and-unit",
      field("Name", text(keys, "label", own("label", { required: !keys.id, placeholder: keys.id ?? "Such as Birth weight" }))),
      field("Unit", text(keys, "unit", own("unit", { placeholder: "Optional" })))),
    group("Levels, in order", faultsOf(`factors[${f}].levels`, levels), hint("", `kind-${key}`), asWords),
    frequencies,
    field("Direction", choice("direction", [["unknown", ""], ["raises", ""], ["lowers", ""]]),
      "What you expect. It shapes the design, and you are told if the answers go against it. Experts do not see it."),
    field("Definition", text(keys, "help", own("help", { tag: "textarea", rows: 2 })), "Optional. Experts can read it beside each scenario. It takes Markdown, as the introduction does."),
    field("Section", text(keys, "section", own("section", { placeholder: draft.factors[f - 1]?.keys.section ? `Such as ${draft.factors[f - 1].keys.section}` : "" })),
      "Optional. A heading, such as History, above neighbouring factors that share it."),
    fold(`more-${key}`, "", element("summary", {}, "More settings"),
      field("How the levels count", choice("coding", CODINGS), "A weight for each level assumes least. The others need fewer answers."),
      accepts,
      div("field", sacred),
      field("Column name in tables", text(keys, "id", own("id", { disabled: frozen })), "Made for you. Change it only to match a table that you have.")),
    !frozen && div("row between",
      div("row", ...movers(draft.factors, f, "factor")),
      button("Remove factor", "close", remove, { id: `remove-${key}`, kind: "quiet danger small" })),
  );
}

function sharesOf(factor) {
  const levels = filled(factor.levels);
  const numbers = levels.map(({ frequency = "" }) => numberOf(frequency.replace(/%\s*$/, "")));
  if (!levels.length || !numbers.every((number) => number > 0)) {
    return "Optional: how common each level is on your ward, as counts or percentages. Left empty, all are equally common.";
  }
  const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });
  const total = numbers.reduce((sum, number) => sum + number);
  return `On the ward: ${levels.map((level, i) => `${level.text} ${percent.format(numbers[i] / total)}`).join(" · ")}. A model keeps the figures that it was fitted with.`;
}

/** Updates the words that follow from what is typed, without touching the fields themselves. */
export function describeFactors(draft) {
  const ids = idsOf(draft);
  const outcome = draft.pickOne ? "being chosen" : raisedBy(draft.asked);
  const directions = ["No expectation, or no order", `Later levels make ${outcome} more likely`, `Later levels make ${outcome} less likely`];
  for (const [f, factor] of draft.factors.entries()) {
    const part = (name) => document.getElementById(`${name}-${factor.key}`);
    const [name, levels] = part("factor").firstChild.children;
    const texts = filled(factor.levels).map((level) => level.text);
    const numeric = isNumeric(factor);
    name.textContent = factorName(factor, f);
    levels.textContent = `${texts.join(" · ")} ${factor.keys.unit ?? ""}`;
    part("id").placeholder = ids[factor.key];
    part("accepts").hidden = !numeric;
    part("words").closest("label").hidden = !factor.asWords && !hasNumbers(factor);
    part("kind").textContent = numeric
      ? "These are numbers, so a case to assess may lie between them."
      : doubtAbout(factor) || (texts.length && texts.every((level) => /^\s*[-+−]?\d/.test(level))
        ? "These count as words. For numbers, type only the number, and put its unit under Unit."
        : "Two to four levels work best. The others are compared with the first.");
    part("shares").textContent = sharesOf(factor);
    directions.forEach((words, i) => (part("direction").options[i].text = words));
    for (const option of [...part("coding").options].slice(2)) option.disabled = !numeric && !option.selected;
  }
}
