// A study that is drafted from a table of answers is stored at once, and opened in the editor.

import { call, forPage, root, showProblem } from "./api.js";

document.getElementById("from-answers").addEventListener("api:done", async ({ target, detail }) => {
  try {
    const { id } = await call("POST", "/studies?rename=true", detail.study);
    const last = "When the study is right, import the same table under Field, Answers.";
    sessionStorage.setItem("outcome", [...detail.notes.map((note) => forPage(note)), last].join("\n"));
    location.assign(`${root}/studies/${id}/define`);
  } catch (problem) {
    showProblem(target, problem);
  }
});
