const form = document.getElementById("member");
const centre = document.getElementById("centre");

function askCentre() {
  const role = form.elements.role.value;
  centre.hidden = centre.disabled = !["site_lead", "clinician"].includes(role);
  form.elements.group.required = role === "site_lead";
}
form.addEventListener("change", askCentre);
// A browser may fill the form in again when it comes back to the page.
addEventListener("pageshow", askCentre);
