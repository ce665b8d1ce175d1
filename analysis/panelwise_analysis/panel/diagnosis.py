"""Put the findings about a panel together."""

from collections.abc import Iterator

import numpy as np

from panelwise_analysis.bayes.axes import basis_for
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.quantiles import Z
from panelwise_analysis.panel.agreement import agreement, first_answers, shared_scenarios, splitting
from panelwise_analysis.panel.leanings import leanings
from panelwise_analysis.panel.person_fit import PersonFit, person_fits
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.panel.report import ExpertDiagnosis, Flag, FlagCode, PanelReport
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats

_FEWEST_TO_COMPARE = 3
_CASES = 400
_FAST_SECONDS, _FAST_RATIO = 1.0, 1 / 3
_FEWEST_TIMED = 5
_INFLUENCE, _INFLUENCE_RATIO = 0.02, 2.0


def diagnose_panel(study: Study, answers: Answers, model: Model) -> PanelReport:
    """For any design. `model` gives the expected agreement, and the panel's shared patterns."""
    if not len(answers):
        raise InputError("there are no answers yet. Come back when experts have answered.")
    answers = answers.unsettled(study)
    basis, population = basis_for(study, answers), Population.from_model(model).collapsed()
    cases, first = random_cases(study, _CASES), first_answers(answers)
    repeat = first != np.arange(len(answers))
    same = repeat & (answers.choice == answers.choice[first])
    once = Choices.of(basis.coding, answers.subset(~repeat))
    lenient = basis.family.accepting[answers.choice]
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
        logit = RandomInterceptLogit(basis, answers, shared=population.structure)
        fits = person_fits(logit)
        experts = [
            expert.model_copy(update=found)
            for expert, found in zip(experts, _compared(logit, answers, fits, cases), strict=True)
        ]
        if basis.coding.sets > 1:
            experts = [
                expert.model_copy(update={"leanings": own})
                for expert, own in zip(experts, leanings(logit), strict=True)
            ]
        careless = [fit.careless for fit in fits]
        if np.mean([fit.detectable for fit in fits]) < 0.5:
            notes.append(Note.of("carelessness_hidden"))
    else:
        notes, careless = [Note.of("few_experts.panel")], [None] * answers.experts
    shared = shared_scenarios(once)
    if is_adaptive(once):
        notes.append(Note.of("adaptive_panel"))
    if not shared.any():
        notes.append(Note.of("nothing_shared"))
    return PanelReport(
        simulated=answers.simulated or model.simulated,
        agreement=agreement(once, shared, population, cases),
        experts=list(_flagged(experts, careless)),
        splitting=splitting(once, shared),
        notes=notes,
    )


def _compared(
    logit: RandomInterceptLogit, answers: Answers, fits: list[PersonFit], cases: Floats
) -> Iterator[dict[str, float]]:
    """Each expert against the others."""
    basis, x, learned = logit.basis, logit.rows(cases), logit.learned(cases)
    shares = logit.shares(x @ logit.effects + learned)
    # The ridge shrinks the effects, and the intercepts with them. A second fit gives that back.
    intercepts, variances = logit.refitted(logit.answers).intercepts()
    for e, rows in enumerate(rows_by(answers.expert)):
        others = logit.without_each[e]
        found = {
            "consistency": fits[e].consistency,
            "expected_consistency": fits[e].expected_consistency,
            "influence": np.abs(logit.shares(x @ others + learned) - shares).mean(),
        }
        if basis.leniency is not None:
            accepted = (
                logit.predict(answers.values[rows], others[None])[..., 0] @ basis.family.accepting
            )
            leniency = basis.study.kind.leniency_sign * intercepts[e]
            margin = Z * np.sqrt(variances[e])
            found |= {
                "others_yes_share": accepted.mean(),
                "leniency": leniency,
                "leniency_low": leniency - margin,
                "leniency_high": leniency + margin,
            }
        yield {name: float(figure) for name, figure in found.items()}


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
        yield expert.model_copy(update={"flags": [Flag.of(c) for c in codes]})


def _median(figures: Floats) -> float | None:
    known = figures[~np.isnan(figures)]
    return float(np.median(known)) if len(known) else None
