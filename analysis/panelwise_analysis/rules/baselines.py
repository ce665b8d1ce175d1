"""The classifiers that rules are compared with. Each gives (M, C) scores with equal priors."""

from collections.abc import Callable

import numpy as np

from panelwise_analysis.rules.cases import LabelledCases, indicators
from panelwise_design.arrays import Floats


def naive_bayes(cases: LabelledCases, values: Floats) -> Floats:
    """Normal for numbers, and add-one smoothing for levels."""
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    x, new = cases.imputed(cases.values), cases.imputed(values)
    numeric = np.array([cue.numeric for cue in cases.cues])
    varying = numeric & (np.ptp(x, axis=0) > 0)
    scores = np.zeros((len(values), len(cases.classes)))
    if varying.any():
        spread = x[:, varying].std(axis=0)
        priors = np.full(len(cases.classes), 1 / len(cases.classes))
        # A class that shows one value only would otherwise rule out every other value.
        normal = GaussianNB(priors=priors, var_smoothing=0.01)
        normal.fit(x[:, varying] / spread, cases.outcome)
        scores += normal.predict_joint_log_proba(new[:, varying] / spread)
    if not numeric.all():
        levels = [len(cue.levels) for cue in cases.cues if not cue.numeric]
        counts = CategoricalNB(fit_prior=False, min_categories=levels)
        counts.fit(x[:, ~numeric].astype(int), cases.outcome)
        scores += counts.predict_joint_log_proba(new[:, ~numeric].astype(int))
    return scores


def logistic(cases: LabelledCases, values: Floats) -> Floats:
    """On all cues, with scikit-learn's light ridge so that separated cases have an answer."""
    from sklearn.linear_model import LogisticRegression

    x, new = (indicators(cases.cues, cases.imputed(v))[0] for v in (cases.values, values))
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    fitted = LogisticRegression(max_iter=1000).fit((x - centre) / spread, cases.outcome)
    scores: Floats = fitted.predict_proba((new - centre) / spread) / cases.counts
    return scores


def cart(cases: LabelledCases, values: Floats) -> Floats:
    """Near rpart's defaults: a question must remove 1% of the impurity at the root."""
    from sklearn.tree import DecisionTreeClassifier

    x, new = (indicators(cases.cues, cases.imputed(v))[0] for v in (cases.values, values))
    tree = DecisionTreeClassifier(
        class_weight="balanced",
        min_samples_leaf=int(np.clip(cases.counts.min() // 2, 1, 7)),
        ccp_alpha=0.01 * (1 - 1 / len(cases.classes)),
        random_state=0,
    )
    scores: Floats = tree.fit(x, cases.outcome).predict_proba(new)
    return scores


BASELINES: dict[str, Callable[[LabelledCases, Floats], Floats]] = {
    "naive_bayes": naive_bayes,
    "logistic": logistic,
    "cart": cart,
}
