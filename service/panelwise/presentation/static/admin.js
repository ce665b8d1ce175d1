// What admins' forms need beyond api.js. docs/develop/web-pages.md describes the attributes.

document.addEventListener("api:send", ({ target: form, detail: request }) => {
  for (const control of form.querySelectorAll("[data-path]")) {
    request.path = request.path.replace(`{${control.dataset.path}}`, encodeURIComponent(control.value));
  }
  // An attribute's name is users' text, so it cannot be part of a field's path.
  const attributes = [...form.querySelectorAll("[data-attribute]")].map((control) => {
    const name = control.dataset.attribute || form.querySelector("[data-attribute-name]").value.trim();
    if (!name && control.value.trim()) request.refusal = "Give the new attribute a name.";
    return [name, control.value.trim()];
  });
  if (attributes.length) request.body.attributes = Object.fromEntries(attributes.filter(([, value]) => value));
});

document.addEventListener("api:done", ({ target: form, detail: reply }) => {
  const { secret, counted } = form.dataset;
  if (counted) {
    const present = reply.already_present ? ` Already there: ${reply.already_present}.` : "";
    const summary = [`${counted} added: ${reply.added}.${present}`, ...(reply.notes ?? [])];
    sessionStorage.setItem("outcome", summary.join("\n"));
  }
  // The page reloads when a job on it ends, which must not wipe out what an import reported.
  if (form.dataset.job && outcome?.hidden === false) sessionStorage.setItem("outcome", outcome.lastElementChild.textContent);
  if ("mailed" in form.dataset) {
    const counts = { Sent: reply.sent, Failed: reply.failed, Delayed: reply.waiting, "Sent just before": reply.summary.already };
    const told = Object.entries(counts).filter(([, count], n) => count || !n);
    sessionStorage.setItem("toast", told.map(([what, count]) => `${what}: ${count}.`).join(" "));
  }
  if (secret) {
    const dialog = document.getElementById("secret");
    dialog.querySelector("input").value = reply[secret];
    dialog.addEventListener("close", () => location.reload());
    dialog.showModal();
  }
});

const outcome = document.getElementById("outcome");
if (outcome && sessionStorage.getItem("outcome")) {
  outcome.lastElementChild.textContent = sessionStorage.getItem("outcome");
  outcome.hidden = false;
  sessionStorage.removeItem("outcome");
}

const local = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
for (const time of document.querySelectorAll("time[datetime]")) time.textContent = local.format(new Date(time.dateTime));
