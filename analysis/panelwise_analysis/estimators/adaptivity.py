"""Whether the scenarios that an expert was asked depend on that expert's answers.

An adaptive survey gives a lenient expert worse cases. A logit that pools the experts takes that
for weak factors, and a maximum of the likelihood that allows for them is too extreme, since all
scenarios were close calls. Only a posterior is right whatever the design.
"""

import numpy as np
from scipy import special

from panelwise_analysis.data.choices import FEWEST_CLUSTERS, Choices
from panelwise_analysis.estimators.logit import Softmax, ridge_logit

# Blocks of a fixed design give a slight correlation, which a large panel would make significant.
_CORRELATION, _LEVEL = -0.5, 0.001


def is_adaptive(choices: Choices) -> bool:
    """Marked as such, or else the experts who accept more than expected met the worse cases."""
    if choices.adaptive:
        return True
    answers = np.bincount(choices.expert)
    # One who stopped early met odd cases by chance, and would settle the correlation alone.
    counted = answers > max(1, np.median(answers) / 2)
    if np.count_nonzero(counted) <= FEWEST_CLUSTERS or not np.ptp(choices.choice):
        return False
    if choices.coding.kind.graded:
        choices = choices.cut_in_two(choices.median_grade)
    x = choices.x / np.maximum(np.abs(choices.x).max(axis=(0, 1)), 1e-12)
    fit = Softmax.linear(x, choices.counts, ridge_logit(x, choices.counts, 0.01))
    # The last choice is yes, or the opt-out.
    expected = fit.probabilities[choices.scenario, -1]
    surprise = (choices.choice == x.shape[1] - 1) - expected
    met, leaning = (
        (np.bincount(choices.expert, each) / answers)[counted] for each in (expected, surprise)
    )
    if min(met.std(), leaning.std()) < 1e-6:
        return False
    r, df = np.corrcoef(met, leaning)[0, 1], len(met) - 2
    t = r * np.sqrt(df / max(1 - r * r, 1e-12))
    return bool(r < _CORRELATION and special.stdtr(df, t) < _LEVEL)
