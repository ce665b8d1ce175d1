/** What a form of survey/about.html says about the expert. An attribute's name is users' text, so it is no field's name. */
export const attributesIn = (form) =>
  Object.fromEntries([...form.querySelectorAll("[data-attribute]")].map(({ dataset, value }) => [dataset.attribute, value.trim()]));
