"""Test a factor's coding against a free weight for each level."""

import numpy as np

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.likelihood import likelihood_of
from panelwise_analysis.estimators.logit import independent_columns
from panelwise_analysis.estimators.mixed import wald_given_leniency
from panelwise_analysis.estimators.pooled import softmax_uncertainty
from panelwise_analysis.models.model import JointTest, Linearity
from panelwise_design import InputError
from panelwise_design.arrays import Ints, Progress, in_steps, no_progress


def linearity_tests(choices: Choices, progress: Progress = no_progress) -> list[Linearity]:
    """For each factor with fewer weights than it could have."""
    tests = []
    for f, factor in enumerate(in_steps(choices.coding.study.factors, progress)):
        if (freed := with_free_levels(choices, f)) is None:
            continue
        test, reason = added_columns_test(freed, len(choices.terms))
        tests.append(Linearity(factor=factor.id, coding=factor.coding, test=test, reason=reason))
    return tests


def with_free_levels(choices: Choices, f: int) -> Choices | None:
    """With a column for each level that the answers can tell from factor f's own coding.

    None if that coding is free already. Values between levels are interpolated.
    """
    coding, asked = choices.coding, choices.coding.asked[f]
    if not (lacking := coding.sets * (len(asked) - 1 - coding.tables[f].shape[1])):
        return None
    factor = coding.study.factors[f]
    knots = np.sort(factor.level_values[asked])
    hats = np.stack(
        [np.interp(choices.values[..., f], knots, hat) for hat in np.eye(len(knots))], -1
    )
    if coding.sets > 1:
        hats = np.asarray(np.kron(hats, coding.kind.constant_rows))
    endings = coding.kind.weight_sets
    names = [f"{factor.id}={factor.level_of(knot)}{end}" for knot in knots for end in endings]
    size = len(choices.terms)
    new = [k - size for k in independent_columns(choices.with_columns(hats, names).x) if k >= size]
    new = new[:lacking]
    return choices.with_columns(hats[..., new], [names[k] for k in new])


def added_columns_test(wider: Choices, size: int) -> tuple[JointTest | None, str | None]:
    """The clustered test of the columns beyond the first `size`, or else why there is none."""
    added = np.arange(size, len(wider.terms))
    if not len(added) or len(independent_columns(wider.x)) < len(wider.terms):
        return None, "the scenarios cannot tell its levels from the other weights"
    by_leniency = wider.adaptive and wider.coding.kind.level.any()
    try:
        test = (wald_given_leniency if by_leniency else _pooled_wald)(wider, added)
    except InputError:
        return None, "the answers do not settle the wider model"
    if test:
        return test, None
    return None, f"there are too few {wider.clusters.unit}s to test {len(added)} weights together"


def _pooled_wald(wider: Choices, added: Ints) -> JointTest | None:
    likelihood = likelihood_of(wider)
    fitted, firth = likelihood.refit()
    distrusted = firth & np.isin(np.arange(len(fitted)), added)
    at = likelihood.at(fitted)
    errors = softmax_uncertainty(wider, likelihood, at, firth=firth, distrusted=distrusted)
    return errors.wald(fitted, added)
