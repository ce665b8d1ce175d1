// The form for a new design.

import { root } from "./api.js";

const form = document.getElementById("new-design");
const { method, blocks, common, experts } = form.elements;
const { study } = form.dataset;

function showSettings() {
  const adaptive = method.value === "adaptive";
  for (const [control, applies] of [[blocks, !adaptive], [common, adaptive]]) {
    control.disabled = control.closest(".field").hidden = !applies;
  }
}

form.addEventListener("input", showSettings);
form.addEventListener("api:done", ({ detail }) => {
  location.assign(`${root}/studies/${study}/design?design=${detail.id}&experts=${experts.valueAsNumber}`);
});
showSettings();
