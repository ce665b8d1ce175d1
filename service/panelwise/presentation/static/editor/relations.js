// What ties factors together: forbidden combinations, knockouts, interactions and nests.

import { element } from "../api.js";
import { button, div, faultsOf, field, hint, iconButton, menu, redraw, text, tick } from "./controls.js";
import { factorName, nestMembers, takesMany } from "./draft.js";
import { byKey, filled } from "./entries.js";
import { decisionsOf } from "./response.js";

const factorChoices = (draft) => draft.factors.map((factor, f) => [factor.key, factorName(factor, f)]);
const firstLevel = (factor) => [factor.levels[0]?.key ?? ""];
const conditionOn = (factor) => ({ factor: factor.key, comparison: "==", levels: firstLevel(factor) });

function remover(name, list, i, focus) {
  return iconButton(`Remove ${name}`, "close", () => list.splice(i, 1) && focus);
}

export function ruleList(draft, frozen, comparisons) {
  const add = () => {
    const r = draft.rules.push({ conditions: draft.factors.slice(0, 2).map(conditionOn) }) - 1;
    return `rule-${r}-0-factor`;
  };
  const rules = draft.rules.map((rule, r) => {
    const body = when(draft, rule, `rule-${r}`, frozen, comparisons);
    const head = div("row between", element("strong", {}, `${r + 1}. Never show a scenario in which`),
      !frozen && remover(`combination ${r + 1}`, draft.rules, r, "add-rule"));
    return element("fieldset", { className: "field rule", ariaLabel: `Combination ${r + 1}`, disabled: frozen && Boolean(rule.conditions) },
      head, faultsOf(`forbid[${r}]`, div("stack tight", ...body)));
  });
  if (frozen) return rules.length ? rules : [hint("None.")];
  return [...rules, button("Add combination", "plus", add, { id: "add-rule", kind: "", disabled: !draft.factors.length })];
}

export function knockoutList(draft, frozen, comparisons) {
  const answers = decisionsOf(draft.asked);
  const add = () => {
    const k = draft.knockouts.push({ conditions: [conditionOn(draft.factors[0])], answer: answers?.[0]?.[0] ?? "", reason: "" }) - 1;
    return `knockout-${k}-0-factor`;
  };
  const answerOf = (rule, properties) => {
    if (!answers) return text(rule, "answer", properties);
    const gone = answers.some(([key]) => key === rule.answer) ? [] : [[rule.answer, "Choose one"]];
    return menu([...gone, ...answers], rule.answer, (answer) => (rule.answer = answer), properties);
  };
  const knockouts = draft.knockouts.map((rule, k) => {
    const id = `knockout-${k}`;
    const own = (key) => ({ id: `${id}-${key}`, name: `knockouts[${k}].${key}` });
    const head = div("row between", element("strong", {}, `${k + 1}. The protocol settles a case in which`),
      !frozen && remover(`knockout ${k + 1}`, draft.knockouts, k, "add-knockout"));
    const body = faultsOf(`knockouts[${k}].when`, div("stack tight", ...when(draft, rule, id, frozen, comparisons)));
    return element("fieldset", { className: "field rule", ariaLabel: `Knockout ${k + 1}` }, head,
      element("fieldset", { className: "field", disabled: frozen && Boolean(rule.conditions), ariaLabel: `Conditions of knockout ${k + 1}` }, body),
      div("grid fields",
        field("Its answer", answerOf(rule, { ...own("answer"), disabled: frozen })),
        field("Its reason", text(rule, "reason", own("reason")), "Clinicians read this in place of a share.")));
  });
  if (frozen) return knockouts.length ? knockouts : [hint("None.")];
  const adder = button("Add knockout", "plus", add, { id: "add-knockout", kind: "", disabled: !draft.factors.length || draft.pickOne });
  return [...knockouts, div("field", faultsOf("knockouts", div("", adder)))];
}

/** The controls of a rule's condition. Their ids begin with `stem`. */
const when = (draft, rule, stem, frozen, comparisons) =>
  rule.conditions ? conditions(draft, rule.conditions, stem, frozen, comparisons) : formula(rule, stem);

function formula(rule, stem) {
  const help = "This rule is more than menus can say. It names factors by their column names.";
  return [element("p", { id: `${stem}-words` }, rule.words), field("As a formula", text(rule, "text", { id: stem }), help)];
}

function conditions(draft, list, stem, frozen, comparisons) {
  const rows = list.map((condition, c) => {
    const id = (part) => `${stem}-${c}-${part}`;
    const factor = byKey(draft.factors, condition.factor);
    const setFactor = (key) => {
      list[c] = conditionOn(byKey(draft.factors, key));
      redraw(id("factor"));
    };
    const setComparison = (comparison) => {
      condition.comparison = comparison;
      if (!takesMany(condition)) condition.levels = condition.levels.length ? [condition.levels[0]] : firstLevel(factor);
      redraw(id("comparison"));
    };
    return div("condition",
      element("span", { className: "hint" }, c ? "and" : ""),
      menu(factorChoices(draft), factor.key, setFactor, { id: id("factor"), ariaLabel: `Factor of condition ${c + 1}` }),
      menu(comparisons, condition.comparison, setComparison, { id: id("comparison"), ariaLabel: `Comparison of condition ${c + 1}` }),
      levelChoice(factor, condition, `Level of condition ${c + 1}`),
      !frozen && list.length > 1 && remover(`condition ${c + 1}`, list, c, `${stem}-add`));
  });
  const add = () => {
    const unused = draft.factors.find(({ key }) => !list.some((condition) => condition.factor === key));
    return `${stem}-${list.push(conditionOn(unused ?? draft.factors[0])) - 1}-factor`;
  };
  return [...rows, !frozen && button("Add condition", "plus", add, { id: `${stem}-add`, kind: "quiet small" })];
}

function levelChoice(factor, condition, ariaLabel) {
  const own = filled(factor.levels).map((level) => [level.key, `${level.text} ${factor.keys.unit ?? ""}`.trim()]);
  const others = condition.levels.filter((key) => !own.some(([known]) => known === key));
  const choices = [...own, ...others.map((key) => [key, byKey(factor.levels, key)?.text ?? key])];
  if (!takesMany(condition)) return menu(choices, condition.levels[0], (key) => (condition.levels = [key]), { ariaLabel });
  const toggle = (key) => (on) => (condition.levels = on ? [...condition.levels, key] : condition.levels.filter((k) => k !== key));
  const boxes = choices.map(([key, label]) => tick(label, condition.levels.includes(key), toggle(key)));
  return element("div", { className: "stack tight", role: "group", ariaLabel }, ...boxes);
}

export function interactionList(draft, frozen) {
  const rows = draft.interactions.map((pair, i) => {
    const side = (s, which) =>
      menu(factorChoices(draft), pair[s], (key) => (pair[s] = key),
        { id: `pair-${i}-${s}`, ariaLabel: `${which} factor of interaction ${i + 1}`, disabled: frozen });
    const row = div("entry", side(0, "First"), element("span", { className: "hint" }, "with"), side(1, "Second"),
      !frozen && remover(`interaction ${i + 1}`, draft.interactions, i, "add-pair"));
    return div("field", faultsOf(`interactions[${i}]`, row));
  });
  if (frozen) return rows.length ? rows : [hint("None.")];
  const add = () => `pair-${draft.interactions.push(draft.factors.slice(0, 2).map(({ key }) => key)) - 1}-0`;
  return [...rows, button("Add interaction", "plus", add, { id: "add-pair", kind: "", disabled: draft.factors.length < 2 })];
}

export function nestList(draft, frozen) {
  const sources = [["", "Nothing"], ["options", "The options"], ...factorChoices(draft).map(([key, name]) => [key, `The levels of ${name}`])];
  const choose = (source) => {
    draft.nestBy = source;
    redraw("nest-by");
  };
  const members = nestMembers(draft).map(([name, member]) =>
    field(`Group of ${name}`, text(member, "nest", { id: `nest-${member.key}`, disabled: frozen })));
  return [
    field("What to group", menu(sources, draft.nestBy, choose, { id: "nest-by", name: "nest_factor", disabled: frozen })),
    div("field", faultsOf("nests", div("grid fields", ...members)), members.length && hint("Give the same group name to those that are alike.")),
  ];
}
