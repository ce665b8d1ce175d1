// Striking out makes a new design. Presses wait their turn, so each strikes from the design before it.

import { call, clearProblem, follow, root, showProblem } from "./api.js";

const sheets = document.getElementById("scenarios");
const { study, query } = sheets.dataset;
const designs = `/studies/${study}/designs`;
const waiting = [];
let { design } = sheets.dataset;

function show(button, message) {
  sessionStorage.setItem(...message);
  location.assign(`${root}/studies/${study}/design?design=${design}&${query}#scenario-${button.value}`);
}

async function strikeAll() {
  const open = document.getElementById("open-survey") ?? {};
  open.disabled = true;
  clearProblem(sheets);
  for (const button of waiting) {
    const sheet = button.closest(".scenario-sheet");
    try {
      const { id } = await call("POST", `${designs}/${design}/replacements`, { scenario: Number(button.value) });
      await follow(`${designs}/${id}`, sheet);
      design = id;
    } catch (problem) {
      if (button !== waiting[0]) return show(button, ["outcome", `Scenario ${button.value} and any struck out after it are still in. ${problem.message}`]);
      for (const pressed of [open, ...waiting.splice(0)]) pressed.disabled = false;
      return showProblem(sheet, problem);
    }
  }
  const numbers = new Intl.ListFormat("en-GB").format(waiting.map(({ value }) => value));
  for (const button of sheets.querySelectorAll("[data-strike]")) button.disabled = true;
  return show(waiting.at(-1), ["toast", waiting.length > 1 ? `Scenarios ${numbers} are replaced.` : `Scenario ${numbers} is replaced.`]);
}

sheets.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-strike]");
  if (!button) return;
  button.disabled = true;
  if (waiting.push(button) === 1) strikeAll();
});
// Back must not bring up the page as it was left, with its buttons off.
addEventListener("pageshow", ({ persisted }) => persisted && waiting.length && location.reload());
