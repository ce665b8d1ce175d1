// Numbers as people type them. A browser's own number field drops a comma that it does not expect,
// and so reads 0,7 as 7: every number is typed in a text field, and read here as the server's `Notation` reads it.

/** A survey's page takes the study's language only after it has loaded. */
const decimalMark = () => (0.5).toLocaleString(document.documentElement.lang)[1];
/** With or without a sign, a currency or a unit. */
const THREE_DECIMALS = /^[^\d.,]*[1-9]\d{0,2}\.\d{3}(?![\d.,]|e[-+]?\d)/i;
const either = () => decimalMark() === "." ? /^[-+]?[1-9]\d{0,2}(,\d{3}|\.\d\d0)$/ : /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
const DECIMAL = /^[-+]?(\d+\.?|\d*[.,]\d+)(e[-+]?\d+)?$/i;
const GROUPED = /^[-+]?[1-9]\d{0,2}([.,\s'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?$/;

/** "0,5" is a half. "1,500" and "1.500" could be read in two ways, so they are NaN, as is all that is no number. */
export function numberOf(typed) {
  const text = String(typed).trim().replace(/[‐‑‒–—−]/g, "-");
  if (either().test(text)) return NaN;
  const grouping = DECIMAL.test(text) ? "" : text.match(GROUPED)?.[1];
  const number = grouping === undefined ? NaN : Number(text.replaceAll(grouping, "").replace(",", "."));
  return Number.isFinite(number) ? number : NaN;
}

/** A case's value goes to the server as text, which may have a unit. Where a point groups thousands,
 * 1.500 may mean 1500: with a comma the server refuses it. */
export function caseText(control) {
  const text = control.value.trim();
  return control.tagName === "INPUT" && THREE_DECIMALS.test(text) ? text.replace(".", decimalMark()) : text;
}

/** The server's message about a field, quoting the point that was typed and not the comma that `caseText` sent. */
export function asTyped(message, control) {
  if (control.tagName !== "INPUT" || caseText(control) === control.value.trim()) return message;
  return message.replace(/'[^'\s]*,[^']*'/g, (quoted) => quoted.replace(",", "."));
}

/** A number with a decimal point, as this page writes it. A fourth decimal keeps it from looking like thousands. */
export function localised(text) {
  if (decimalMark() === "." || !/^[-+]?\d+\.\d+$/.test(text)) return text;
  return (THREE_DECIMALS.test(text) ? `${text}0` : text).replace(".", decimalMark());
}

/** The number in a field, which may end in the field's own unit. */
export function typedNumber({ value, dataset: { unit } }) {
  const text = value.trim();
  return numberOf(unit && text.toLowerCase().endsWith(unit.toLowerCase()) ? text.slice(0, -unit.length) : text);
}

/** Lets the browser refuse a number field that holds no number, or one that is not allowed. */
export function checkNumber(field) {
  const { number: kind, min = -Infinity, max = Infinity } = field.dataset;
  const [number, words] = [typedNumber(field), document.body.dataset];
  const faults = [
    [Number.isNaN(number), words.noNumber],
    [kind === "whole" && !Number.isInteger(number), words.notWhole],
    [number < min, words.tooLow.replace("{limit}", localised(String(Number(min))))],
    [number > max, words.tooHigh.replace("{limit}", localised(String(Number(max))))],
  ];
  field.setCustomValidity(field.value ? (faults.find(([found]) => found)?.[1] ?? "") : "");
}

document.addEventListener("input", ({ target }) => target.dataset.number && checkNumber(target), true);
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
document.addEventListener("reset", ({ target }) => target.querySelectorAll("[data-number]").forEach((field) => field.setCustomValidity("")));
document.addEventListener("formdata", ({ target, formData }) => {
  for (const field of target.querySelectorAll("[data-number][name]:enabled")) {
    if (field.value) formData.set(field.name, typedNumber(field));
  }
});
