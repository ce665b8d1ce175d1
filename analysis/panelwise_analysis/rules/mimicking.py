"""Make a rule that mimics a panel, and say what it loses."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.assessing.patterns import conditions_of
from panelwise_analysis.data.cases import ward_profiles
from panelwise_analysis.models.families.cumulative import at_least
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.making import rule_from_cases
from panelwise_analysis.rules.options import FOR_MANY_CLASSES, RuleOptions
from panelwise_analysis.rules.performance import predict, rate
from panelwise_analysis.rules.rule import Body, Loss, Rule, renamed
from panelwise_design import Factor, InputError, ProfileSpace, Study, limits
from panelwise_design.arrays import Floats, Progress, in_steps, no_progress, portion
from panelwise_design.constraints import Constraint
from panelwise_design.errors import not_among
from panelwise_design.ranges import StudiedRange
from panelwise_design.renaming import renamed_rule, renames

CASES = 10_000
"""To learn from; as many others are held out."""
_CASES_WITH_RIVALS = 2_000
_RIVALS = 24
_CLEAR = 0.8
_FEW_MISSED = 0.02
_FEWEST_STEPS = 20
"""Over a continuous factor's range, between the thresholds that a rule can have."""
_ATTEMPTS = 100
_ABOUT_THE_PANEL = (
    "few_experts",
    "few_groups",
    "experts_unknown",
    "simulated_prior",
    "biased",
    "extreme_weights",
)
"""The model's notes that bear on a rule too. The others are about intervals and statistics."""
_ABOUT_THE_LIKELIHOOD = ("separation", "single_source")
"""In a Bayesian model these are about the table beside it, which a rule does not use."""


def rule_from_model(
    model: Model, options: RuleOptions, *, progress: Progress = no_progress
) -> Rule:
    study = model.study
    count = _CASES_WITH_RIVALS if study.option_names else CASES
    if len(_classes(study, options.answer)) > 2 and (
        options.method not in FOR_MANY_CLASSES or options.sensitivity_weight
    ):
        raise InputError(
            f"such a rule sets one answer against the rest. Name one of {', '.join(study.choices)}"
            ". For a rule that gives any of them, use a tree without a sensitivity weight.",
            "answer",
        )
    cases = panel_cases(model, 2 * count, options.seed, options.answer, portion(progress, 0, 0.5))
    progress(0.5)
    training, test = cases.subset(np.arange(count)), cases.subset(np.arange(count, 2 * count))
    rule = rule_from_cases(
        training, options, test=test, title=study.title, progress=portion(progress, 0.5, 0.99)
    )
    rule = of_panel(rule, model, test)
    loss = None if study.option_names else _loss(rule.body, test)
    return rule.model_copy(update={"held_out_by": "random cases", "loss": loss})


def of_panel(rule: Rule, model: Model, cases: LabelledCases) -> Rule:
    """A rule that was made from `panel_cases`, with all that it must say about its model."""
    codes = _ABOUT_THE_PANEL + (() if model.estimator == "bayes" else _ABOUT_THE_LIKELIHOOD)
    notes = [*rule.notes, *(note for note in model.notes if note.code in codes)]
    notes += _vetoes_not_followed(rule.body, model, cases)
    if model.study.option_names:
        notes.insert(0, Note.of("one_option"))
    factors, space = model.study.factors, ProfileSpace(model.study)
    if (space.protocol.answers < 0).any():
        raise InputError(
            "a rule applies the knockouts, which do not answer this question.", "model"
        )
    first = [factors[f] for f in sorted({f for k in space.protocol.rules for f in k.factors})]
    cues = (*first, *(cue for cue in rule.cues if cue not in first))
    asked = {factors.index(cue) for cue in cues}
    return rule.model_copy(
        update={
            "source": "model",
            "question": model.study.question,
            "simulated": model.simulated,
            "imported": model.imported or model.estimator == "imported",
            "real_decisions": model.real_decisions.count if model.real_decisions else 0,
            "notes": tuple(notes),
            "language": model.study.language,
            "cues": cues,
            "knockouts": model.study.knockouts,
            "response": model.study.decided.response,
            "forbid": tuple(c.text for c in space.constraints if asked.issuperset(c.factors)),
        }
    )


def _vetoes_not_followed(body: Body, model: Model, cases: LabelledCases) -> Iterator[Note]:
    """A rule's averages hide these cases, though it is there that the panel is most set."""
    study, predicted = model.study, predict(body, cases).predicted
    for veto in (pattern for pattern in model.patterns if pattern.kind == "veto"):
        meets = Constraint(veto.when, study).holds(cases.values)
        # The classes that agree with the veto. A class of several answers does, if any could.
        own = np.arange(len(cases.classes)) == len(cases.classes) - 1
        if veto.choice in cases.classes:
            own = np.equal(cases.classes, veto.choice)
        elif veto.choice is not None:
            own = ~own * veto.favours
        agrees = own == veto.favours
        missed = meets & agrees[cases.outcome] & ~agrees[predicted]
        if missed.sum() > _FEW_MISSED * meets.sum():
            conditions = tuple(
                _levels_in_words(study.factors[f], levels[met > 0])
                for f, levels, met in conditions_of(veto.when, study)
            )
            percent = round(100 * int(missed.sum()) / int(meets.sum()))
            yield Note.of("veto_not_followed", conditions=conditions, percent=percent)


def _levels_in_words(factor: Factor, values: Floats) -> str:
    names = " / ".join(str(factor.level_of(value)) for value in values)
    return f"{factor.name}: {names} {factor.unit}".rstrip()


def in_words_of(rule: Rule, study: Study) -> Rule:
    """A model's rule, after the wording of its study has changed. Other levels are no wording."""
    factors = dict(zip(study.factor_ids, study.factors, strict=True))
    cues = rule.cues + rule.frontier_cues
    levels = renames(cues, study)
    for cue in cues:
        own = tuple(levels.get(cue.id, {}).get(str(level), level) for level in cue.levels)
        if cue.id not in factors or own != factors[cue.id].levels:
            return rule
    options, answer = rule.options, None
    if rule.study.kind.graded:
        answer = options.answer if options else None
        # A scale's threshold stays where it was, whatever the answers or `yes_from` are now.
        for a, name in enumerate(rule.study.choices[1:], 1):
            with suppress(InputError):
                if rule.study.kind.threshold(name).sides == rule.classes:
                    answer = study.choices[a]
        options = options and options.model_copy(update={"answer": options.answer and answer})
    elif options and options.answer is not None:
        answer = study.choices[_position(rule.study, options.answer)]
        options = options.model_copy(update={"answer": answer})
    names = dict(zip(rule.classes, _classes(study, answer), strict=True))
    frontier = (
        t.model_copy(update={"body": renamed(t.body, names, levels)}) for t in rule.frontier
    )
    forbid = rule.forbid
    if levels:
        forbid = tuple(renamed_rule(text, rule.study, levels) for text in forbid)
    return rule.model_copy(
        update={
            "title": rule.title if rule.method == "hand" else study.title,
            "question": study.question,
            "language": study.language,
            "classes": tuple(names.values()),
            "options": options,
            "response": rule.response and study.response,
            "cues": tuple(factors[cue.id] for cue in rule.cues),
            "knockouts": study.knockouts,
            "forbid": forbid,
            "body": renamed(rule.body, names, levels),
            "frontier": tuple(frontier),
            "frontier_cues": tuple(factors[cue.id] for cue in rule.frontier_cues),
        }
    )


def _position(study: Study, answer: str) -> int:
    if len(study.kind.aims) == 1:
        raise InputError("only a choice, a scale or a number has an answer to name.", "answer")
    if (position := study.choice_named(answer)) is None:
        raise InputError(not_among(answer, "an answer", study.choices), "answer")
    return position


def _classes(study: Study, answer: str | None) -> tuple[str, ...]:
    if study.decided.kind.graded:
        return study.kind.threshold(answer).sides
    if answer is not None:
        own = study.choices[_position(study, answer)]
        rest = " / ".join(other for other in study.choices if other != own)
        return rest[: limits.NAME_LENGTH], own
    if len(study.kind.aims) > 1:
        return study.choices
    return (
        ("Weak option", "Strong option") if study.option_names else (study.negative, study.positive)
    )


def panel_cases(
    model: Model, count: int, seed: int, answer: str | None = None, progress: Progress = no_progress
) -> LabelledCases:
    """The ward's cases, classed as the panel's majority would. See `RuleOptions.answer`."""
    study, rng = model.study, np.random.default_rng(seed)
    classes, values, cut = _classes(study, answer), _random_profiles(study, count, rng), 0.5
    if study.option_names:
        probability = _chance_of_being_picked(study, Assessor(model), values, rng, progress)
        cut = float(probability.mean())
    elif study.decided.kind.graded:
        probability = _share_from(model, values, study.kind.threshold(answer).place, progress)
    else:
        probability = Assessor(model).assess(values, progress).probability
        if answer is not None:
            probability = probability[:, _position(study, answer)]
    outcome = probability.argmax(axis=1) if len(classes) > 2 else probability > cut
    cases = LabelledCases(study.factors, classes, values, outcome.astype(np.int64), probability)
    if count - cases.counts.max() < count / 500:
        raise InputError(
            f"the panel's majority says '{classes[cases.counts.argmax()]}' in practically every "
            "case, so there is nothing for a rule to tell apart.",
            "model",
        )
    return cases


def _share_from(model: Model, values: Floats, place: float, progress: Progress) -> Floats:
    """(N,) of the experts whose graded answer reaches the threshold at this place."""
    parts = in_steps(np.array_split(values, min(20, len(values))), progress)
    shares = np.concatenate(list(map(Population.from_model(model).predict, parts)))
    log_odds = logit(at_least(shares))
    a = int(np.clip(place, 0, log_odds.shape[1] - 2))
    return expit(log_odds[:, a] + (place - a) * (log_odds[:, a + 1] - log_odds[:, a]))


def _random_profiles(study: Study, count: int, rng: np.random.Generator) -> Floats:
    """A factor with a continuous coding takes values between its levels too, where allowed."""
    profiles, space = ward_profiles(study, count, rng), ProfileSpace(study)
    waiting = np.arange(count)
    for _ in range(_ATTEMPTS):
        between = _between_levels(study, profiles[waiting], rng)
        barred = space.forbidden(between) | space.protocol.settles(between)
        profiles[waiting[~barred]] = between[~barred]
        if not len(waiting := waiting[barred]):
            break
    return profiles


def _between_levels(study: Study, at_levels: Floats, rng: np.random.Generator) -> Floats:
    between, studied = at_levels.copy(), StudiedRange(study)
    for f, factor in enumerate(study.factors):
        if not factor.continuous:
            continue
        low, high = studied.low[f], studied.high[f]
        if factor.uneven:
            # A level's frequency is spread over the numbers that are nearest to it.
            levels = np.sort(factor.level_values)
            edges = np.concatenate([levels[:1], (levels[1:] + levels[:-1]) / 2, levels[-1:]])
            edges, own = edges.clip(low, high), levels.searchsorted(at_levels[:, f])
            drawn = rng.uniform(edges[own], edges[own + 1])
        else:
            drawn = rng.uniform(low, high, len(at_levels))
        # Halfway between round numbers, so that a threshold between two cases is a round number.
        width = np.minimum(high - low, 2 * drawn) if factor.coding == "log" else high - low
        step = 10 ** np.floor(np.log10(width / _FEWEST_STEPS))
        between[:, f] = ((drawn // step + 0.5) * step).clip(low, high)
    return between


def _chance_of_being_picked(
    study: Study, assessor: Assessor, values: Floats, rng: np.random.Generator, progress: Progress
) -> Floats:
    """All profiles meet the same rivals, in each position in turn, so luck favours none."""
    options = len(study.option_names)
    rounds, total = options * -(-_RIVALS // options), np.zeros(len(values))
    for turn in in_steps(range(rounds), progress):
        sets = np.tile(_random_profiles(study, options, rng), (len(values), 1, 1))
        sets[:, turn % options] = values
        total += assessor.assess(sets).probability[:, turn % options]
    return total / rounds


def _loss(body: Body, test: LabelledCases) -> Loss:
    assert test.probability is not None
    predicted, shares = predict(body, test).predicted, test.probability
    shares = np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares
    majority = shares.max(axis=1)
    clear = majority >= _CLEAR
    return Loss(
        clear_cases=float(clear.mean()),
        agreement_when_clear=rate(int((predicted == test.outcome)[clear].sum()), int(clear.sum())),
        experts_with_rule=float(shares[np.arange(len(shares)), predicted].mean()),
        experts_with_majority=float(majority.mean()),
    )
