import { element } from "../api.js";
import { div } from "./controls.js";
import { factorName, levelsOf } from "./draft.js";

/** A scenario as an expert would read it. `positions` holds each option's levels. */
export function preview(draft, positions) {
  const { keys, pickOne } = draft;
  const options = pickOne ? draft.options.map(({ text }, j) => text.trim() || `Option ${j + 1}`) : [""];
  const number = new Intl.NumberFormat(keys.language ?? "en", { useGrouping: false, maximumFractionDigits: 12 });
  const rows = draft.factors.map((factor, f) => {
    const levels = levelsOf(factor);
    const unit = factor.keys.unit ?? "";
    const cells = options.map((_, j) => {
      const level = levels[(positions[j]?.[f] ?? j) % levels.length] ?? "…";
      return element("td", {}, `${typeof level === "number" ? number.format(level) : level}${unit === "%" ? "" : " "}${unit}`);
    });
    return element("tr", {}, element("th", { scope: "row" }, factorName(factor, f)), ...cells);
  });
  const names = options.map((name) => element("th", { scope: "col" }, name));
  const head = pickOne ? element("thead", {}, element("tr", {}, element("td"), ...names)) : "";
  const answers = pickOne ? [...options, keys.opt_out] : [keys.positive?.trim() || "Yes", keys.negative?.trim() || "No"];
  return [
    keys.context ? element("p", { className: "prose small muted" }, keys.context) : "",
    element("div", { className: "table-scroll profile", role: "group", ariaLabel: "A scenario", tabIndex: 0 },
      element("table", {}, head, element("tbody", {}, ...rows))),
    element("p", {}, element("strong", {}, keys.question?.trim() || "Your question goes here.")),
    div("answers", ...answers.filter(Boolean).map((answer) => element("span", {}, answer))),
  ];
}
