// The pages on bedside rules. Every count and picture comes from the server.

import { clearProblem, element, root, showProblem, toast } from "./api.js";
import { caseText, checkNumber, numberOf } from "./numbers.js";

const byId = (id) => document.getElementById(id);

/** A part of a page, drawn again. */
async function drawn(address, options) {
  const response = await fetch(root + address, { ...options, redirect: "error" }).catch(() => null);
  if (!response?.ok) throw new Error(document.body.dataset.offline);
  return response.text();
}

function newRule(form) {
  const offerSettings = () => {
    for (const part of form.querySelectorAll("[data-methods]")) {
      part.disabled = !part.dataset.methods.split(" ").includes(form.elements.method.value);
    }
  };
  form.addEventListener("change", offerSettings);
  offerSettings();
  // A cue's name may hold dots and brackets, so it cannot be part of a field's name.
  form.addEventListener("api:send", ({ detail }) => {
    const filled = [...form.querySelectorAll("[data-cost]:enabled")].filter((field) => field.value);
    detail.body.costs = Object.fromEntries(filled.map((field) => [field.dataset.cost, numberOf(field.value)]));
  });
}

function applyRule(form) {
  const fields = [...form.querySelectorAll("[data-cue]")];
  const present = () => Object.fromEntries(fields.map((field) => [field.dataset.cue, caseText(field) || null]));
  const place = byId("decision");
  let sent;
  // A decision never stays beside values that it was not made for.
  const clear = () => {
    place.replaceChildren();
    for (const note of form.querySelectorAll(".field .caution")) note.remove();
  };
  form.addEventListener("input", clear);
  form.addEventListener("api:send", ({ detail }) => {
    clear();
    detail.body = { case: present() };
    sent = JSON.stringify(detail.body.case);
  });
  form.addEventListener("api:done", ({ detail: found }) => {
    if (sent !== JSON.stringify(present())) return;
    const { total } = form.dataset;
    const fieldOf = (cue) => fields.find((field) => field.dataset.cue === cue);
    const labelOf = (cue) => fieldOf(cue).labels[0].textContent;
    for (const { cue, note } of found.beyond) fieldOf(cue).after(element("p", { className: "caution small" }, note));
    const line = (what, points) => [element("dt", {}, what), element("dd", {}, points)];
    const way = found.path
      ? element("ol", {}, ...found.path.map((step) => element("li", {}, step.finding)))
      : element(
          "dl",
          { className: "rates" },
          ...found.points.flatMap(({ cue, points }) => line(labelOf(cue), points > 0 ? `+${points}` : points)),
          ...line(total, found.total),
        );
    // The statement stands alone, so it repeats the notes.
    const rest = found.notes.reduce((text, note) => text.replace(note, ""), found.statement);
    place.classList.toggle("doubtful", !found.settled || found.outside);
    place.replaceChildren(
      element("strong", {}, found.headline),
      ...found.notes.map((note) => element("p", { className: "caution" }, note)),
      ...(found.decision === null ? [] : [way, element("p", { className: "muted" }, rest)]),
    );
    place.scrollIntoView({ block: "nearest" });
  });
}

function buildTree(builder) {
  const undo = byId("undo");
  const earlier = [];
  const tree = () => JSON.parse(builder.firstElementChild.dataset.tree);

  async function show(next, place) {
    const title = builder.querySelector("[name=title]").value;
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ tree: next }) };
    builder.inert = true;
    try {
      builder.innerHTML = await drawn(builder.dataset.address, request);
    } finally {
      builder.inert = false;
    }
    builder.querySelector("[name=title]").value = title;
    (byId(`node-${place}`) ?? byId("node-")).focus({ preventScroll: true });
    // On a phone, and to a screen reader, the counts are far from the node that changed.
    const counts = [...builder.querySelectorAll(".tally .stat")].slice(0, 2);
    if (counts.length) toast(counts.map((stat) => `${stat.children[0].textContent}: ${stat.children[1].textContent}`).join(" · "));
  }

  builder.addEventListener("api:send", ({ detail }) => (detail.body.tree = tree()));
  builder.addEventListener("api:done", async ({ target, detail }) => {
    if (!("place" in target.dataset)) return;
    const before = tree();
    try {
      await show(detail.body, target.dataset.place);
      earlier.push(before);
      undo.disabled = false;
    } catch (problem) {
      showProblem(target, problem);
    }
  });
  undo.addEventListener("click", async () => {
    if (builder.inert) return;
    try {
      await show(earlier.at(-1), "");
      earlier.pop();
      undo.disabled = !earlier.length;
    } catch (problem) {
      toast(problem.message);
    }
  });
}

function frequencies(form) {
  const [slider, baseRate] = [byId("slider"), form.elements.base_rate];
  let [busy, wanted] = [false, null];

  // One request at a time, and then the newest values: the slider can move faster than that.
  async function draw() {
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        const query = wanted;
        wanted = null;
        byId("counts").innerHTML = await drawn(`/frequencies/drawn?${query}`);
      }
      clearProblem(form);
      byId("counts").hidden = !form.checkValidity();
      byId("reading").textContent = document.querySelector(".reading").textContent;
    } catch (problem) {
      byId("counts").hidden = true;
      showProblem(form, problem);
    } finally {
      busy = false;
    }
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", () => form.reportValidity());
  form.addEventListener("input", ({ target }) => {
    if (target === slider) baseRate.value = slider.value;
    else if (baseRate.validity.valid) slider.value = numberOf(baseRate.value);
    checkNumber(baseRate);
    if (form.checkValidity()) wanted = new URLSearchParams(new FormData(form));
    draw();
  });
}

for (const [id, start] of Object.entries({ "new-rule": newRule, apply: applyRule, builder: buildTree, rates: frequencies })) {
  if (byId(id)) start(byId(id));
}
