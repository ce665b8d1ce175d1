// Records a real decision for the case that the assessment page shows.

import { clearProblem } from "./api.js";

const box = document.getElementById("record");
const [form, recorded] = box.querySelectorAll("form");
let shown = null;

function start(assessed) {
  shown = assessed;
  box.hidden = !assessed;
  form.reset();
  clearProblem(form);
  [form.hidden, recorded.hidden] = [false, true];
}

// A decision must never be stored with the factors of the case before.
document.getElementById("case").addEventListener("input", () => start(null));
document.addEventListener("assessed", ({ detail }) => start(detail));
form.addEventListener("api:send", ({ detail }) => (detail.body.case = shown));
form.addEventListener("api:done", ({ detail }) => {
  recorded.dataset.api = `${form.dataset.api.replace("POST", "DELETE")}/${detail.id}`;
  [form.hidden, recorded.hidden] = [true, false];
  recorded.querySelector("button").focus();
});
recorded.addEventListener("api:done", () => {
  start(shown);
  box.querySelector("summary").focus();
});
