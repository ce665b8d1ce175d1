import { element } from "../api.js";
import { div } from "./controls.js";
import { factorName, levelsOf } from "./draft.js";
import { buttonsOf, keysOf } from "./response.js";
import { vignettePreview } from "./vignette.js";

/** A scenario as an expert would read it. `positions` holds each option's levels. */
export function preview(draft, positions) {
  const { keys, pickOne } = draft;
  const options = pickOne ? draft.options.map(({ text }, j) => text.trim() || `Option ${j + 1}`) : [""];
  const number = new Intl.NumberFormat(keys.language ?? "en", { useGrouping: false, maximumFractionDigits: 12 });
  const withUnit = (level, unit) => `${typeof level === "number" ? number.format(level) : level}${unit && unit !== "%" ? " " : ""}${unit}`;
  const profiles = options.map((_, j) =>
    Object.fromEntries(draft.factors.map((factor, f) => {
      const levels = levelsOf(factor);
      return [factor.key, { level: levels[(positions[j]?.[f] ?? j) % levels.length] ?? "…", unit: factor.keys.unit?.trim() ?? "" }];
    })));
  const sectionOf = (f) => draft.factors[f]?.keys.section?.trim();
  const rows = draft.factors.flatMap((factor, f) => {
    const cells = profiles.map(({ [factor.key]: { level, unit } }) => element("td", {}, withUnit(level, unit)));
    const row = element("tr", {}, element("th", { scope: "row" }, factorName(factor, f)), ...cells);
    if (!sectionOf(f) || sectionOf(f) === sectionOf(f - 1)) return [row];
    return [element("tr", { className: "section" }, element("th", { colSpan: options.length + 1 }, sectionOf(f))), row];
  });
  const prose = profiles.flatMap((profile, j) => [pickOne ? element("h3", {}, options[j]) : "", vignettePreview(draft.vignette, profile, withUnit)]);
  const names = options.map((name) => element("th", { scope: "col" }, name));
  const head = pickOne ? element("thead", {}, element("tr", {}, element("td"), ...names)) : "";
  return [
    keys.context ? element("p", { className: "prose small muted" }, keys.context) : "",
    element("div", { className: "table-scroll profile", role: "group", ariaLabel: "A scenario", tabIndex: 0 },
      ...(draft.vignette.trim() ? prose : [element("table", {}, head, element("tbody", {}, ...rows))])),
    ...asking(keys.question, draft.asked, keys.language, pickOne && [...options, keys.opt_out]),
    ...draft.also.flatMap(({ question, asked }) => asking(question, asked, keys.language)),
  ];
}

function asking(question, asked, language, options) {
  const answers = options || buttonsOf(asked, language);
  const ends = !options && answers.length && keysOf(asked).response?.ends;
  return [
    element("p", {}, element("strong", {}, question?.trim() || "Your question goes here.")),
    div(answers.every((answer) => answer?.length <= 3) ? "answers points" : "answers", ...answers.filter(Boolean).map((answer) => element("span", {}, answer))),
    ends ? div("row between small", ...ends.map((words, i) => element("span", {}, `${answers.at(-i)} = ${words}`))) : "",
  ];
}
