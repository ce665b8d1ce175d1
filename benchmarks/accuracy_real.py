"""`bayes` against `ml` on small subsamples of public data, scored on the other respondents."""

import numpy as np

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.options import FitOptions
from panelwise_design import InputError, parse_study
from tests.analysis.answer_sets import public_set

SETS = {
    "verbagg": (10, 12),
    "mixed_gambles": (8, 12),
    "immigration": (60, 5),
    "kidney_allocation": (10, 12),
    "train": (10, 10),
    "electricity": (10, 12),
    "verbagg_graded": (15, 12),
    "gambles_graded": (10, 12),
}
"""The respondents in a subsample, and the most answers by each. No direction is declared."""
AS_CHOICE = ("verbagg_graded", "gambles_graded")
"""Their grades are taken as answers that have no order."""
_HELD_OUT = 2_000


def log_losses(name, seed):
    """By estimator; NaN where it refuses the subsample."""
    study, answers, _ = public_set(name)
    if name in AS_CHOICE:
        response = {"kind": "choice", "answers": study.choices}
        study = parse_study(study.document() | {"response": response})
    rng, (experts, each) = np.random.default_rng(seed), SETS[name]
    panel = rng.choice(answers.experts, experts, replace=False)
    rows = [rng.permutation(np.flatnonzero(answers.expert == e))[:each] for e in panel]
    seen = answers.subset(np.concatenate(rows))
    others = rng.permutation(np.flatnonzero(~np.isin(answers.expert, panel)))[:_HELD_OUT]
    losses = {}
    for estimator in ("ml", "firth", "auto"):
        try:
            model = fit(study, seen, FitOptions(estimator=estimator))
        except InputError:
            losses[estimator] = np.nan
            continue
        shares = Assessor(model).assess(answers.values[others]).shares
        losses[estimator] = -np.log(shares[np.arange(len(others)), answers.choice[others]]).mean()
    return losses
