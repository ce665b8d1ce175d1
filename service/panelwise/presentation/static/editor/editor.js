// The Define page: keeps the draft, draws it, checks it, and saves it.

import { call, clearProblem, confirmed, Problem, randomKey, root, showProblem } from "../api.js";
import { aboutList, aboutOf } from "./about.js";
import { draftRound } from "../rounds.js";
import { entryList } from "./controls.js";
import { doubtAbout, draftOf, idsOf, reworded, same, studyOf, twinOf, vignetteNames } from "./draft.js";
import { describeFactors, factorList, unfold } from "./factors.js";
import { furtherList } from "./further.js";
import { preview } from "./preview.js";
import { interactionList, knockoutList, nestList, ruleList } from "./relations.js";
import { askedOf, inLanguage, responseFields } from "./response.js";
import { factorsToPlace, heldVignette, writtenVignette } from "./vignette.js";

const part = (id) => document.getElementById(id);
const form = part("editor");
const given = JSON.parse(form.dataset.given);
const { consents } = given;
const id = given.document.id;

// Unsaved work stays in the browser, so that a closed tab or an ended session loses none of it.
// It belongs to one admin and one study: not to a later study that has the same id.
const shelf = `panelwise draft ${given.author} ${root}/${id ?? ""} ${given.created ?? ""}${given.amends ? ` round ${given.amends}` : ""}`;
const loaded = draftOf(given.document, given.constraints, given.knockouts);
// A new study asks how sure the expert is: each answer says more, and is still one tap.
if (!id) loaded.asked.certainty = true;
const saved = studyOf(loaded);
const kept = JSON.parse(localStorage.getItem(shelf));
const { draft, revision } = kept ?? { draft: loaded, revision: given.revision };
// A draft that an earlier version kept has none.
draft.knockouts ??= [];
draft.vignette ??= "";
draft.about ??= (draft.keys.about_experts ?? []).map(aboutOf);
draft.also ??= loaded.also;
if (!draft.asked) {
  draft.asked = askedOf(draft.keys);
  for (const rule of draft.knockouts) rule.answer = ["no", "yes"][rule.answer];
}
const state = { positions: [], seed: 0, refused: false, leaving: false, checks: 0, timer: 0, firstSave: kept?.firstSave };
const unsaved = () => !same(studyOf(draft), saved);
/** The survey has opened since the draft was begun, and the draft changes more than wording. */
const overtaken = given.frozen && kept && !kept.frozen && !same(studyOf(reworded(loaded, draft)), studyOf(draft));
const frozen = given.frozen && !overtaken;
/** Whether Save makes a study. */
const isNew = !id || overtaken;

function shelve(changes) {
  const work = { draft, revision, frozen, firstSave: state.firstSave };
  localStorage.setItem(shelf, JSON.stringify({ ...work, ...changes }));
}

/** Faults that the server lets pass: it cannot tell what was meant as a word, and a study file has ids beside names. */
const doubts = () =>
  draft.factors.flatMap((factor, f) => [
    { field: `factors[${f}].label`, message: twinOf(draft, factor, f) },
    { field: `factors[${f}].levels`, message: doubtAbout(factor) },
  ]).filter(({ message }) => message);

function drawRelations(except) {
  const lists = { rules: ruleList, knockouts: knockoutList, interactions: interactionList, nests: nestList };
  for (const [name, list] of Object.entries(lists)) {
    if (!part(name).contains(except)) part(name).replaceChildren(...list(draft, frozen, given.comparisons));
  }
}

function draw(focus) {
  for (const control of form.querySelectorAll("[data-key]")) control.value = draft.keys[control.name] ?? control.dataset.key;
  const pickOne = { title: ["Pick one", "Patients or treatments side by side."], chosen: draft.pickOne, choose: (on) => (draft.pickOne = on) };
  const place = { id: "field", at: "", frozen, language: draft.keys.language };
  part("response").replaceChildren(...responseFields(draft.asked, place, pickOne));
  for (const box of form.querySelectorAll("[data-with-options]")) box.hidden = !draft.pickOne;
  part("protocol").hidden = draft.pickOne && !draft.knockouts.length;
  part("options").replaceChildren(entryList(draft.options, "Option", { id: "add-option", frozen }));
  part("further-card").hidden = (draft.pickOne || frozen) && !draft.also.length;
  part("further").replaceChildren(...furtherList(draft, frozen));
  part("factors").replaceChildren(...factorList(draft, frozen));
  part("about-questions").replaceChildren(...aboutList(draft.about));
  drawRelations(null);
  changed();
  if (focus) part(focus)?.focus();
}

const drawPreview = () => part("preview").replaceChildren(...preview(draft, state.positions));

function drawVignette() {
  const [box, names] = [form.elements.vignette, vignetteNames(draft)];
  if (box !== document.activeElement) box.value = writtenVignette(draft.vignette, names);
  part("to-place").replaceChildren(...factorsToPlace(box, draft.vignette, names));
}

/** The server names a factor by its id. */
function inNames(message) {
  const names = vignetteNames(draft);
  return writtenVignette(heldVignette(message, idsOf(draft)), names).replace(/ (Did you mean|Use one of) .*/, " Use the buttons below the text.");
}

function changed() {
  describeFactors(draft);
  drawVignette();
  drawPreview();
  const dirty = unsaved();
  if (dirty) shelve();
  else localStorage.removeItem(shelf);
  part("save-state").textContent = overtaken ? "Save makes a new study" : dirty ? "Unsaved changes" : id ? "All changes are saved" : "";
  part("discard").hidden = !dirty;
  part("starting-consent").hidden = Boolean(draft.keys.consent?.trim());
  clearTimeout(state.timer);
  state.timer = setTimeout(check, 350);
}

async function check() {
  const turn = ++state.checks;
  // Saving reports a server that is away, and typing goes on meanwhile.
  const result = await call("POST", `/studies/check?seed=${state.seed}`, studyOf(draft), { query: true }).catch(() => null);
  if (!result || turn !== state.checks) return;
  part("size").textContent = result.weights
    ? `The model will have ${result.weights} weights, so the panel must see at least ${result.fewest_scenarios} different scenarios.`
    : "";
  // The server has sanitised these.
  for (const [key, html] of Object.entries(result.html)) part(`${key}-as-read`).innerHTML = html;
  if (!result.problems.length) {
    state.positions = result.scenario;
    result.constraints.forEach(({ words }, r) => part(`rule-${r}-words`)?.replaceChildren((draft.rules[r].words = words)));
    result.knockouts.forEach(({ words }, k) => part(`knockout-${k}-words`)?.replaceChildren((draft.knockouts[k].words = words)));
    drawPreview();
  }
  // Until a save is refused, a field that is merely not filled in yet is no fault.
  const early = frozen ? /accepts|^vignette/ : /^(forbid|vignette|knockouts|interactions)|coding|accepts/;
  const errors = [...doubts(), ...result.problems].filter(({ field }) => state.refused || early.test(field));
  if (errors.length) showFaults(new Problem({ errors }), false);
  else clearProblem(form);
}

function showFaults(problem, focus) {
  // The line number is that of the JSON which this page sent.
  for (const error of problem.errors) error.message = error.message.replace(/ \(line \d+\)$/, "");
  for (const error of problem.errors) if (error.field === "vignette") error.message = inNames(error.message);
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

/** Loads the page again, and with it the draft. */
function reopen() {
  state.leaving = true;
  // The notice that says why is at the top.
  history.scrollRestoration = "manual";
  location.reload();
}

const replace = (own, basis) => call("PUT", `/studies/${own}?corrections=${frozen}${basis ? `&revision=${basis}` : ""}`, { ...studyOf(draft), id: own });

/** A first Save whose reply was lost is sent again as it was, to learn which study it made. */
async function create(overwrite) {
  const { key, study } = (state.firstSave ??= { key: randomKey(), study: studyOf(draft) });
  const edited = !same(study, studyOf(draft));
  const forget = () => shelve({ firstSave: (state.firstSave = undefined) });
  shelve();
  let made;
  try {
    made = await call("POST", "/studies?rename=true", study, { key });
    await (edited ? replace(made.id, !overwrite && made.revision) : call("GET", `/studies/${made.id}`));
    return made;
  } catch (problem) {
    const madeNothing = made ? problem.status === 404 : [409, 422].includes(problem.status);
    if (madeNothing) forget();
    if (madeNothing && problem.status !== 409 && (edited || made)) return create();
    throw problem;
  }
}

async function amend(overwrite) {
  const body = { study: studyOf(draft), feedback: given.feedback, revision: overwrite ? undefined : revision };
  try {
    if (await draftRound(id, body)) leave(`/studies/${id}/design/new`);
  } catch (problem) {
    for (const error of problem.errors) error.field = error.field.replace(/^study\./, "");
    throw problem;
  }
}

async function save(onward, overwrite = false) {
  try {
    if (doubts().length) throw new Problem({ errors: doubts() });
    if (given.amends) return await amend(overwrite);
    const study = isNew ? await create(overwrite) : unsaved() ? await replace(id, !overwrite && revision) : { id };
    sessionStorage.setItem("toast", overtaken ? "Your changes are saved as this new study." : "The study is saved.");
    leave(`/studies/${study.id}/${onward ? "design" : "define"}`);
  } catch (problem) {
    if (problem.errors[0]?.field === "revision") {
      const question = "Someone has saved this study since you began. Replace their version with yours?";
      if (await confirmed(question, "Replace")) await save(onward, true);
    } else if (problem.status === 409 && !isNew && !frozen && !given.amends) reopen();
    else {
      state.refused = true;
      showFaults(problem, true);
    }
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy || state.leaving) return;
  clearTimeout(state.timer);
  state.checks++;
  form.ariaBusy = "true";
  await save(event.submitter?.id === "save-onward");
  form.ariaBusy = null;
});

form.addEventListener("input", ({ target }) => {
  if (!target.isConnected) return;
  if (target.name === "language" && draft.keys.consent === consents[draft.keys.language ?? "en"]) {
    form.elements.consent.value = draft.keys.consent = consents[target.value];
  }
  if ("key" in target.dataset) draft.keys[target.name] = target.value;
  if (target.name === "language") {
    for (const { asked } of [draft, ...draft.also]) inLanguage(asked, target.value);
    draw();
  }
  if (target.name === "vignette") draft.vignette = heldVignette(target.value, vignetteNames(draft), idsOf(draft));
  drawRelations(target);
  changed();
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
part("keep-wording").onclick = async () => {
  if (!(await confirmed("Drop your changes to factors, levels and combinations, and keep those to the wording?", "Keep the wording"))) return;
  shelve({ draft: reworded(loaded, draft), frozen: true, firstSave: undefined });
  reopen();
};
part("save-copy").onclick = () => form.requestSubmit();
part("delete")?.addEventListener("api:done", () => {
  state.leaving = true;
  localStorage.removeItem(shelf);
});

part("restored").hidden = !kept || overtaken;
part("overtaken").hidden = !overtaken;
for (const factor of draft.factors) if (!factor.keys.id) unfold(factor);
draw();
// Only now, since drawing would wipe what had been typed while this script loaded.
form.hidden = false;
part(location.hash.slice(1))?.scrollIntoView();
