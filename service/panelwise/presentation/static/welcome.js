import { call, root, showProblem } from "./api.js";

const form = document.getElementById("welcome");
const refusal = document.getElementById("refusal");
const { token, username, password, reveal } = form.elements;

reveal.addEventListener("change", () => (password.type = reveal.checked ? "text" : "password"));
form.addEventListener("api:done", () => location.replace(`${root}/studies`));
addEventListener("hashchange", () => location.reload());

try {
  token.value = location.hash.slice(1);
  if (!token.value) throw new Error(refusal.dataset.incomplete);
  const ticket = await call("POST", "/tickets/describe", { token: token.value });
  const purpose = !ticket.username ? "first" : ticket.sets_password ? "password" : "entry";
  for (const part of form.querySelectorAll("[data-for]")) {
    if (!part.dataset.for.includes(purpose)) part.remove();
  }
  Object.assign(username, { value: ticket.username ?? "", readOnly: purpose !== "first" });
  form.hidden = false;
  const connect = document.getElementById("connect");
  if (connect && purpose === "password") {
    connect.elements.token.value = token.value;
    connect.hidden = false;
  }
  form.querySelector("input:not([readonly], [type=hidden]), button").focus();
} catch (problem) {
  refusal.hidden = false;
  showProblem(refusal, problem);
}
