// The form for a new design.

import { root } from "./api.js";
import { forecaster, points, table } from "./forecast.js";
import { numberOf } from "./numbers.js";

const form = document.getElementById("new-design");
const { method, same, blocks, common, experts, scenarios, start_from: start } = form.elements;
const { study, fewest } = form.dataset;

function showSettings() {
  const [adaptive, fixed] = ["adaptive", "efficient"].map((name) => method.value === name);
  const asOne = fixed && same.checked;
  for (const [control, applies] of [[same, fixed], [blocks, !adaptive], [common, adaptive || (fixed && !asOne)], [start, adaptive]]) {
    if (control) control.disabled = control.closest(".field").hidden = !applies;
  }
  if (asOne !== blocks.readOnly) Object.assign(blocks, { readOnly: asOne, value: asOne ? 1 : "" });
  const varied = fixed && !blocks.value;
  blocks.placeholder = fixed ? "Up to about 20" : "1";
  common.placeholder = adaptive ? "A few" : varied ? "A fifth" : "None";
  document.getElementById("one-set").hidden = adaptive || varied || numberOf(blocks.value) > 1;
  document.getElementById("too-few").hidden = adaptive || varied || !(numberOf(scenarios.value) * (numberOf(blocks.value) || 1) < fewest);
}

const place = document.querySelector("[data-forecast]");
const ask = forecaster(place, (plan) => {
  const values = (key) => [...new Set(plan.table.map((cell) => cell[key]))];
  const rows = values("experts").map((count) => [count, ...plan.table.filter((cell) => cell.experts === count).map((cell) => points(cell.error))]);
  return table("The error with other numbers of scenarios", ["Experts", ...values("scenarios")], rows);
});

function advise() {
  const wrong = [experts, scenarios].find(({ validity }) => !validity.valid);
  if (wrong) return ask({}, wrong.validationMessage);
  // The planner knows two methods, and an orthogonal design is a fixed one.
  ask({ experts: numberOf(experts.value), scenarios: numberOf(scenarios.value), method: method.value === "adaptive" ? "adaptive" : "efficient" });
}

let timer;
form.addEventListener("input", ({ target }) => {
  showSettings();
  if (![experts, scenarios, ...method].includes(target)) return;
  place.ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(advise, 400);
});
place.addEventListener("input", advise);
form.addEventListener("api:done", ({ detail }) => {
  location.assign(`${root}/studies/${study}/design?design=${detail.id}&experts=${numberOf(experts.value)}`);
});
showSettings();
advise();
