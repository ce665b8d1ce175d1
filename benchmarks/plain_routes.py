"""What `benchmarks.serving` measures Panelwise against: the routes that anyone would write."""

import numpy as np
import statsmodels.api as sm
from fastapi import FastAPI
from pydantic import BaseModel

from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, ProfileSpace
from tests.support import load_study, load_weights

study = load_study("nec")
scenarios = study.values(ProfileSpace(study).sample(100, np.random.default_rng(0)))
answers = simulate_panel(study, load_weights("nec-weights", study), 15).answer(scenarios)
fitted = sm.Logit(answers.choice, Coding(study).matrix(answers.values)).fit(disp=False)
codes = [
    (factor.id, factor.levels, np.eye(len(factor.levels))[:, 1:].tolist(), factor.coding == "steps")
    for factor in study.factors
]
app = FastAPI()


class Body(BaseModel):
    case: dict[str, int | str]


@app.post("/empty")
async def empty() -> dict[str, str]:
    return {}


@app.post("/statsmodels")
async def predict(body: Body) -> dict[str, float]:
    row = [1.0]
    for name, levels, dummies, steps in codes:
        level = levels.index(body.case[name])
        row += [level] if steps else dummies[level]
    prediction = fitted.get_prediction(np.array([row]))
    low, high = prediction.conf_int()[0]
    return {"probability": prediction.predicted[0], "low": low, "high": high}
