// The control of survey/answer.html: buttons, or a field for a number. An answer is text, as the API has it.

import { checkNumber, localised, typedNumber } from "./numbers.js";

const fieldOf = (control) => control.querySelector("input");

/** The answer that the server had stored when it made the page. */
export const stored = (control) => control.dataset.given || undefined;

/** The answer that the control shows now, if it is one. */
export function shown(control) {
  const field = fieldOf(control);
  if (!field) return control.querySelector("[aria-pressed=true]")?.dataset.answer;
  checkNumber(field);
  return field.validity.valid ? String(typedNumber(field)) : undefined;
}

export function show(control, answer) {
  const field = fieldOf(control);
  if (field) field.value = localised(answer ?? "");
  for (const button of control.querySelectorAll("[aria-pressed]")) button.ariaPressed = button.dataset.answer === answer;
}

/** Says what is wrong with a number that was typed. True if nothing is. */
export function checked(control) {
  const field = fieldOf(control);
  if (!field) return true;
  const sound = shown(control) !== undefined;
  control.querySelector(".field-error").textContent = sound ? "" : field.value.trim() ? field.validationMessage : document.body.dataset.noNumber;
  field.ariaInvalid = !sound;
  if (!sound) field.focus();
  return sound;
}

/** The answer that pressing one of the control's buttons gives, if any. */
export function pressed(button) {
  const control = button.closest(".answer-control");
  if (!fieldOf(control)) show(control, button.dataset.answer);
  return checked(control) ? shown(control) : undefined;
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".answer-control input")) return;
  target.ariaInvalid = null;
  target.closest(".answer-control").querySelector(".field-error").textContent = "";
});

// Enter sends a number, and a digit that is typed anywhere starts one.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (key === "Enter" && target.matches(".answer-control input")) target.closest(".answer-control").querySelector("button")?.click();
  if (!/^[\d-]$/.test(key) || target.matches("textarea, input:not([type=checkbox])") || document.querySelector("[name=shortcuts]:not(:checked)")) return;
  const field = document.querySelector(".answer-control")?.querySelector("input");
  field?.focus();
  field?.select();
});
