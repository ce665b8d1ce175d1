// A letter's preview follows its template as it is typed.

import { call, clearProblem, serialise, showProblem } from "./api.js";

const PAUSE = 300;
const unsaved = new Set();

for (const form of document.querySelectorAll("[data-letter]")) {
  const { letter, api } = form.dataset;
  let typing;
  let latest;

  async function preview() {
    const { reply_to: _, ...texts } = serialise(form);
    const asked = (latest = call("POST", `${api.split(" ")[1]}/preview`, texts, { query: true }));
    try {
      const written = (await asked)[letter];
      if (asked !== latest) return;
      clearProblem(form);
      for (const slot of document.querySelectorAll(`#${letter}-preview [data-slot]`)) slot.textContent = written[slot.dataset.slot];
    } catch (problem) {
      if (asked === latest) showProblem(form, problem, { focus: false });
    }
  }

  form.addEventListener("input", () => {
    unsaved.add(form);
    clearTimeout(typing);
    typing = setTimeout(preview, PAUSE);
  });
  form.addEventListener("api:done", ({ detail: saved }) => {
    unsaved.delete(form);
    for (const control of form.querySelectorAll("[name]")) control.value = saved[control.name];
  });
}

// What goes out is the saved text, which would not be the one in the preview.
document.addEventListener("api:send", ({ target, detail: request }) => {
  if ("mailed" in target.dataset && unsaved.size) request.refusal = "Save your changes to the letter first.";
});
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
