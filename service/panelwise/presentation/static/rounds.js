// Shows what the next round would change, and drafts it if the admin confirms.

import { call, element, root, showProblem } from "./api.js";

const list = (texts) => element("ul", { className: "stack tight" }, ...texts.map((text) => element("li", {}, text)));

function stillCounting({ round, answers, counting, pilot, lost }) {
  const pilots = pilot ? ` ${pilot} of those are by pilot experts, and enter a fit only if you ask for them.` : "";
  const reasons = lost.map((one) => ` ${one.answers} will not, because ${one.reason}.`).join("");
  return `Round ${round}: ${counting} of ${answers} answers still count.${pilots}${reasons}`;
}

/** A tick says that a level was only renamed. It goes into the study that `body` holds. */
function correction({ factor, label, former, name, made }, body, refresh) {
  const box = element("input", { type: "checkbox", checked: made, id: `correction-${encodeURIComponent([factor, former, name])}` });
  box.onchange = () => {
    const own = body.study.factors.find(({ id }) => id === factor);
    own.formerly = [...(own.formerly ?? []).filter(([was]) => was !== former), ...(box.checked ? [[former, name]] : [])];
    refresh(box.id);
  };
  return element("label", { className: "choice" }, box, element("span", {}, `${label}: “${name}” is “${former}” reworded, so its answers still count`));
}

function parts(found, body, refresh) {
  const kind = body.feedback ? "feedback round" : "round";
  const verb = found.ends ? `End round ${found.ends} and draft ${kind} ${found.round}` : `Save the draft of ${kind} ${found.round}`;
  return [
    element("h2", { id: "amendment-title" }, `${verb}?`),
    found.ends ? element("p", {}, `Round ${found.ends} then takes no more answers by link, and cannot be reopened.`) : "",
    element("h3", {}, "What changes"),
    list(found.changes.length ? found.changes : ["Nothing in the study."]),
    ...found.corrections.map((one) => correction(one, body, refresh)),
    element("h3", {}, "Earlier answers"),
    list(found.earlier.length ? found.earlier.map(stillCounting) : ["There are none."]),
    element("p", { className: "hint" }, "No answer is deleted, and each round can still be fitted as it was asked."),
    element("div", { className: "row end" },
      element("button", { className: "button", value: "" }, "Cancel"),
      element("button", { className: "button primary", value: "yes" }, found.ends ? "End the round" : "Save the draft")),
  ];
}

/** Gives whether the round was drafted. */
export async function draftRound(study, body) {
  const form = element("form", { method: "dialog", className: "stack" });
  const dialog = element("dialog", {}, form);
  dialog.setAttribute("aria-labelledby", "amendment-title");
  const draw = async () => form.replaceChildren(...parts(await call("POST", `/studies/${study}/rounds/preview`, body), body, refresh));
  function refresh(focus) {
    // What is confirmed must be what is shown.
    form.querySelector(".primary").disabled = true;
    draw().then(() => document.getElementById(focus)?.focus(), (problem) => showProblem(form, problem));
  }
  await draw();
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  dialog.remove();
  if (dialog.returnValue !== "yes") return false;
  const { round } = await call("POST", `/studies/${study}/rounds`, body);
  sessionStorage.setItem("toast", `Round ${round} is drafted. Make its design.`);
  return true;
}

const card = document.getElementById("next-round");
card?.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-feedback]");
  if (!button || card.ariaBusy) return;
  card.ariaBusy = "true";
  try {
    const { study } = card.dataset;
    if (await draftRound(study, { feedback: button.dataset.feedback === "true" })) location.assign(`${root}/studies/${study}/design/new`);
  } catch (problem) {
    showProblem(card, problem);
  }
  card.ariaBusy = null;
});
