// The patient record's set-up: show the fields that each source needs, and send only those.

import { rendered, root, showProblem } from "./api.js";

const form = document.querySelector("#setup");
let unsaved = false;

function showFields(feed) {
  const source = feed.querySelector("select").value;
  for (const part of feed.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(source);
  }
  for (const input of feed.querySelectorAll("[data-for] input")) {
    input.disabled = input.closest("[data-for][hidden]") !== null;
  }
}

for (const feed of document.querySelectorAll("[data-feed]")) {
  showFields(feed);
  feed.querySelector("select").addEventListener("change", () => showFields(feed));
}

form?.addEventListener("api:send", ({ detail: { body } }) => {
  if (Object.values(body.patients).every((value) => value === false)) body.patients = null;
  for (const { feed } of body.factors) {
    if (feed?.levels) feed.levels = feed.levels.filter((level) => Object.keys(level).length > 1);
  }
});

// The mapping and the record systems are saved apart, so a reload after one would wipe the other.
document.addEventListener("api:done", async ({ target }) => {
  if (!target.closest("#setup, #issuers")) return;
  if (target === form) unsaved = false;
  const part = document.getElementById(target === form ? "status" : "issuers");
  try {
    const page = await rendered("GET", location.pathname.slice(root.length));
    part.replaceChildren(...page.getElementById(part.id).childNodes);
  } catch (problem) {
    showProblem(part, problem);
  }
});
form?.addEventListener("input", () => (unsaved = true));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
