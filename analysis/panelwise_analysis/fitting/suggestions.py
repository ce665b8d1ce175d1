"""Suggest interactions and curvature that the answers support, also out of sample."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Literal

import numpy as np

from panelwise_analysis.bayes.refits import approximate_refit, quick_posterior
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import FEWEST_CLUSTERS, Choices
from panelwise_analysis.estimators.logit import independent_columns
from panelwise_analysis.fitting.entry import check_estimable, checked_choices
from panelwise_analysis.fitting.holdout import clustered_mean_se, cross_validate
from panelwise_analysis.fitting.linearity import added_columns_test, with_free_levels
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.models.model import JointTest
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.models.patterns import Pattern, pattern_on
from panelwise_design import InputError, Study, parse_study
from panelwise_design.arrays import Floats, Progress, in_steps, no_progress, portion

_LEVEL = 0.05
_MOST_SUGGESTIONS = 5


class Change(ModelPart):
    """An interaction between two factors, or a freer coding for one."""

    kind: Literal["interaction", "curvature"]
    factors: tuple[str, ...]
    coding: Literal["levels", "quadratic"] | None = None

    @property
    def text(self) -> str:
        if self.kind == "interaction":
            return f"Add [{', '.join(self.factors)}] to the interactions."
        return f"Give {self.factors[0]} the coding {self.coding}."

    def applied(self, study: Study) -> Study:
        document = study.document()
        if self.kind == "interaction":
            document["interactions"] = [*study.interactions, self.factors]
        else:
            document["factors"][study.factor_ids.index(self.factors[0])]["coding"] = self.coding
        return parse_study(document)


class Suggestion(ModelPart):
    change: Change
    test: JointTest
    p_adjusted: float
    """Multiplied by the number of changes that were tested (Bonferroni)."""
    log_loss_gain: float
    """Per answer, on held-out experts."""
    log_loss_gain_se: float
    rivals: list[Change]
    """Other changes that explain these answers about as well. New scenarios would tell."""
    learned: Pattern | None = None
    """What the default model finds on these factors by itself, so that it needs no change."""


class Suggestions(ModelPart):
    simulated: bool
    suggestions: list[Suggestion]
    """In order: each assumes that those before it were made."""
    tested: int
    untestable: int
    """Changes that these scenarios, or so few experts, cannot judge."""


def suggest_terms(
    study: Study, answers: Answers, *, seed: int = 0, progress: Progress = no_progress
) -> Suggestions:
    """Add the best change while one is significant over all that were tried, counting experts,
    and also lowers the default model's log-loss on held-out experts."""
    answers = answers.unsettled(study)
    choices = checked_choices(study, answers)
    check_estimable(choices)
    if choices.clusters.unit is None:
        raise InputError(
            f"suggestions are checked on other experts, and need at least {FEWEST_CLUSTERS}. "
            "Collect more, or name each answer's expert.",
            "answers",
        )

    def held_out_losses(changed: Study) -> Floats:
        refit = approximate_refit(changed, answers)
        return cross_validate(choices, refit, seed).losses

    found: list[Suggestion] = []
    counts: list[tuple[int, int]] = []
    while len(found) < _MOST_SUGGESTIONS:
        size = len(choices.terms)
        possible, candidates = list(_changes(choices)), {}
        # Most searches end after a round or two.
        round = portion(progress, 1 - 0.45 ** len(found), 1 - 0.45 ** (len(found) + 1))
        for change in in_steps(possible, portion(round, 0, 0.75)):
            wider = _widened(choices, change)
            if wider and (test := added_columns_test(wider, size)[0]):
                candidates[change] = test
        counts.append((len(candidates), len(possible) - len(candidates)))
        if not (suggestion := _best(choices, candidates, held_out_losses, portion(round, 0.75, 1))):
            break
        found.append(suggestion)
        choices = choices.recoded(suggestion.change.applied(choices.coding.study))
    if found:
        patterns = find_patterns(quick_posterior(study, answers, seed))
        found = [
            one.model_copy(update={"learned": pattern_on(study, patterns, one.change.factors)})
            for one in found
        ]
    progress(1.0)
    tested, untestable = counts[0]
    return Suggestions(
        simulated=answers.simulated, suggestions=found, tested=tested, untestable=untestable
    )


def _changes(choices: Choices) -> Iterator[Change]:
    study = choices.coding.study
    for f, factor in enumerate(study.factors):
        if factor.coding == "levels" or len(choices.coding.asked[f]) < 3:
            continue
        # Answers with values between the levels could not be read under the coding `levels`.
        if np.isin(choices.values[..., f], factor.level_values).all():
            if with_free_levels(choices, f):
                yield Change(kind="curvature", factors=(factor.id,), coding="levels")
        elif factor.coding == "linear":
            yield Change(kind="curvature", factors=(factor.id,), coding="quadratic")
    declared = {frozenset(pair) for pair in study.interactions}
    varied = [factor.id for factor in choices.coding.factors if len(factor.levels) > 1]
    for pair in combinations(varied, 2):
        if frozenset(pair) not in declared:
            yield Change(kind="interaction", factors=pair)


def _widened(choices: Choices, change: Change) -> Choices | None:
    """With the columns that the change adds; None unless the changed study could be fitted."""
    try:
        changed = choices.recoded(change.applied(choices.coding.study))
    except InputError:
        return None
    if len(independent_columns(changed.x)) < len(changed.terms):
        return None
    columns = changed.x[:, changed.coding.kind.profiled]
    new = [k for k, term in enumerate(changed.terms) if term not in choices.terms]
    if change.coding:
        # The new columns span the old columns too.
        both, size = choices.with_columns(columns, changed.terms), len(choices.terms)
        new = [k - size for k in independent_columns(both.x)[size:]]
    return choices.with_columns(columns[..., new], [changed.terms[k] for k in new])


def _best(
    choices: Choices,
    candidates: dict[Change, JointTest],
    losses: Callable[[Study], Floats],
    progress: Progress,
) -> Suggestion | None:
    """Of the significant candidates, the one that predicts held-out experts best."""
    significant = [c for c, test in candidates.items() if test.p * len(candidates) < _LEVEL]
    if not significant:
        return None
    study = choices.coding.study
    before = losses(study)
    # A rival need not pass the adjusted test: it only has to be as good an explanation.
    plausible = [c for c, test in candidates.items() if test.p < _LEVEL]
    gains = {c: before - losses(c.applied(study)) for c in in_steps(plausible, progress)}
    best = max(significant, key=lambda c: gains[c].mean())
    gain = gains.pop(best)
    if gain.mean() <= 0:
        return None
    return Suggestion(
        change=best,
        test=candidates[best],
        p_adjusted=candidates[best].p * len(candidates),
        log_loss_gain=gain.mean(),
        log_loss_gain_se=clustered_mean_se(gain, choices),
        rivals=[
            change
            for change, other in gains.items()
            if other.mean() > 0
            and (gain - other).mean() <= 2 * clustered_mean_se(gain - other, choices) + 1e-9
        ],
    )
