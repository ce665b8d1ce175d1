// Actions go through the JSON API. docs/develop/web-pages.md describes the attributes that this module reads.

import { asTyped, typedNumber } from "./numbers.js";

export const root = document.documentElement.dataset.root;

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const MARK = /(?<![\p{L}\d])'.*?'(?![\p{L}\d])|“.*?”|( \(`[^`]*`\))|(, as with )?`([a-z_]+(?:=[^`]*)?)`/gu;

function labelOf(control) {
  const label = control?.type === "radio" ? control.closest("fieldset").querySelector("legend") : control?.labels?.[0];
  return (label?.querySelector("span") ?? label)?.firstChild.textContent.trim();
}

/** A message of the server's, with each option by its label in `place`, where it is unfolded.
 * panelwise_design/doors.py describes the marks. */
export function forPage(message, place) {
  const controls = [...(place?.querySelectorAll("[name]") ?? [])];
  const worded = message.replace(MARK, (whole, aside, lead = "", options) => {
    if (!options) return aside ? "" : whole;
    const given = options.split("&").map((option) => option.split("="));
    const named = given.map(([key]) => controls.find(({ name }) => name?.split(".").at(-1) === key));
    const labels = named.map(labelOf);
    if (!labels.every(Boolean)) return lead ? "" : given[0][0].replaceAll("_", " ");
    for (const control of named) control.closest("details")?.setAttribute("open", "");
    return lead + given.map(([, value], n) => `${value ? `${value} under ` : ""}“${labels[n]}”`).join(" and ");
  });
  return sentence(worded);
}

/** RFC 9457 problem details, with a `message` that is fit to show. Status 0 means that the server was not reached. */
export class Problem extends Error {
  constructor({ detail, status = 0, errors = [] }) {
    super(errors.length ? errors.map(({ message }) => forPage(message)).join(" ") : detail);
    Object.assign(this, { status, errors });
  }
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const randomKey = () => crypto.getRandomValues(new Uint32Array(6)).join("-");

/** The Idempotency-Key of each POST that awaits a reply or lost it, so that its repeat creates nothing more. */
const unanswered = new Map();
const fieldsOf = (form) => [...form].map(([name, value]) => [name, value.name ?? value, value.size]);

/** Calls `path` under /api/v1 and gives the Response. `token` stands in for the session, and a `query` changes nothing. */
export async function send(method, path, body, options = {}) {
  if (method !== "POST" || options.token || options.key || options.signal || options.query) return exchange(method, path, body, options);
  const content = JSON.stringify([path, body instanceof FormData ? fieldsOf(body) : body]);
  if (!unanswered.has(content)) unanswered.set(content, randomKey());
  try {
    const response = await exchange(method, path, body, { ...options, key: unanswered.get(content) });
    unanswered.delete(content);
    return response;
  } catch (problem) {
    // The server has said that it cannot tell, and asked the user to look.
    if (problem.status === 409) unanswered.delete(content);
    throw problem;
  }
}

/** A change that has had no reply for this long says so, until it has one. */
const SLOW = 800;
const overdue = new Set();

async function awaited(reply, method) {
  const [box, { notSaved, notDone }] = [document.getElementById("overdue"), document.body.dataset];
  const timer = setTimeout(() => {
    overdue.add(reply);
    toast("");
    box.textContent = ["PUT", "PATCH"].includes(method) ? notSaved : notDone;
  }, SLOW);
  try {
    return await reply;
  } finally {
    clearTimeout(timer);
    overdue.delete(reply);
    if (!overdue.size) box.replaceChildren();
  }
}

addEventListener("beforeunload", (event) => overdue.size && event.preventDefault());

async function exchange(method, path, body, { token, key, signal, query, under = "/api/v1" }) {
  const headers = { Accept: "application/json", "Accept-Language": document.documentElement.lang };
  if (key) headers["Idempotency-Key"] = key;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body !== undefined && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const offline = { detail: document.body.dataset.offline };
  const reply = fetch(`${root}${under}${path}`, { method, headers, body, signal });
  const response = await (method === "GET" || query ? reply : awaited(reply, method)).catch((error) => {
    throw signal?.reason?.name === "AbortError" ? error : new Problem(offline);
  });
  if (response.ok) return response;
  // A reply that is not JSON comes from a proxy.
  const proxied = response.status === 413 ? { detail: document.body.dataset.tooLarge } : offline;
  throw new Problem({ ...(await response.json().catch(() => proxied)), status: response.status });
}

const replyOf = (response) => (response.status === 204 ? null : response.json());

/** As `send`, and gives the reply's JSON. */
export const call = async (...request) => replyOf(await send(...request));

/** As `send`, for HTML that the server renders at `path`. Gives it as a document. */
export async function rendered(method, path, body, options) {
  const response = await send(method, path, body, { ...options, under: "", query: true });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** A line of a job's error, which may start with its field. */
function errorIn(line) {
  const [, field = "", message] = line.match(/^(?:([a-z_][\w.[\]]*): )?(.*)/s);
  return { field, message };
}

/** Shows a job's progress in `place` until it is done or cancelled, and gives its last state. */
export async function follow(path, place) {
  const label = place.closest("[data-working]").dataset.working;
  const bar = element("progress", { max: 1, value: 0, ariaLabel: label });
  const status = element("div", { role: "status" }, label, bar);
  const cancel = element("button", { type: "button", className: "button small" }, document.querySelector("#confirm button").textContent);
  const box = element("div", { className: "job" }, status, cancel);
  let tell;
  const id = new Promise((resolve) => (tell = resolve));
  cancel.onclick = async () => {
    // 409: it has just ended, which the next reply shows.
    await call("POST", `/jobs/${await id}/cancel`).catch((problem) => problem.status === 409 || toast(problem.message));
  };
  place.append(box);
  try {
    for (;;) {
      // The job goes on through a break in the connection, and giving up would invite a second one.
      const job = await call("GET", `${path}?wait=1`).catch((problem) => {
        if (problem.status === 404) throw new Problem({ detail: document.body.dataset.deleted, status: 404 });
        if (![0, 502, 503, 504].includes(problem.status)) throw problem;
        return new Promise((resolve) => setTimeout(resolve, 1000, { progress: bar.value, away: problem.message }));
      });
      if (job.id) tell(job.id);
      status.firstChild.data = job.away ?? label;
      bar.value = job.progress ?? 0;
      if (job.status === "done") return job;
      if (job.status === "failed") throw new Problem({ errors: job.error.split("\n").map(errorIn) });
    }
  } finally {
    box.remove();
  }
}

const keysOf = (name) => name.match(/[^.[\]]+/g) ?? [];

function valueOf(control) {
  if (control.type === "checkbox" && !control.name.endsWith("[]")) return control.checked;
  if (["checkbox", "radio"].includes(control.type) && !control.checked) return undefined;
  if (control.value === "") return "keepEmpty" in control.dataset ? "" : undefined;
  if ("json" in control.dataset) return JSON.parse(control.value);
  // JSON would write NaN as null, which may mean "the default". As text, the server refuses it.
  return control.dataset.number && !Number.isNaN(typedNumber(control)) ? typedNumber(control) : control.value;
}

/** The body that a form stands for: multipart if it has a file field, else JSON. */
export function serialise(form, submitter) {
  if (form.querySelector("input[type=file][name]")) return new FormData(form, submitter);
  const controls = [...form.elements].filter(
    (control) => control.name && !control.matches(":disabled") && (control.tagName !== "BUTTON" || control === submitter),
  );
  if (!controls.length && !form.dataset.body) return undefined;
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const control of controls) {
    const value = valueOf(control);
    if (value === undefined) continue;
    const keys = keysOf(control.name);
    const last = keys.pop();
    const parent = keys.reduce((at, key, i) => (at[key] ??= /^\d+$/.test(keys[i + 1] ?? last) ? [] : {}), body);
    if (control.name.endsWith("[]")) (parent[last] ??= []).push(value);
    else parent[last] = value;
  }
  return body;
}

export function clearProblem(place) {
  for (const shown of place.querySelectorAll(".field-error, .problem")) shown.remove();
  for (const control of place.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/** The control named by a problem's field, or by the longest start of it. */
function controlOf(place, field) {
  const controls = [...place.querySelectorAll("[name]:not([type=hidden], button), [data-field]")];
  // A fault in a file says where in it, so only one about the whole file stands by its field.
  const file = controls.find(({ type, name, dataset }) => type === "file" && [name, ...(dataset.field?.split(" ") ?? [])].includes(field));
  if (file) return file;
  for (const keys = keysOf(field); keys.length; keys.pop()) {
    const found = controls.find((control) => keysOf(control.dataset.field ?? control.name).join() === keys.join());
    if (found && found.type !== "file") return found;
  }
  return undefined;
}

let errorCount = 0;

/** Puts each error beside its field, and the others at the end of `place`. */
export function showProblem(place, problem, { focus = true } = {}) {
  clearProblem(place);
  const others = problem.errors?.length ? [] : [problem.message];
  // A row, a column or a key of the user's own file is worth naming. A field of the API is not.
  const inFile = problem.status === 422 && place.querySelector("input[type=file]");
  for (const { field, message } of problem.errors ?? []) {
    const [control, text] = [controlOf(place, field), forPage(message, place)];
    if (!control) {
      others.push(inFile && field ? `${field.replace(/^(rows?|line|cell) /, sentence)}: ${text}` : text);
      continue;
    }
    const id = `error-${++errorCount}`;
    const error = element("p", { className: "field-error", id, role: "alert" }, asTyped(text, control));
    (control.closest(".field") ?? control.parentElement).append(error);
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-errormessage", id);
    control.closest("details")?.setAttribute("open", "");
  }
  if (others.length) {
    const ended = problem.status === 401 && document.getElementById("session-ended")?.content.cloneNode(true);
    const lines = element("div", {}, ...(ended ? [ended] : [...new Set(others)].map((text) => element("p", {}, text))));
    place.append(element("div", { className: "notice error problem", role: "alert" }, lines));
  }
  if (focus) place.querySelector("[aria-invalid]")?.focus();
}

let toastTimer;

export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 5000);
}

export function confirmed(question, verb) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector(".primary").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

async function save(response) {
  const download = response.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1] ?? "";
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Gives whether the page is on its way out. */
function finish(place, reply) {
  const { then, done } = place.dataset;
  place.dispatchEvent(new CustomEvent("api:done", { bubbles: true, detail: reply }));
  if (then !== "reload" && !then?.startsWith("/")) {
    if (done) toast(done);
    return then === "leave";
  }
  if (done) sessionStorage.setItem("toast", done);
  if (then === "reload") location.reload();
  else location.assign(root + then.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(reply[key])));
  return true;
}

/** A form stays busy while the next page loads, or a second click would send it again. */
const LEAVING = 10_000;

async function submit(form, submitter) {
  const { api, confirm, then } = form.dataset;
  if (confirm && !(await confirmed(confirm, submitter?.textContent ?? "OK"))) return;
  const [method, path] = api.split(" ");
  form.ariaBusy = "true";
  clearProblem(form);
  const release = () => (form.ariaBusy = null);
  try {
    const request = { method, path, body: serialise(form, submitter) };
    form.dispatchEvent(new CustomEvent("api:send", { bubbles: true, detail: request }));
    if (request.refusal) throw new Problem({ detail: request.refusal });
    const response = await send(request.method, request.path, request.body, request);
    let reply = await (then === "download" ? save(response) : replyOf(response));
    // An erasure that is not yet complete says why.
    if (response.status === 202 && method === "DELETE") await confirmed(reply.detail, "OK");
    else if (response.status === 202) {
      reply = await follow(response.headers.get("Location").replace(/^.*?\/api\/v1/, ""), form);
    }
    if (!finish(form, reply)) return release();
    // The page may stay after all, or come back from the browser's history.
    setTimeout(release, LEAVING);
    addEventListener("pageshow", release, { once: true });
  } catch (problem) {
    showProblem(form, problem);
    release();
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  if (!event.target.ariaBusy) submit(event.target, event.submitter);
});

export async function copy(text, done) {
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else {
    // A page served over plain HTTP has no clipboard object.
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", write, { once: true });
    document.execCommand("copy");
  }
  toast(done);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-print], [data-copy], .skip");
  if (!button) return;
  // The skip link must leave the fragment alone, since that may hold a token or a case.
  event.preventDefault();
  if ("print" in button.dataset) print();
  else if (button.dataset.copy) copy(button.parentElement.querySelector("input").value, button.dataset.copy);
  else document.getElementById("main").focus();
});

for (const place of document.querySelectorAll("[data-job]")) {
  follow(place.dataset.job, place).then(
    (job) => finish(place, job),
    (problem) => showProblem(place, problem),
  );
}

if (sessionStorage.getItem("toast")) {
  toast(sessionStorage.getItem("toast"));
  sessionStorage.removeItem("toast");
}
