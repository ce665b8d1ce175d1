// The browser carried the fragment here through the redirect. It may hold a case to assess.
// During single sign-on it waits in this tab's own storage, where no server sees it.

import { root } from "./api.js";

const WANTED = "after-sign-on";

document.addEventListener("api:done", ({ target: form, detail: reply }) => {
  const { next, signOn } = form.dataset;
  if (signOn !== undefined) {
    // Only the sign-in page names a next one. Elsewhere a fragment is a link's token.
    sessionStorage.setItem(WANTED, JSON.stringify(next ? [next, location.hash] : ["/studies", ""]));
    location.replace(reply.address);
  } else if (next) location.replace(root + next + location.hash);
});

const onward = document.getElementById("onward");
if (onward) {
  const [next, fragment] = JSON.parse(sessionStorage.getItem(WANTED)) ?? ["/studies", ""];
  sessionStorage.removeItem(WANTED);
  if ("signedIn" in onward.dataset) location.replace(root + next + fragment);
  else onward.href = `${root}/sign-in?next=${encodeURIComponent(next)}${fragment}`;
}
