import { root } from "./api.js";

// The browser carried the fragment here through the redirect. It may hold a case to assess.
document.getElementById("sign-in")?.addEventListener("api:done", ({ target }) => {
  location.replace(root + target.dataset.next + location.hash);
});
