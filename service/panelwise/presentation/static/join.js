// The open link. This browser remembers who enrolled in it, so that they are not enrolled twice.

import { attributesIn } from "./about.js";
import { randomKey } from "./api.js";

const place = (token) => `enrolment ${token}`;
const remembered = (token) => JSON.parse(localStorage.getItem(place(token)) ?? "{}");

export function offerToContinue(form, token) {
  const { name } = remembered(token);
  if (name) {
    form.querySelector("[data-returning]").hidden = false;
    form.querySelector("[data-returning] strong").textContent = name;
    form.querySelector("#returning").addEventListener("click", () => {
      form.elements.name.value = name;
      form.requestSubmit();
    });
  }
  form.addEventListener("api:send", ({ detail }) => {
    const { device = randomKey() } = remembered(token);
    // Kept before sending, since the reply may be lost.
    localStorage.setItem(place(token), JSON.stringify({ device, name: detail.body.name }));
    detail.body.device = device;
    detail.body.attributes = attributesIn(form);
  });
  form.addEventListener("api:done", ({ detail }) => location.replace(detail.link));
}
