// A setting that does not apply to the chosen kind of model is neither shown nor sent.

function offerSettings() {
  const kind = document.querySelector("[name=model]:checked")?.value ?? "logit";
  for (const setting of document.querySelectorAll("[data-kinds]")) {
    setting.disabled = !setting.dataset.kinds.split(" ").includes(kind);
    setting.closest(".field, fieldset").hidden = setting.disabled;
  }
}

document.addEventListener("change", offerSettings);
addEventListener("pageshow", offerSettings);
