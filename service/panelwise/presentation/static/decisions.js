// Records a real decision for the case that the assessment page shows, and keeps its Undo.

import { call, clearProblem, randomKey, serialise, showProblem, toast } from "./api.js";

const box = document.getElementById("record");
const [form, list, template] = ["form", "ol", "template"].map((tag) => box.querySelector(tag));
const caseForm = document.getElementById("case");
const { path, erased } = box.dataset;
const { signIn } = caseForm.dataset;
const LISTED = 5;
/** The case that is assessed, and the record that was made of it. */
let shown = null;
let current = null;

/**
 * This tab's records, which outlast a reload. Until the server has given its `id`, a record keeps
 * its `body` and `key`: sending those again stores nothing twice. After that it holds no case.
 */
const stored = JSON.parse(sessionStorage.getItem(path));
let records = stored?.signIn === signIn ? stored.records : [];

const keep = () => sessionStorage.setItem(path, JSON.stringify({ signIn, records }));

function render() {
  keep();
  form.hidden = !shown || Boolean(current?.id);
  box.hidden = !shown && !records.length;
  list.replaceChildren(...records.slice(-LISTED).map(line));
}

function line(record) {
  const item = template.content.firstElementChild.cloneNode(true);
  const state = !record.id ? "unsure" : record === current ? "recorded" : "earlier";
  item.querySelector("strong").textContent = record.label;
  item.querySelector("span").textContent = template.dataset[state];
  item.querySelector("button").addEventListener("click", () => whileBusy(item, () => undo(record)));
  return item;
}

async function whileBusy(place, work) {
  if (box.ariaBusy) return;
  box.ariaBusy = "true";
  clearProblem(box);
  await work().catch((problem) => showProblem(place, problem));
  box.ariaBusy = null;
}

async function send(record) {
  record.id = (await call("POST", path, record.body, { key: record.key })).id;
  delete record.body;
  delete record.key;
}

const forget = (record) => (records = records.filter((other) => other !== record));

async function undo(record) {
  if (!record.id) await send(record);
  await call("DELETE", `${path}/${record.id}`).catch((problem) => {
    if (problem.status !== 404) throw problem;
  });
  forget(record);
  if (record === current) start(shown);
  else render();
  toast(erased);
  box.querySelector("summary").focus();
}

async function submit() {
  const body = { ...serialise(form), case: shown };
  const label = form.querySelector("[name=decision]:checked")?.labels[0].textContent.trim() ?? form.elements.decision.value;
  const earlier = records.find((other) => JSON.stringify(other.body) === JSON.stringify(body));
  const record = (current = earlier ?? { label, body, key: randomKey() });
  if (!earlier) records.push(record);
  keep();
  try {
    await send(record);
  } catch (problem) {
    // A refusal stores nothing. Without a reply, or with a gateway's, nobody knows.
    if (!earlier && problem.status >= 400 && problem.status < 500) forget(record);
    throw problem;
  } finally {
    render();
  }
  if (record === current) list.lastElementChild.querySelector("button").focus();
}

function start(assessed) {
  [shown, current] = [assessed, null];
  form.reset();
  clearProblem(form);
  render();
}

// A decision must never be stored with the factors of the case before.
caseForm.addEventListener("input", () => start(null));
document.addEventListener("assessed", ({ detail }) => start(detail));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(form, submit);
});
box.open = records.length > 0;
render();
