// The server renders each screen, in the study's language. Answers go through the API.

import { attributesIn } from "./about.js";
import { pressed, show, shown, stored } from "./answer.js";
import { call, rendered, showProblem } from "./api.js";
import { offerToContinue } from "./join.js";

/** A new scenario takes no answer for this long, so that a double click cannot answer it. */
const SETTLING = 450;
/** A comment on an answered scenario is saved once typing has paused for this long. */
const PAUSE = 700;
const TIMEOUT = 20_000;
/** Past every scenario, which the server takes for the first that awaits an answer. */
const AWAITED = 1e6;

const token = location.hash.slice(1).replace(/\W/g, "");
const source = document.getElementById("screen").dataset.source;
const find = (selector) => document.querySelector(selector);
const control = () => find(".answer-control");
const here = () => Number(find("[data-position]").dataset.position);
const options = () => ({ token, signal: AbortSignal.timeout(TIMEOUT) });

const live = {
  consent: (version) => call("PUT", "/survey/consent", { version }, options()),
  about: (attributes) => call("PUT", "/survey/about", { attributes }, options()),
  answer: (id, body) => call("PUT", `/survey/answers/${id}`, body, options()),
  async show(position) {
    const query = position === undefined ? "" : `?position=${position}`;
    const page = await rendered("GET", source + query, undefined, options());
    document.title = page.title;
    document.documentElement.lang = page.documentElement.lang;
    Object.assign(document.body.dataset, page.body.dataset);
    for (const part of [".skip", ".topbar", "#main"]) find(part).replaceWith(page.querySelector(part));
  },
};

const preview = {
  consent() {},
  about() {},
  answer() {},
  show(position = 0) {
    find("#screen").replaceChildren(document.querySelectorAll("template")[position].content.cloneNode(true));
  },
};

const survey = source ? live : preview;
/** For each showing: its time on the screen, and the answers and comment last known to be stored. */
const visits = new Map();
let visit;
/** The scenario's questions, of which the page holds one. */
let parts = [];
let since;
let busy = false;
let shortcuts = true;
let retry;
let typing;
let saves = Promise.resolve();

/** Comments not yet stored, each with the stored one that it was typed over. They outlive a reload. */
const drafts = {
  get: (id) => JSON.parse(sessionStorage.getItem(`comment ${id}`)),
  set: ({ id, comment }, text) => sessionStorage.setItem(`comment ${id}`, JSON.stringify({ text, over: comment })),
  drop: (id) => sessionStorage.removeItem(`comment ${id}`),
};

/** What the comment field shows. Where both this page and another wrote one, both are kept. */
function restored(own) {
  const { text, over } = drafts.get(own.id) ?? { text: own.comment };
  if (text.trim() === own.comment.trim()) {
    drafts.drop(own.id);
    return own.comment;
  }
  const both = over.trim() === own.comment.trim() || text.includes(own.comment) ? text : `${own.comment}\n${text}`;
  drafts.set(own, both.slice(0, find("[name=comment]").maxLength));
  return drafts.get(own.id).text;
}

/** Time in another tab or behind a locked screen is not time spent on the scenario. */
function clock() {
  if (visit && since !== undefined) visit.seconds += (performance.now() - since) / 1000;
  since = document.hidden ? undefined : performance.now();
}

const part = () => parts.indexOf(find(".asking"));
const question = () => find(".asking").dataset.question;

function ask(n) {
  find(".asking").replaceWith(parts[n]);
  const isAnswered = Boolean(visit.answers.answer);
  parts[n].hidden = false;
  find("[aria-keyshortcuts=ArrowRight]").hidden = !isAnswered && !find("[data-unjudged]");
  find(".onward")?.toggleAttribute("hidden", !isAnswered);
  show(control(), visit.answers[question()]);
  const buttons = document.querySelectorAll("[data-answer]");
  for (const button of buttons) button.disabled = true;
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLING);
}

function turnTo(n) {
  ask(n);
  (find(".asking input") ?? find(".asked")).focus({ preventScroll: true });
}

/** With `resuming`, the first question that has no answer is asked. */
function arrive(resuming) {
  clock();
  const id = find("[data-showing]")?.dataset.showing;
  if (id && !visits.has(id)) visits.set(id, { id, seconds: 0, comment: "", answers: {} });
  visit = visits.get(id);
  if (visit) {
    const comment = find("[name=comment]");
    parts = [...document.querySelectorAll(".asking")];
    for (const further of parts.slice(1)) further.remove();
    if (survey === live) {
      for (const own of parts) visit.answers[own.dataset.question] = stored(own.querySelector(".answer-control"));
      visit.comment = comment.value;
    }
    comment.value = restored(visit);
    saveCommentSoon();
    find(".comment").open = Boolean(comment.value);
    find("[name=shortcuts]").checked = shortcuts;
    ask(resuming ? Math.max(parts.findIndex((own) => !visit.answers[own.dataset.question]), 0) : 0);
  }
  if (find("[data-returning]")) offerToContinue(find("form[data-api]"), token);
  find("[data-own-link]")?.setAttribute("value", location.href);
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
}

/** Each screen is a step in the history, so that a phone's Back goes back and does not leave. */
function record(how) {
  const position = Number(find("[data-position]")?.dataset.position ?? (find("form[data-go]") ? 0 : NaN));
  if (survey === live) history[how]({ position: Number.isNaN(position) ? undefined : position, id: visit?.id }, "");
}

/** Saves, then moves to `position`, or to `{ part }` of this scenario. Every save is safe to repeat, so a retry does it all again. */
async function go(position, save, how = "pushState") {
  if (busy) return;
  busy = true;
  // A pressed answer must not look taken while it is on its way.
  find("#screen").ariaBusy = "true";
  retry = undefined;
  let unsaved = Boolean(save && visit);
  let elsewhere = false;
  const before = visit && { id: visit.id, position: here() };
  try {
    try {
      await save?.();
      unsaved = false;
    } catch (problem) {
      if (![401, 404, 409].includes(problem.status)) throw problem;
      elsewhere = problem.errors.some(({ field }) => field === "seen");
      unsaved &&= !elsewhere;
      // Otherwise the survey closed, the link was withdrawn or the consent changed: its screen says which.
      position = elsewhere ? here() : undefined;
    }
    if (position?.part !== undefined) turnTo(position.part);
    else {
      await survey.show(position);
      arrive(position === undefined);
      record(how);
    }
  } catch (problem) {
    if (problem.status === 422 && find("form[data-go]")) showProblem(find("form[data-go]"), problem);
    else retry = () => go(position, save, how);
    // A server that replies is not out of reach, and says itself what is wrong.
    find("#offline p").textContent = problem.status ? problem.message : document.body.dataset.offline;
  }
  find("#unsaved").hidden = !unsaved;
  find("#elsewhere").hidden = !elsewhere;
  if (visit) find("#replaced").hidden = before?.position !== here() || before.id === visit.id;
  find("#offline").hidden = !retry;
  find("#comment-unsaved").hidden ||= !retry;
  if (elsewhere) find("#elsewhere").scrollIntoView({ block: "nearest" });
  find("#screen").ariaBusy = null;
  busy = false;
}

/** Sends only what was changed here, and what it replaces, so that a stale page overwrites nothing. */
function saving(answer, reason) {
  clock();
  clearTimeout(typing);
  const own = visit;
  const asked = reason ? "answer" : question();
  async function save() {
    const comment = drafts.get(own.id)?.text;
    const seen = { answer: own.answers[asked], comment: own.comment };
    await survey.answer(own.id, { question: asked, answer, cannot_judge: reason, comment, seen, seconds: own.seconds });
    own.answers = reason ? {} : { ...own.answers, [asked]: answer ?? own.answers[asked] };
    own.comment = comment ?? own.comment;
    const typed = drafts.get(own.id)?.text;
    if (typed === comment) drafts.drop(own.id);
    else drafts.set(own, typed);
  }
  // One at a time, so that each knows what the one before it stored.
  return () => (saves = saves.then(save, save));
}

const isStored = () => visit.answers.answer || find("[data-unjudged]");

/** If this fails the draft stays, and the next move sends it again. */
function saveCommentSoon() {
  clearTimeout(typing);
  const tell = (saved) => (find("#comment-unsaved").hidden = saved);
  if (isStored() && drafts.get(visit.id)) typing = setTimeout(() => saving()().then(() => tell(true), () => tell(false)), PAUSE);
}

/** Moves without answering, and takes along a changed comment or an answer not yet saved. */
function move(position, how) {
  if (busy) return;
  const marked = visit && shown(control());
  const answer = marked && marked !== visit.answers[question()] ? marked : undefined;
  go(position, answer || (visit && isStored() && drafts.get(visit.id)) ? saving(answer) : undefined, how);
}

/** After the last question comes the next scenario. */
const placeOf = (n) => (n < parts.length ? { part: n } : here() + 1);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button || busy) return;
  if (button.id === "retry") retry?.();
  else if ("answer" in button.dataset) {
    const answer = pressed(button);
    if (answer) go(placeOf(part() + 1), saving(answer));
  } else if (button.dataset.reason) go(survey === live ? AWAITED : here() + 1, saving(undefined, button.dataset.reason));
  else if (button.dataset.part) move(placeOf(Number(button.dataset.part)));
  else if (button.dataset.go) move(Number(button.dataset.go));
});

document.addEventListener("submit", (event) => {
  const { go: position, consent } = event.target.dataset;
  if (!position) return;
  event.preventDefault();
  const attributes = attributesIn(event.target);
  go(Number(position), async () => {
    if (consent) await survey.consent(consent);
    if (Object.keys(attributes).length) await survey.about(attributes);
  });
});

document.addEventListener("input", ({ target }) => {
  // Text pasted from a word processor can hold control characters, which the API refuses.
  if (target.name === "comment") {
    drafts.set(visit, target.value.replace(/[^\P{Cc}\n\t]/gu, " "));
    saveCommentSoon();
  }
  if (target.name === "shortcuts") shortcuts = target.checked;
});

document.addEventListener("keydown", (event) => {
  if (!shortcuts || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, input:not([type=checkbox])")) return;
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]:not([hidden])")];
  buttons.find((button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase())?.click();
});

document.addEventListener("api:send", ({ detail }) => (detail.token = token));
document.addEventListener("visibilitychange", clock);
addEventListener("popstate", ({ state }) => state && move(state.position, "replaceState"));
addEventListener("online", () => retry?.());
// Another expert's link, opened in this tab of a shared computer, differs only in its fragment.
addEventListener("hashchange", () => location.reload());
addEventListener("beforeunload", (event) => {
  if (retry && !find("#unsaved").hidden) event.preventDefault();
});

// After a reload, a comment that was being typed comes first.
go(drafts.get(history.state?.id) ? history.state.position : undefined, undefined, "replaceState");
