// The case lives in this tab alone. A link may bring one in its fragment, but the page never
// writes one there: on a shared computer the browser's list of visited addresses would keep it.

import { clearProblem, copy, element, rendered, showProblem } from "./api.js";
import { caseText, localised } from "./numbers.js";
import { fitOnOneSheet } from "./paper.js";

const TYPING_PAUSE = 400;
/** In a link, the model under which it was made. No factor can have this name. */
const MODEL = "@model";
const GROUP = "@group";

const form = document.getElementById("case");
const controls = [...form.querySelectorAll("[data-factor]")];
const slots = document.querySelectorAll("[data-slot]");
const byId = (id) => document.getElementById(id);
/** Only where the model has figures for centres or specialties. */
const group = byId("group");
let request;
let timer;
/** A name in the link that fits no field. Dropping it would assess another case than was meant. */
let stray;

/** A case that a protocol settles brings its own, since the panel has no part in it. */
const usualTitle = byId("outcome-title").textContent;
const language = document.documentElement.lang;

function currentCase() {
  const profiles = [...form.querySelectorAll("fieldset")].map((profile) => {
    const own = [...profile.querySelectorAll("[data-factor]")];
    return Object.fromEntries(own.map((control) => [control.dataset.factor, caseText(control) || null]));
  });
  return profiles.length > 1 ? profiles : profiles[0];
}

const given = () => controls.filter((control) => control.value.trim());
const address = () => location.pathname + location.search;
const whose = () => (group ? `&${GROUP}=${encodeURIComponent(group.value)}` : "");
const entered = () => `${new URLSearchParams(given().map((control) => [control.name, caseText(control)]))}&${MODEL}=${form.dataset.model}${whose()}`;

/** Back and a reload bring the case back, but not for whoever signs in next. */
const remember = (text) => history.replaceState({ signIn: form.dataset.signIn, text }, "", address());
const remembered = () => (history.state?.signIn === form.dataset.signIn ? history.state.text : "");

function show(result, problem) {
  for (const slot of slots) slot.replaceChildren(...(result?.getElementById(slot.id)?.childNodes ?? []));
  byId("outcome-title").textContent = result?.getElementById("outcome-title")?.textContent ?? usualTitle;
  if (problem) showProblem(form, problem, { focus: false });
  else clearProblem(form);
  byId("refused").hidden = !problem;
  byId("waiting").hidden = Boolean(result || problem);
  const general = form.querySelector(".problem");
  byId("outcome").querySelector(".problem")?.remove();
  if (general) {
    byId("refused").hidden = true;
    byId("refused").after(general);
  }
  if (problem) byId("headline").textContent = (general ?? byId("refused")).textContent;
  document.body.classList.remove("stale");
  form.dispatchEvent(new CustomEvent("assessed", { bubbles: true, detail: result && currentCase() }));
}

async function assess() {
  if (stray !== undefined) return show(null, { message: form.dataset.noFactor.replace("{name}", () => stray) });
  if (!given().length) return show(null);
  const { signal } = (request = new AbortController());
  try {
    const result = await rendered("POST", form.dataset.address, { case: currentCase(), group: group?.value || undefined }, { signal });
    if (signal.aborted) return;
    if (result.getElementById("headline").dataset.model === form.dataset.model) return show(result);
    // Another model has been published, and the page's warnings and name are those of the old one.
    remember(entered());
    location.reload();
  } catch (problem) {
    if (!signal.aborted) show(null, problem);
  }
}

function changed(pause = 0) {
  request?.abort();
  clearTimeout(timer);
  document.body.classList.add("stale");
  timer = setTimeout(assess, pause);
  for (const control of controls) {
    const text = control.selectedOptions?.[0].text ?? (control.value.trim() || control.placeholder);
    control.parentElement.querySelector(".printed-value").textContent = text;
  }
}

/** The server decides whether another spelling is a level or a group, and says so if it is not. */
function choose(menu, value) {
  if (![...menu.options].some((option) => option.value === value)) {
    menu.append(element("option", { value, className: "linked" }, value));
  }
  menu.value = value;
}

function load() {
  form.reset();
  for (const added of form.querySelectorAll("option.linked")) added.remove();
  stray = undefined;
  const unset = new Map(controls.map((control) => [control.name, control]));
  const values = new URLSearchParams(location.hash.slice(1) || remembered());
  byId("other-model").hidden = (values.get(MODEL) ?? form.dataset.model) === form.dataset.model;
  if (group && values.has(GROUP)) choose(group, values.get(GROUP));
  values.delete(MODEL);
  values.delete(GROUP);
  for (const [name, value] of values) {
    const control = unset.get(name);
    if (!unset.delete(name)) {
      stray = name;
      continue;
    }
    if (control.options) choose(control, value);
    else control.value = localised(value);
  }
  changed();
}

form.addEventListener("input", ({ target }) => {
  remember(entered());
  byId("other-model").hidden = true;
  changed(target.tagName === "INPUT" ? TYPING_PAUSE : 0);
});
group?.addEventListener("input", () => {
  remember(entered());
  changed();
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  remember("");
  load();
});
byId("copy-link").addEventListener("click", ({ currentTarget }) => {
  copy(`${location.origin}${address()}#${entered()}`, currentTarget.dataset.copied);
});
addEventListener("popstate", load);
// After signing in again in another tab, or with the network back, the case is still here.
for (const event of ["focus", "online"]) addEventListener(event, () => byId("outcome").querySelector(".problem") && changed());
addEventListener("beforeprint", () => {
  byId("printed-at").textContent = ` · ${new Date().toLocaleString(language, { dateStyle: "long", timeStyle: "short" })}`;
  fitOnOneSheet();
});

load();
