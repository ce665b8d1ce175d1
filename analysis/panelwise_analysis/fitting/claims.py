"""Hold a model to its own claims, on the answers that its folds did not see."""

import math

import numpy as np

from panelwise_analysis.data.choices import Choices, distinct_by
from panelwise_analysis.fitting.misses import find_miss
from panelwise_analysis.fitting.scores import Outcomes, hits, losses
from panelwise_analysis.models.check import Check, Claim
from panelwise_design import ProfileSpace
from panelwise_design.arrays import Floats, Ints

FEWEST_UNITS = 5
"""With fewer experts, or groups, hardly any model would fail."""
_LEVEL = 0.025
"""Of each of the two tests: the log-loss's is the upper side of its 95% interval."""
_SMALLEST_EXCESS = 0.02
"""Of log-loss. A very large panel shows differences that matter to nobody."""
_FEW_SCENARIOS = 150
_NEARLY_ALL = 0.9


def check_claims(
    choices: Choices, probabilities: Floats, outcomes: Outcomes, fold: Ints
) -> Check | None:
    """From the (N, choices) held-out `probabilities`, and the (N,) fold of each answer."""
    if choices.clusters.count < FEWEST_UNITS:
        return None
    log_loss = _claim(losses(probabilities), probabilities, outcomes, np.inf)
    overconfident = log_loss.claimed < min(log_loss.low, log_loss.reached - _SMALLEST_EXCESS)
    miss = find_miss(choices, probabilities, _LEVEL, FEWEST_UNITS)
    few = _few_scenarios(choices, fold)
    return Check(
        verdict="failed" if overconfident or miss else "limited" if few else "passed",
        log_loss=log_loss,
        hit_rate=_claim(hits(probabilities), probabilities, outcomes, 1.0),
        overconfident=overconfident,
        miss=miss,
        few_scenarios=few,
    )


def _claim(table: Floats, probabilities: Floats, outcomes: Outcomes, most: float) -> Claim:
    """Of the mean of what the (N, choices) `table` gives for each choice that was made."""
    claimed, reached = (np.vecdot(table, shares) for shares in (probabilities, outcomes.chosen))
    gaps = table - (claimed + reached.mean() - claimed.mean())[:, None]
    spread = outcomes.variance(gaps / len(table), np.ones(len(table)))
    assert spread
    margin = spread[1] * np.sqrt(spread[0])
    low, high = np.clip(reached.mean() + np.array([-margin, margin]), 0, most)
    return Claim(claimed=claimed.mean(), reached=reached.mean(), low=low, high=high)


def _few_scenarios(choices: Choices, fold: Ints) -> bool:
    """Not where they are most of what the study has, since then there are few new cases."""
    study, count = choices.coding.study, len(choices.values)
    seen_elsewhere = (distinct_by(choices.scenario, fold)[choices.scenario] > 1).mean()
    possible = math.comb(ProfileSpace(study).size, study.kind.options)
    return bool(seen_elsewhere > _NEARLY_ALL and count < _FEW_SCENARIOS and 2 * count < possible)
