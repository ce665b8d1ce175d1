"""Run one simulated panel through the product, and score the model on new cases."""

import pickle
import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.accuracy_panels import HEADLINE
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.options import FitOptions
from panelwise_design import Study
from panelwise_design.designs import make_design
from tests.analysis.adaptive_surveys import adaptive_survey

CASES = 1_000
_DESIGNS = 5


@dataclass(frozen=True)
class Score:
    """Errors and coverage are shares of 1."""

    error: float
    """Against the panel's own share."""
    population_error: float
    coverage: float
    notes: list[str]
    answers: Answers


class Trial:
    def __init__(self, setting, seed):
        self.setting, self.study, self.seed = setting, setting.study, seed
        self.panel = setting.panel(seed)
        self.cases = random_cases(self.study, CASES, seed + 10**6)
        self.own = self.panel.share(self.cases)
        self.everyone = setting.population(seed).share(self.cases)

    def fixed(self, scenarios, blocks=1):
        design = _design(self.study.model_dump_json(), scenarios, blocks, self.seed % _DESIGNS)
        values = self.study.values(design.levels)
        return self.panel.answer(values, block=design.block, seed=self.seed)

    def adaptive(self, scenarios, prior=None):
        turn = self.setting.in_turn
        return adaptive_survey(self.panel, scenarios, self.seed, prior=prior, in_turn=turn)

    def score(self, answers, estimator="auto", prior=None):
        model = fit(self.study, answers, FitOptions(estimator=estimator), prior=prior)
        found = Assessor(model).assess(self.cases)
        return Score(
            error=np.abs(found.probability - self.own).mean(),
            population_error=np.abs(found.probability - self.everyone).mean(),
            coverage=((found.low <= self.everyone) & (self.everyone <= found.high)).mean(),
            notes=[note.code for note in model.notes],
            answers=answers,
        )


@cache
def _design(document, scenarios, blocks, seed):
    study = Study.model_validate_json(document)
    return make_design(study, scenarios, blocks=blocks, seed=seed)


def _first(answers, each):
    """Where all answer at once, a shorter survey is the start of a longer one."""
    return answers.subset(np.arange(each * answers.experts))


def other(trial):
    answers = trial.fixed(35)
    return {
        ("adaptive", 17): trial.score(trial.adaptive(17)),
        ("fixed", 35): trial.score(answers),
        ("paper", 35): trial.score(answers, "ml"),
    }


def centres(trial):
    answers = trial.fixed(17, 2)
    grouped = replace(answers, groups=trial.setting.groups())
    return {"Experts as independent": trial.score(answers), "By centre": trial.score(grouped)}


def transfer(trial):
    source = Trial(HEADLINE, trial.seed + 500)
    prior, alone = fit(source.study, source.fixed(35)), trial.adaptive(17)
    return {
        ("prior", 9): trial.score(trial.adaptive(9, prior), prior=prior),
        ("alone", 9): trial.score(_first(alone, 9)),
        ("alone", 17): trial.score(alone),
    }


def run(protocol, setting, panels, folder=None):
    """Each arm's scores on the panels with seeds 0, 1, …"""
    return repeat(setting.name, lambda seed: protocol(Trial(setting, seed)), panels, folder)


def repeat(name, measure, count, folder=None):
    """A list for each key of `measure(seed)`. A folder keeps the results from run to run."""
    results = []
    for seed in range(count):
        path = folder and folder / f"{re.sub('[^a-z0-9]+', '-', name.lower())}-{seed}.pickle"
        if path and path.exists():
            results.append(pickle.loads(path.read_bytes()))
            continue
        results.append(measure(seed))
        if path:
            path.write_bytes(pickle.dumps(results[-1]))
    return {arm: [result[arm] for result in results] for arm in results[0]}
