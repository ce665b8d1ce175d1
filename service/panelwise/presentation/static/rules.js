// The pages on bedside rules. Every count and picture comes from the server.

import { call, clearProblem, element, rendered, root, serialise, showProblem, toast } from "./api.js";
import { caseText, checkNumber, localised, numberOf, typedNumber } from "./numbers.js";

const byId = (id) => document.getElementById(id);

/** The file is read twice: to show its columns, and to keep those that the admin has confirmed. */
function newTable(form) {
  const [columns, upload] = [byId("columns"), byId("upload")];
  let reading;
  const show = (...nodes) => {
    columns.replaceChildren(...nodes);
    columns.hidden = !nodes.length;
    upload.hidden = upload.disabled = !columns.hidden;
    form.ariaBusy = null;
  };
  form.addEventListener("input", ({ target }) => {
    if (columns.contains(target) || target.name === "title") return;
    reading?.abort();
    show();
  });
  form.addEventListener("submit", async (event) => {
    if (!columns.hidden) return;
    event.preventDefault();
    event.stopPropagation();
    if (form.ariaBusy) return;
    const { signal } = (reading = new AbortController());
    form.ariaBusy = "true";
    clearProblem(form);
    try {
      show(...(await rendered("POST", "/case-tables/columns", new FormData(form), { signal })).body.childNodes);
      columns.querySelector("h3").focus();
    } catch (problem) {
      if (signal.aborted) return;
      show();
      showProblem(form, problem);
    }
  });
  form.addEventListener("api:send", ({ detail: { body } }) => {
    const named = (which) => [...columns.querySelectorAll(which)].map(({ dataset }) => dataset.column.replace(/\s+/g, " "));
    body.set("keep", named("input:checked").join("\n"));
    body.set("ignore", [body.get("ignore"), ...named("input:not(:checked)")].join("\n"));
  });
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
  const { answer } = builder.dataset;
  const earlier = [];
  const tree = () => JSON.parse(builder.firstElementChild.dataset.tree);
  const untouched = (field) => {
    if (field.options) return field.selectedOptions[0].defaultSelected;
    return field.type === "checkbox" ? field.checked === field.defaultChecked : field.value === field.defaultValue;
  };
  /** The questions that were changed without pressing Change. */
  const typed = () => [...builder.querySelectorAll("details form")].filter((form) => ![...form.querySelectorAll("input, select")].every(untouched));
  let kept = JSON.stringify(tree());

  async function show(next, place) {
    const title = builder.querySelector("[name=title]").value;
    builder.inert = true;
    try {
      builder.replaceChildren(...(await rendered("POST", `${builder.dataset.base}/tree/drawn`, { tree: next, answer })).body.children);
    } finally {
      builder.inert = false;
    }
    builder.querySelector("[name=title]").value = title;
    (byId(`node-${place}`) ?? byId("node-")).focus({ preventScroll: true });
    // On a phone, and to a screen reader, the counts are far from the node that changed.
    const counts = [...builder.querySelectorAll(".tally .stat")].slice(0, 2);
    if (counts.length) toast(counts.map((stat) => `${stat.children[0].textContent}: ${stat.children[1].textContent}`).join(" · "));
  }

  // Every step starts from the tree as it reads on the page, so the typed questions go first.
  builder.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.stopPropagation();
    const { target, submitter } = event;
    const keeps = !("place" in target.dataset);
    const edits = [...typed().filter((form) => form !== target), ...(keeps ? [] : [target])];
    if (builder.inert || !edits.every((form) => form.reportValidity())) return;
    const before = tree();
    let [next, at] = [before, target];
    builder.inert = true;
    try {
      for (at of edits) {
        const edit = serialise(at, at === target ? submitter : undefined);
        next = (await call("POST", `${builder.dataset.base}/trees/edit`, { ...edit, tree: next, answer })).body;
      }
      at = target;
      if (keeps) {
        const { id } = await call("POST", `${builder.dataset.base}/trees`, { ...serialise(target), tree: next, answer });
        kept = undefined;
        sessionStorage.setItem("toast", target.dataset.done);
        return location.assign(`${root}${builder.dataset.base}/tree?start=${id}`);
      }
      await show(next, target.dataset.place);
      earlier.push(before);
      undo.disabled = false;
    } catch (problem) {
      builder.inert = false;
      showProblem(at, problem);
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
  addEventListener("beforeunload", (event) => {
    if (kept && (kept !== JSON.stringify(tree()) || typed().length)) event.preventDefault();
  });
  addEventListener("pageshow", ({ persisted }) => persisted && !kept && location.reload());
}

function frequencies(form) {
  const [slider, baseRate] = [byId("slider"), form.elements.base_rate];
  let [busy, wanted] = [false, null];
  for (const field of form.querySelectorAll("[data-number]")) field.value = localised(field.value);

  // One request at a time, and then the newest values: the slider can move faster than that.
  async function draw() {
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        const query = wanted;
        wanted = null;
        byId("counts").replaceChildren(...(await rendered("GET", `/frequencies/drawn?${query}`)).body.children);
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
    if (target === slider) baseRate.value = localised(slider.value);
    else if (baseRate.validity.valid) slider.value = typedNumber(baseRate);
    checkNumber(baseRate);
    if (form.checkValidity()) wanted = new URLSearchParams(new FormData(form));
    draw();
  });
}

const parts = { "new-table": newTable, "new-rule": newRule, apply: applyRule, builder: buildTree, rates: frequencies };
for (const [id, start] of Object.entries(parts)) {
  if (byId(id)) start(byId(id));
}
