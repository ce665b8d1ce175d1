// The planner's forecasts. They take a moment, so they are fetched after the page has been drawn.

import { call, clearProblem, element, showProblem } from "./api.js";

export const points = (error) => (100 * error).toFixed(1);

/** Gives a function that asks the planner and fills `place`. Only the latest question counts.
 * A `refusal` is shown in place of the forecast. */
export function forecaster(place, drawTable) {
  const slot = (name) => place.querySelector(`[data-slot=${name}]`);
  let running;
  return async (question = {}, refusal = "") => {
    running?.abort();
    const { signal } = (running = new AbortController());
    const query = new URLSearchParams({ ...question, target: slot("target").value });
    place.ariaBusy = "true";
    try {
      if (refusal) throw new Error(refusal);
      const forecast = await call("GET", `${place.dataset.forecast}?${query}`, undefined, { signal });
      clearProblem(place);
      slot("error").textContent = `${points(forecast.error)} points`;
      slot("range").textContent = forecast.error_low
        ? `Likely ${points(forecast.error_low)} to ${points(forecast.error_high)}, depending on the weights.`
        : "";
      slot("needed").textContent = needs(forecast);
      slot("table").replaceChildren(drawTable(forecast));
      slot("figures").hidden = false;
    } catch (problem) {
      if (signal.aborted) return;
      slot("figures").hidden = true;
      showProblem(place, problem, { focus: false });
    }
    slot("waiting").hidden = true;
    place.ariaBusy = null;
  };
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function needs({ error, experts, scenarios, needed }) {
  const each = `${counted(Math.round(scenarios), "scenario")} ${Number.isInteger(scenarios) ? "each" : "on average"}`;
  const ways = [
    needed.experts && needed.experts !== experts && `${counted(needed.experts, "expert")} in all with ${each}`,
    needed.scenarios && needed.scenarios !== scenarios && `${counted(experts, "expert")} with ${counted(needed.scenarios, "scenario")} each`,
  ].filter(Boolean).join(", or ");
  if (error <= needed.target) return ways ? `That aim is met. The least that would do is ${ways}.` : "That aim is just met.";
  return ways ? `It takes ${ways}.` : "That aim is out of reach.";
}

/** Each row is a heading and its cells. */
export function table(caption, columns, rows) {
  const cell = (tag, text, n, more) => element(tag, { className: n ? "num" : "", ...more }, text);
  const head = element("tr", {}, ...columns.map((text, n) => cell("th", text, n, { scope: "col" })));
  const body = rows.map(([first, ...cells]) =>
    element("tr", {}, cell("th", first, 0, { scope: "row" }), ...cells.map((text) => cell("td", text, 1))));
  return element("table", {}, element("caption", {}, caption), element("thead", {}, head), element("tbody", {}, ...body));
}
