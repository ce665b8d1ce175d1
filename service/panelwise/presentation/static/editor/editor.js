// The Define page: keeps the draft, draws it, checks it, and saves it.

import { call, clearProblem, confirmed, Problem, root, showProblem } from "../api.js";
import { entryList } from "./controls.js";
import { draftOf, same, studyOf } from "./draft.js";
import { describeFactors, factorList, unfold } from "./factors.js";
import { preview } from "./preview.js";
import { interactionList, nestList, ruleList } from "./relations.js";

const part = (id) => document.getElementById(id);
const form = part("editor");
const given = JSON.parse(form.dataset.given);
const { frozen, consents } = given;
const id = given.document.id;

// Unsaved work stays in the browser, so that a closed tab or an ended session loses none of it.
const shelf = `panelwise draft ${root}/${id ?? ""}`;
const loaded = draftOf(given.document, given.constraints);
const saved = studyOf(loaded);
const kept = JSON.parse(localStorage.getItem(shelf));
const { draft, revision } = kept ?? { draft: loaded, revision: given.revision };
const state = { positions: [], seed: 0, refused: false, leaving: false, checks: 0, timer: 0 };
const unsaved = () => !same(studyOf(draft), saved);

function drawRelations(except) {
  const lists = { rules: ruleList, interactions: interactionList, nests: nestList };
  for (const [name, list] of Object.entries(lists)) {
    if (!part(name).contains(except)) part(name).replaceChildren(...list(draft, frozen, given.comparisons));
  }
}

function draw(focus) {
  for (const control of form.querySelectorAll("[data-key]")) control.value = draft.keys[control.name] ?? control.dataset.key;
  form.elements.kind.value = draft.pickOne ? "pick-one" : "yes-no";
  for (const box of form.querySelectorAll("[data-kind]")) box.hidden = box.dataset.kind !== form.elements.kind.value;
  part("options").replaceChildren(entryList(draft.options, "Option", { id: "add-option", frozen }));
  part("factors").replaceChildren(...factorList(draft, frozen));
  drawRelations(null);
  changed();
  if (focus) part(focus)?.focus();
}

const drawPreview = () => part("preview").replaceChildren(...preview(draft, state.positions));

function changed() {
  describeFactors(draft);
  drawPreview();
  const dirty = unsaved();
  if (dirty) localStorage.setItem(shelf, JSON.stringify({ draft, revision }));
  else localStorage.removeItem(shelf);
  part("save-state").textContent = dirty ? "Unsaved changes" : id ? "All changes are saved" : "";
  part("discard").hidden = !dirty;
  part("starting-consent").hidden = Boolean(draft.keys.consent?.trim());
  clearTimeout(state.timer);
  state.timer = setTimeout(check, 350);
}

async function check() {
  const turn = ++state.checks;
  // Saving reports a server that is away, and typing goes on meanwhile.
  const result = await call("POST", `/studies/check?seed=${state.seed}`, studyOf(draft)).catch(() => null);
  if (!result || turn !== state.checks) return;
  part("size").textContent = result.weights
    ? `The model will have ${result.weights} weights, so the panel must see at least ${result.fewest_scenarios} different scenarios.`
    : "";
  if (!result.problems.length) {
    state.positions = result.scenario;
    result.constraints.forEach(({ words }, r) => part(`rule-${r}-words`)?.replaceChildren((draft.rules[r].words = words)));
    drawPreview();
  }
  // Until a save is refused, a field that is merely not filled in yet is no fault.
  const errors = result.problems.filter(({ field }) => state.refused || /^(forbid|interactions)|coding|accepts/.test(field));
  if (errors.length) showFaults(new Problem({ errors }), false);
  else clearProblem(form);
}

function showFaults(problem, focus) {
  // The line number is that of the JSON which this page sent.
  for (const error of problem.errors) error.message = error.message.replace(/ \(line \d+\)$/, "");
  showProblem(form, problem, { focus: false });
  part("save-problem").append(...form.querySelectorAll(":scope > .problem"));
  if (!focus) return;
  for (const control of form.querySelectorAll("[aria-invalid]")) reveal(control);
  form.querySelector("[aria-invalid]")?.focus();
}

function reveal(control) {
  for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function leave(address) {
  state.leaving = true;
  localStorage.removeItem(shelf);
  if (address) location.assign(root + address);
  else location.reload();
}

async function save(onward, basis) {
  const path = id ? `/studies/${id}${basis ? `?revision=${basis}` : ""}` : "/studies?rename=true";
  try {
    const study = id && !unsaved() ? { id } : await call(id ? "PUT" : "POST", path, studyOf(draft));
    sessionStorage.setItem("toast", "The study is saved.");
    leave(`/studies/${study.id}/${onward ? "design" : "define"}`);
  } catch (problem) {
    if (problem.errors[0]?.field === "revision") {
      const question = "Someone has saved this study since you began. Replace their version with yours?";
      if (await confirmed(question, "Replace")) await save(onward, null);
      return;
    }
    state.refused = true;
    showFaults(problem, true);
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy || state.leaving) return;
  clearTimeout(state.timer);
  state.checks++;
  form.ariaBusy = "true";
  await save(event.submitter?.id === "save-onward", revision);
  form.ariaBusy = null;
});

form.addEventListener("input", ({ target }) => {
  if (!target.isConnected) return;
  if (target.name === "language" && draft.keys.consent === consents[draft.keys.language ?? "en"]) {
    form.elements.consent.value = draft.keys.consent = consents[target.value];
  }
  if ("key" in target.dataset) draft.keys[target.name] = target.value;
  if (target.name === "kind") {
    draft.pickOne = target.value === "pick-one";
    draw();
  } else {
    drawRelations(target);
    changed();
  }
});

form.addEventListener("redraw", ({ detail }) => draw(detail));
form.addEventListener("invalid", ({ target }) => reveal(target), true);
// Back, after saving, must show what was saved and not this page as the browser has kept it.
addEventListener("pageshow", ({ persisted }) => persisted && state.leaving && location.reload());
addEventListener("beforeunload", (event) => !state.leaving && unsaved() && event.preventDefault());

part("another").onclick = () => {
  state.seed++;
  check();
};
part("starting-consent").onclick = () => {
  draft.keys.consent = consents[draft.keys.language ?? "en"];
  draw("field-consent");
};
part("discard").onclick = async () => {
  if (await confirmed("Discard the changes that you have not saved?", "Discard")) leave();
};
// A study that is made again under this id must not inherit the draft.
part("delete")?.addEventListener("api:done", () => {
  state.leaving = true;
  localStorage.removeItem(shelf);
});

part("restored").hidden = !kept;
for (const factor of draft.factors) if (!factor.keys.id) unfold(factor);
draw();
// Only now, since drawing would wipe what had been typed while this script loaded.
form.hidden = false;
part(location.hash.slice(1))?.scrollIntoView();
