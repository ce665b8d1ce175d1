"""Put the findings about a panel together."""

from collections.abc import Iterator

import numpy as np

from panelwise_analysis.bayes.axes import basis_for
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.quantiles import Z
from panelwise_analysis.panel.agreement import agreement, first_answers, shared_scenarios, splitting
from panelwise_analysis.panel.graded_intercept import random_intercept_logit
from panelwise_analysis.panel.grades import Grades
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
    grades = Grades.of(Choices.of(basis.coding, answers))
    same = repeat & (grades.agreeing[grades.given, grades.given[first]] > 0)
    once = Choices.of(basis.coding, answers.subset(~repeat))
    lenient = basis.family.accepting[answers.choice]
    points = grades.points[grades.given] if answers.number is None else answers.number
    experts = [
        ExpertDiagnosis(
            expert=name,
            answers=len(rows),
            yes_share=lenient[rows].mean() if _has_yes(basis) else None,
            mean_answer=points[rows].mean() if study.decided.kind.graded else None,
            answer_sd=points[rows].std() if study.decided.kind.graded else None,
            repeats=int(repeat[rows].sum()),
            repeats_same=int(same[rows].sum()),
            median_seconds=None if answers.seconds is None else _median(answers.seconds[rows]),
            flags=[],
        )
        for name, rows in zip(answers.expert_ids, rows_by(answers.expert), strict=True)
    ]
    notes = []
    if answers.experts >= _FEWEST_TO_COMPARE:
        logit = random_intercept_logit(basis, answers, population.structure)
        fits = person_fits(logit)
        compared = _compared(logit, answers, grades, fits, cases)
        experts = [
            expert.model_copy(update=found) for expert, found in zip(experts, compared, strict=True)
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


def _has_yes(basis: EffectBasis) -> bool:
    return bool(basis.study.kind.yes_from) if basis.cuts else basis.leniency is not None


def _compared(
    logit: RandomInterceptLogit,
    answers: Answers,
    grades: Grades,
    fits: list[PersonFit],
    cases: Floats,
) -> Iterator[dict[str, float]]:
    """Each expert against the others."""
    basis, x, learned = logit.basis, logit.rows(cases), logit.learned(cases)
    shares = logit.shares(x @ logit.effects + learned)
    # The ridge shrinks the effects, and the intercepts with them. A second fit gives that back.
    intercepts, variances = logit.refitted(logit.answers).intercepts()
    for e, rows in enumerate(rows_by(answers.expert)):
        others = logit.without_each[e]
        moved = logit.shares(x @ others + learned) - shares
        found = {
            "consistency": fits[e].consistency,
            "expected_consistency": fits[e].expected_consistency,
            "influence": np.abs(moved @ basis.family.accepting if basis.cuts else moved).mean(),
        }
        if basis.leniency is not None:
            expected = logit.predict(answers.values[rows], others[None])[..., 0].mean(axis=0)
            if _has_yes(basis):
                found["others_yes_share"] = expected @ basis.family.accepting
            if basis.study.decided.kind.graded:
                found["others_mean_answer"] = grades.mean_and_sd(expected @ grades.of_choices)[0]
                values = answers.values[rows]
                utility = logit.rows(values) @ others + logit.learned(values)
                alike = logit.chances_at(utility, intercepts[[e]]).mean(axis=0)
                found["others_answer_sd"] = grades.mean_and_sd(alike @ grades.of_choices)[1]
            leniency = basis.study.kind.leniency_sign * intercepts[e]
            margin = Z * np.sqrt(variances[e])
            found |= {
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
