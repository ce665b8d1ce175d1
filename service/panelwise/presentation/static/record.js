// The patient record's set-up: show the fields that each source needs, and send only those.

const form = document.querySelector("#setup");

function showFields(feed) {
  const source = feed.querySelector("select").value;
  for (const part of feed.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(source);
  }
  for (const input of feed.querySelectorAll("[data-for] input")) {
    input.disabled = input.closest("[data-for][hidden]") !== null;
  }
}

for (const feed of document.querySelectorAll("[data-feed]")) {
  showFields(feed);
  feed.querySelector("select").addEventListener("change", () => showFields(feed));
}

form?.addEventListener("api:send", ({ detail: { body } }) => {
  if (Object.values(body.patients).every((value) => value === false)) body.patients = null;
  for (const { feed } of body.factors) {
    if (feed?.levels) feed.levels = feed.levels.filter((level) => Object.keys(level).length > 1);
  }
});
