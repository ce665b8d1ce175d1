const form = document.getElementById("member");
const centre = document.getElementById("centre");

const askCentre = () => (centre.hidden = centre.disabled = form.elements.role.value !== "site_lead");
form.addEventListener("change", askCentre);
// A browser may fill the form in again when it comes back to the page.
addEventListener("pageshow", askCentre);
