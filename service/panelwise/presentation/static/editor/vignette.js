// The scenario as prose. The admin reads {Birth weight}, the draft holds {@key}, and the study
// gets {birth_weight}, so that renaming a factor reaches the text.

import { element } from "../api.js";

const BRACES = /\{\{|\}\}|\{([^{}\n]*)\}|[{}]/g;

/** `names` gives each factor's name by its key. Of several sets, the first that knows a name counts. */
export function heldVignette(text, ...names) {
  const plain = (name) => name.trim().toLowerCase();
  const keyOf = (name) => names.flatMap(Object.entries).find(([, own]) => plain(own) === plain(name))?.[0];
  return text.replace(BRACES, (whole, name) => (name && keyOf(name) ? `{@${keyOf(name)}}` : whole));
}

const keyIn = (name) => name?.match(/^@(\w+)$/)?.[1];

export const writtenVignette = (held, names) => held.replace(BRACES, (whole, name) => (names[keyIn(name)] ? `{${names[keyIn(name)]}}` : whole));

export const isInVignette = (held, key) => [...held.matchAll(BRACES)].some(([, name]) => keyIn(name) === key);

/** As `panelwise_design/vignette.py` has it: a unit that the text gives is not given twice. */
function givesUnit(following, unit) {
  const singular = unit.replace(/(?<=\w\w)s$/, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^(-[\\p{L}\\d]|\\s*${singular}s?(?![\\p{L}\\d]))`, "iu").test(following);
}

/** `levels` has each factor's level and unit by its key. What is at fault is marked. */
export function vignettePreview(held, levels, withUnit) {
  const parts = [];
  let start = 0;
  for (const { 0: whole, 1: name, index } of held.matchAll(BRACES)) {
    parts.push(held.slice(start, index));
    start = index + whole.length;
    const own = levels[keyIn(name)];
    if (own) parts.push(element("strong", {}, withUnit(own.level, givesUnit(held.slice(start), own.unit) ? "" : own.unit)));
    else parts.push(["{{", "}}"].includes(whole) ? whole[0] : element("mark", {}, whole));
  }
  return element("p", { className: "prose" }, ...parts, held.slice(start));
}

/** A button for each factor that the text lacks, which puts it at the cursor. */
export function factorsToPlace(box, held, names) {
  const place = (name) => {
    box.setRangeText(`{${name}}`, box.selectionStart, box.selectionEnd, "end");
    box.focus();
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  return Object.entries(names)
    .filter(([key]) => !isInVignette(held, key))
    .map(([, name]) => element("button", { type: "button", className: "button small", ariaLabel: `Put ${name} in the text`, onclick: () => place(name) }, `+ ${name}`));
}
