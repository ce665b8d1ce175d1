// The Field page: how precise the answers so far are, and what more would buy.

import { forecaster, points, table } from "./forecast.js";

const place = document.querySelector("[data-forecast]");
const ask = forecaster(place, ({ experts, more_experts, more_scenarios }) =>
  table("What more answers would buy", ["With", "Error"], [
    ...more_experts.map((more) => [`${more.experts - experts} more experts`, points(more.error)]),
    ...more_scenarios.map((more) => [`${Math.round(more.scenarios)} scenarios each`, points(more.error)]),
  ]));

place.addEventListener("input", () => ask());
ask();
