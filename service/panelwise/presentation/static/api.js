// Actions go through the JSON API. docs/develop/web-pages.md describes the attributes that this module reads.

import { numberOf } from "./numbers.js";

export const root = document.documentElement.dataset.root;

/** RFC 9457 problem details. Status 0 means that the server was not reached. */
export class Problem extends Error {
  constructor({ title, detail, status = 0, errors = [] }) {
    super(detail || title);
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

/** Calls `path` under /api/v1 and gives the Response. `token` stands in for the session. */
export async function send(method, path, body, options = {}) {
  if (method !== "POST" || options.token || options.key || options.signal) return exchange(method, path, body, options);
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

async function exchange(method, path, body, { token, key, signal, under = "/api/v1" }) {
  const headers = { Accept: "application/json", "Accept-Language": document.documentElement.lang };
  if (key) headers["Idempotency-Key"] = key;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body !== undefined && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const offline = { title: document.body.dataset.offline };
  const response = await fetch(`${root}${under}${path}`, { method, headers, body, signal }).catch((error) => {
    throw signal?.reason?.name === "AbortError" ? error : new Problem(offline);
  });
  if (response.ok) return response;
  throw new Problem({ ...(await response.json().catch(() => offline)), status: response.status });
}

const replyOf = (response) => (response.status === 204 ? null : response.json());

/** As `send`, and gives the reply's JSON. */
export const call = async (...request) => replyOf(await send(...request));

/** As `send`, for HTML that the server renders at `path`. Gives it as a document. */
export async function rendered(method, path, body, options) {
  const response = await send(method, path, body, { ...options, under: "" });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Shows a job's progress in `place` until it is done or cancelled, and gives its last state. */
export async function follow(path, place) {
  const label = place.closest("[data-working]").dataset.working;
  const bar = element("progress", { max: 1, value: 0, ariaLabel: label });
  const status = element("div", { role: "status" }, label, bar);
  const cancel = element("button", { type: "button", className: "button small" }, "Cancel");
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
        if (![0, 502, 503, 504].includes(problem.status)) throw problem;
        return new Promise((resolve) => setTimeout(resolve, 1000, { progress: bar.value, away: problem.message }));
      });
      if (job.id) tell(job.id);
      status.firstChild.data = job.away ?? label;
      bar.value = job.progress ?? 0;
      if (job.status === "done") return job;
      if (job.status === "failed") {
        throw new Problem(typeof job.error === "string" ? { title: job.error } : job.error);
      }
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
  return control.dataset.number && !Number.isNaN(numberOf(control.value)) ? numberOf(control.value) : control.value;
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
  for (const keys = keysOf(field); keys.length; keys.pop()) {
    const found = controls.find((control) => keysOf(control.dataset.field ?? control.name).join() === keys.join());
    // A fault in a file says where in it, so only one about the whole file stands by its field.
    if (found && (found.type !== "file" || found.name === field)) return found;
  }
  return undefined;
}

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
let errorCount = 0;

/** Puts each error beside its field, and the others at the end of `place`. */
export function showProblem(place, problem, { focus = true } = {}) {
  clearProblem(place);
  const others = problem.errors?.length ? [] : [problem.message];
  for (const { field, message } of problem.errors ?? []) {
    const control = controlOf(place, field);
    if (!control) {
      others.push(field ? `${field}: ${message}` : sentence(message));
      continue;
    }
    const id = `error-${++errorCount}`;
    const error = element("p", { className: "field-error", id, role: "alert" }, sentence(message));
    (control.closest(".field") ?? control.parentElement).append(error);
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-errormessage", id);
    control.closest("details")?.setAttribute("open", "");
  }
  if (others.length) {
    const ended = problem.status === 401 && document.getElementById("session-ended")?.content.cloneNode(true);
    const lines = element("div", {}, ...(ended ? [ended] : others.map((text) => element("p", {}, text))));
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
    if (request.refusal) throw new Problem({ title: request.refusal });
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
