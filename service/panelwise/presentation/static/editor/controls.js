// Controls that write to the draft. They look like those of macros/fields.html.

import { element } from "../api.js";
import { entry } from "./entries.js";

export const div = (className, ...children) => element("div", { className }, ...children.filter(Boolean));
export const hint = (text, id = "") => element("p", { className: "hint", ...(id && { id }) }, text);

/** Names the study's field whose faults are shown in `box`. */
export function faultsOf(name, box) {
  box.dataset.field = name;
  box.tabIndex = -1;
  return box;
}

export function field(label, control, help) {
  if (help) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return div("field", element("label", { htmlFor: control.id }, label), control, help && hint(help, `${control.id}-hint`));
}

export function group(legend, ...children) {
  return element("fieldset", { className: "field" }, element("legend", {}, legend), ...children.filter(Boolean));
}

export function text(owner, key, { tag = "input", ...properties }) {
  return element(tag, { value: owner[key] ?? "", oninput: ({ target }) => (owner[key] = target.value), ...properties });
}

/** `choices` are [value, label] pairs. */
export function menu(choices, value, choose, properties) {
  const options = choices.map(([own, label]) => new Option(label, own, false, own === value));
  return element("select", { oninput: ({ target }) => choose(target.value), ...properties }, ...options);
}

export function tick(label, checked, choose, properties, help) {
  const box = element("input", { type: "checkbox", checked, oninput: () => choose(box.checked), ...properties });
  const words = element("span", {}, label, help ? element("span", { className: "hint" }, help) : "");
  return element("label", { className: "choice" }, box, words);
}

/** Has the editor drawn again, with the focus on the control with this id. */
export function redraw(focus) {
  document.getElementById("editor").dispatchEvent(new CustomEvent("redraw", { detail: focus }));
}

/** `act` changes the draft, and may give the id of the control to go to. */
export function button(label, symbol, act, { kind = "small", ...properties } = {}) {
  const icon = document.getElementById("icons").content.querySelector(`[data-name=${symbol}] svg`).cloneNode(true);
  const made = element("button", { type: "button", className: `button ${kind}`, ...properties }, icon, label);
  made.onclick = async () => redraw((await act()) ?? made.id);
  return made;
}

export const iconButton = (name, symbol, act, properties) =>
  button("", symbol, act, { kind: "quiet small icon-only", ariaLabel: name, title: name, ...properties });

/** The buttons that move `list[i]`. They stay enabled at the ends, so as to keep the focus. */
export function movers(list, i, name) {
  return Object.entries({ up: i - 1, down: i + 1 }).map(([way, to]) => {
    const swap = () => void (list[to] && ([list[i], list[to]] = [list[to], list[i]]));
    return iconButton(`Move ${name} ${way}`, way, swap, { id: `${way}-${list[i].key}`, ariaDisabled: String(!list[to]) });
  });
}

/** A list of names, such as a factor's levels. Enter goes on to the next, as in a spreadsheet. */
export function entryList(list, noun, { id, frozen, rewordable = false, onRemove = () => {}, beside = () => null }) {
  const add = () => `entry-${list[list.push(entry()) - 1].key}`;
  const rows = list.map((item, i) => {
    const name = `${noun} ${i + 1}`;
    const input = text(item, "text", { id: `entry-${item.key}`, ariaLabel: name, disabled: frozen && !rewordable });
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      if (item.text && (list[i + 1] || !frozen)) redraw(list[i + 1] ? `entry-${list[i + 1].key}` : add());
    };
    const remove = () => {
      onRemove(...list.splice(i, 1));
      return id;
    };
    const lower = name.toLowerCase();
    return div("entry", input, beside(item, i + 1), ...(frozen ? [] : [...movers(list, i, lower), iconButton(`Remove ${lower}`, "close", remove)]));
  });
  return div("stack tight", ...rows, !frozen && button(`Add ${noun.toLowerCase()}`, "plus", add, { id, kind: "quiet small" }));
}
