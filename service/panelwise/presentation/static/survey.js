// The server renders each screen, in the study's language. Answers go through the API.

import { call, rendered } from "./api.js";

/** A new scenario takes no answer for this long, so that a double click cannot answer it. */
const SETTLING = 450;
const TIMEOUT = 20_000;

const token = location.hash.slice(1).replace(/\W/g, "");
const source = document.getElementById("screen").dataset.source;
const find = (selector) => document.querySelector(selector);
const options = () => ({ token, signal: AbortSignal.timeout(TIMEOUT) });

const live = {
  consent: (version) => call("PUT", "/survey/consent", { version }, options()),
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
  answer() {},
  show(position = 0) {
    find("#screen").replaceChildren(document.querySelectorAll("template")[position].content.cloneNode(true));
  },
};

const survey = source ? live : preview;
/** For each showing: its time on the screen, and what was typed or chosen there. */
const visits = new Map();
let visit;
let since;
let busy = false;
let shortcuts = true;
let retry;

/** Time in another tab or behind a locked screen is not time spent on the scenario. */
function clock() {
  if (visit && since !== undefined) visit.seconds += (performance.now() - since) / 1000;
  since = document.hidden ? undefined : performance.now();
}

function mark(answer) {
  for (const button of document.querySelectorAll("[data-answer]")) {
    button.ariaPressed = button.dataset.answer === answer;
  }
}

function arrive() {
  clock();
  const id = find("[data-showing]")?.dataset.showing;
  if (id && !visits.has(id)) visits.set(id, { id, seconds: 0 });
  visit = visits.get(id);
  if (visit) {
    const comment = find("[name=comment]");
    if (survey === live) {
      visit.answer = find("[aria-pressed=true]")?.dataset.answer;
      visit.savedComment = comment.value;
    }
    comment.value = visit.comment ??= comment.value;
    find(".comment").open = Boolean(comment.value);
    find("[name=shortcuts]").checked = shortcuts;
    find("[aria-keyshortcuts=ArrowRight]").hidden = !visit.answer;
    mark(visit.answer);
    const buttons = document.querySelectorAll("[data-answer]");
    for (const button of buttons) button.disabled = true;
    setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLING);
  }
  find("[data-own-link]")?.setAttribute("value", location.href);
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
}

/** Each screen is a step in the history, so that a phone's Back goes back and does not leave. */
function record(how) {
  const position = Number(find("[data-position]")?.dataset.position ?? (find("form[data-go]") ? 0 : NaN));
  if (survey === live) history[how]({ position: Number.isNaN(position) ? undefined : position }, "");
}

/** Saves, then moves to `position`. Every save is safe to repeat, so a retry does it all again. */
async function go(position, save, how = "pushState") {
  if (busy) return;
  busy = true;
  retry = undefined;
  let unsaved = Boolean(save && visit);
  try {
    try {
      await save?.();
      unsaved = false;
    } catch (problem) {
      // The survey closed, the link was withdrawn or the consent changed: its screen says which.
      if (![401, 404, 409].includes(problem.status)) throw problem;
      position = undefined;
    }
    await survey.show(position);
    arrive();
    record(how);
  } catch {
    retry = () => go(position, save, how);
  }
  find("#unsaved").hidden = !unsaved;
  find("#offline").hidden = !retry;
  busy = false;
}

function saving(answer) {
  clock();
  const own = visit;
  return async () => {
    await survey.answer(own.id, { answer, comment: own.comment, seconds: own.seconds });
    Object.assign(own, { answer, savedComment: own.comment });
  };
}

/** Moves without answering, and takes along a changed comment or an answer not yet saved. */
function move(position, how) {
  if (busy) return;
  const answer = find("[aria-pressed=true]")?.dataset.answer;
  const changed = answer && (answer !== visit.answer || visit.comment !== visit.savedComment);
  go(position, changed ? saving(answer) : undefined, how);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button || busy) return;
  if (button.id === "retry") retry?.();
  else if (button.dataset.answer) {
    mark(button.dataset.answer);
    go(Number(find("[data-position]").dataset.position) + 1, saving(button.dataset.answer));
  } else if (button.dataset.go) move(Number(button.dataset.go));
});

document.addEventListener("submit", (event) => {
  const { go: position, consent } = event.target.dataset;
  if (!position) return;
  event.preventDefault();
  go(Number(position), consent && (() => survey.consent(consent)));
});

document.addEventListener("input", ({ target }) => {
  // Text pasted from a word processor can hold control characters, which the API refuses.
  if (target.name === "comment") visit.comment = target.value.replace(/[^\P{Cc}\n\t]/gu, " ");
  if (target.name === "shortcuts") shortcuts = target.checked;
});

document.addEventListener("keydown", (event) => {
  if (!shortcuts || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, input:not([type=checkbox])")) return;
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]:not([hidden])")];
  buttons.find((button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase())?.click();
});

document.addEventListener("api:send", ({ target, detail }) => {
  const given = [...target.querySelectorAll("[data-attribute]")].filter((input) => input.value.trim());
  detail.token = token;
  detail.body.attributes = Object.fromEntries(given.map((input) => [input.dataset.attribute, input.value]));
});
document.addEventListener("api:done", ({ detail }) => location.replace(detail.link));

document.addEventListener("visibilitychange", clock);
addEventListener("popstate", ({ state }) => state && move(state.position, "replaceState"));
addEventListener("online", () => retry?.());
// Another expert's link, opened in this tab of a shared computer, differs only in its fragment.
addEventListener("hashchange", () => location.reload());
addEventListener("beforeunload", (event) => {
  if (retry && !find("#unsaved").hidden) event.preventDefault();
});

go(undefined, undefined, "replaceState");
