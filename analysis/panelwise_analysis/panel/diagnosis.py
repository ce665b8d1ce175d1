"""Put the findings about a panel together."""

from collections.abc import Iterator

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.models.model import Model, Note
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.sampling import critical_value
from panelwise_analysis.panel.agreement import agreement, first_answers, splitting
from panelwise_analysis.panel.person_fit import PersonFit, person_fits
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.panel.report import ExpertDiagnosis, Flag, FlagCode, PanelReport
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.softmax import log_softmax

_FEWEST_TO_COMPARE = 3
_CASES = 400
_FAST_SECONDS, _FAST_RATIO = 1.0, 1 / 3
_FEWEST_TIMED = 5
_INFLUENCE, _INFLUENCE_RATIO = 0.02, 2.0

_TEXTS: dict[FlagCode, str] = {
    "unrelated": "The answers hardly follow the factors that matter to the others. They may be "
    "careless, or this expert may reason differently.",
    "contrary": "The answers run against the others'. The buttons may have been mixed up, or this "
    "expert may reason differently.",
    "same_answer": "The same answer was given throughout, or from some point on, also where the "
    "others would not.",
    "fast": "Half of the answers took under a second, or under a third of the panel's usual time.",
    "influential": "Without this expert the probabilities move more than twice as far as without "
    "a typical other, and by more than two points.",
}


def diagnose_panel(study: Study, answers: Answers, model: Model) -> PanelReport:
    """For any design. Of the findings, only the expected agreement depends on `model`."""
    if not len(answers):
        raise InputError("there are no answers yet. Come back when experts have answered.")
    basis, population = EffectBasis(study), Population.from_model(model).collapsed()
    cases, first = random_cases(study, _CASES), first_answers(answers)
    repeat = first != np.arange(len(answers))
    same = repeat & (answers.choice == answers.choice[first])
    once = Choices.of(basis.coding, answers.subset(~repeat))
    # Yes is the last choice; so is the opt-out, which is the opposite of lenient.
    lenient = (answers.choice == len(study.choices) - 1) != study.pick_one
    experts = [
        ExpertDiagnosis(
            expert=name,
            answers=len(rows),
            yes_share=None if basis.leniency is None else lenient[rows].mean(),
            repeats=int(repeat[rows].sum()),
            repeats_same=int(same[rows].sum()),
            median_seconds=None if answers.seconds is None else _median(answers.seconds[rows]),
            flags=[],
        )
        for name, rows in zip(answers.expert_ids, rows_by(answers.expert), strict=True)
    ]
    notes = []
    if answers.experts >= _FEWEST_TO_COMPARE:
        logit = RandomInterceptLogit(basis, answers)
        found = list(zip(experts, person_fits(logit), _influence(logit, cases), strict=True))
        experts = [_compared(*each, study) for each in found]
        careless = [fit.careless for _, fit, _ in found]
        if np.mean([fit.detectable for _, fit, _ in found]) < 0.5:
            text = (
                "These scenarios are too few or too close to call for random answers to stand "
                "out. That nobody is flagged as careless says little: look at the times too."
            )
            notes.append(Note(code="carelessness_hidden", text=text))
    else:
        text = "With fewer than three experts nobody can be compared with the others."
        notes, careless = [Note(code="few_experts", text=text)], [None] * answers.experts
    if not (once.counts.sum(axis=1) >= 2).any():
        text = "No two experts answered the same scenario, so agreement comes from the model alone."
        notes.append(Note(code="nothing_shared", text=text))
    return PanelReport(
        simulated=answers.simulated or model.simulated,
        agreement=agreement(once, population, cases),
        experts=list(_flagged(experts, careless)),
        splitting=splitting(once),
        notes=notes,
    )


def _influence(logit: RandomInterceptLogit, cases: Floats) -> list[float]:
    x = logit.rows(cases)
    shares = np.exp(log_softmax(x @ logit.effects))
    moved = (np.abs(np.exp(log_softmax(x @ others)) - shares) for others in logit.without_each)
    return [float(change.mean()) for change in moved]


def _compared(
    expert: ExpertDiagnosis, fit: PersonFit, influence: float, study: Study
) -> ExpertDiagnosis:
    found = {
        "consistency": fit.consistency,
        "expected_consistency": fit.expected_consistency,
        "influence": influence,
    }
    if expert.yes_share is not None:
        leniency = -fit.shift if study.pick_one else fit.shift
        margin = critical_value(None) * fit.shift_sd
        found |= {
            "others_yes_share": abs(study.pick_one - fit.others_last_share),
            "leniency": leniency,
            "leniency_low": leniency - margin,
            "leniency_high": leniency + margin,
        }
    return expert.model_copy(update=found)


def _flagged(
    experts: list[ExpertDiagnosis], careless: list[FlagCode | None]
) -> Iterator[ExpertDiagnosis]:
    usual_seconds = _median(np.array([e.median_seconds for e in experts], dtype=float)) or 0.0
    usual_influence = _median(np.array([e.influence for e in experts], dtype=float)) or 0.0
    too_fast = max(_FAST_SECONDS, _FAST_RATIO * usual_seconds)
    for expert, code in zip(experts, careless, strict=True):
        codes: list[FlagCode] = [code] if code else []
        seconds = expert.median_seconds
        if seconds is not None and expert.answers >= _FEWEST_TIMED and seconds < too_fast:
            codes.append("fast")
        if (expert.influence or 0.0) > max(_INFLUENCE, _INFLUENCE_RATIO * usual_influence):
            codes.append("influential")
        yield expert.model_copy(update={"flags": [Flag(code=c, text=_TEXTS[c]) for c in codes]})


def _median(figures: Floats) -> float | None:
    known = figures[~np.isnan(figures)]
    return float(np.median(known)) if len(known) else None
