"""A simulated panel with a veto and an interaction, and models whose structure is known."""

from functools import cache

import numpy as np

from panelwise_analysis import Answers, fit
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.estimators.estimate import one_class_draws
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.patterns import Evidence
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.saved_structure import SavedStructure, SavedVeto
from panelwise_design import Coding
from panelwise_design.softmax import softmax
from tests.analysis.made_models import with_draws
from tests.support import make_study

VETO = "scan == 'Bad' and wish == 'Comfort care'"
LOW, HIGH = np.eye(3)[0], np.eye(3)[2]
DRAWS = 200


def ward_study(**changes):
    rising = {"coding": "steps", "direction": "raises"}
    return make_study(
        {"id": "scan", "label": "Ultrasound", "levels": ["Bad", "Fair", "Good"], **rising},
        {"id": "wish", "label": "Wish", "levels": ["Comfort care", "Unsure", "Surgery"], **rising},
        {"id": "weeks", "label": "Age", "unit": "weeks", "levels": [24, 26, 28], **rising},
        {"id": "lungs", "label": "Lungs", "levels": ["Weak", "Fair", "Good"], **rising},
        {"id": "heart", "label": "Heart", "levels": ["Weak", "Fair", "Good"], **rising},
        {"id": "gut", "label": "Gut", "levels": ["Weak", "Fair", "Good"], **rising},
        **changes,
    )


def vetoed(values):
    return (values[..., 0] == 0) & (values[..., 1] == 0)


def ward_answers(study, holds, values=None, each=50, seed=0, together=0.0):
    """Those who `holds` marks refuse under `VETO`. `together` is for weak lungs and heart."""
    rng, expert = np.random.default_rng(seed), np.repeat(np.arange(len(holds)), each)
    values = random_cases(study, len(expert), seed) if values is None else values
    profiles = study.profiles(values)
    levels = study.levels(profiles) - 1
    own = levels @ [0.3, 0.3, 1.0, 0.8, 0.8, 0.5] + together * (levels[..., 3:5] < 0).all(axis=-1)
    own += 1.2 + rng.normal(0, 0.4, len(holds))[expert, None]
    utility = np.zeros((len(expert), len(study.choices)))
    utility[:, study.kind.profiled] = own - 30 * vetoed(profiles) * np.array(holds)[expert, None]
    choice = (softmax(utility).cumsum(axis=1) < rng.random((len(expert), 1))).sum(axis=1)
    names = tuple(f"Simulated expert {e + 1}" for e in range(len(holds)))
    return Answers(values, choice, expert, names, simulated=True)


@cache
def vetoing_panel(**changes):
    """The study, the answers and the default fit, where 12 of 16 experts hold `VETO`."""
    study = ward_study(**changes)
    answers = ward_answers(study, np.arange(16) % 4 > 0)
    return study, answers, fit(study, answers)


def made_model(study, weights=0.0, terms=(), vetoes=(), lapse=0.0, error=0.0):
    """`terms` are (tables by factor, weights), and `vetoes` (conditions, favours, holders)."""
    weights = np.broadcast_to(weights, len(Coding(study).terms))
    model = with_draws(study, weights, 0 * weights, draws=DRAWS, error=error)

    def by_draw(columns):
        return np.reshape([np.broadcast_to(own, DRAWS) for own in columns], (-1, DRAWS)).T.tolist()

    structure = SavedStructure(
        terms=[{f: list(t - t.mean()) for f, t in tables.items()} for tables, _ in terms],
        weights=by_draw(own for _, own in terms),
        vetoes=[
            SavedVeto(conditions={f: list(t) for f, t in tables.items()}, favours=favours)
            for tables, favours, _ in vetoes
        ],
        holders=by_draw(own for *_, own in vetoes),
        lapse=[lapse] * DRAWS,
    )
    draws = one_class_draws(np.array(model.draws.mean)[:, 0], np.zeros((DRAWS, 0)))
    model = model.model_copy(update={"structure": structure, "draws": draws})
    patterns = find_patterns(Population.from_draws(model))
    return model.model_copy(update={"patterns": patterns, "importance": importance(model)})


def told_model(**changes):
    """With `VETO`, which 7 in 10 hold, and an interaction."""
    words = {} if "options" in changes else {"positive": "Surgery", "negative": "Comfort"}
    study = ward_study(**words, **changes)
    weights = [-2.5, 0.3, 0.3, 1.0, 0.8, 0.8, 0.5][-len(Coding(study).terms) :]
    term, veto = ({"weeks": LOW, "lungs": LOW}, -2.0), ({"scan": LOW, "wish": LOW}, False, 0.7)
    model = made_model(study, weights, [term], [veto], error=0.1)
    seen = {"evidence": Evidence(answers=49, experts=15, agreeing=42, expected=26.2)}
    patterns = [pattern.model_copy(update=seen) for pattern in model.patterns]
    return model.model_copy(update={"patterns": patterns})


def publish(api, model, name=None):
    """The address of a new study in which this model is published, and the model's id."""
    study = model.study.model_copy(update={"id": name or model.study.id})
    path, file = f"/studies/{study.id}", model.model_copy(update={"study": study}).model_dump_json()
    api.post("/studies", study.document())
    imported = api.post(f"{path}/models/import", content=file.encode())["id"]
    api.post(f"{path}/publish", {"model": imported})
    return path, imported
