"""The six ways to learn a rule from cases."""

from collections.abc import Callable

from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.evolved import fit_evolved
from panelwise_analysis.rules.fft import fit_fft
from panelwise_analysis.rules.options import FOR_MANY_CLASSES, Method, RuleOptions
from panelwise_analysis.rules.rule import Body
from panelwise_analysis.rules.score import fit_score
from panelwise_analysis.rules.tree import fit_tree
from panelwise_analysis.rules.validities import fit_by_validity
from panelwise_design import InputError
from panelwise_design.arrays import Progress, no_progress
from panelwise_design.errors import not_among

LEARNERS: dict[Method, Callable[[LabelledCases, RuleOptions, Progress], Body]] = {
    "fft": fit_fft,
    "zigzag": fit_by_validity,
    "maxval": fit_by_validity,
    "score": fit_score,
    "tree": fit_tree,
    "evolved": fit_evolved,
}

_ONLY_FOR = {
    "costs": ("fft",),
    "max_points": ("score",),
    "criterion": ("tree",),
    "sensitivity_weight": ("fft", "score", "tree", "evolved"),
}


def learn(cases: LabelledCases, options: RuleOptions, progress: Progress = no_progress) -> Body:
    """The bare rule, without counts or figures."""
    return LEARNERS[options.method](cases, options, progress)


def check_options(options: RuleOptions, cue_ids: tuple[str, ...], classes: int) -> None:
    """A setting that would have no effect is refused, so that nobody relies on it."""
    for name, methods in _ONLY_FOR.items():
        if options.method not in methods and getattr(options, name) != getattr(RuleOptions(), name):
            message = f"{options.method} has no such setting. It is for {', '.join(methods)}."
            raise InputError(message, name)
    for cue in options.costs:
        if cue not in cue_ids:
            raise InputError(not_among(cue, "a cue", cue_ids), "costs")
    if classes > 2 and (options.method not in FOR_MANY_CLASSES or options.sensitivity_weight):
        raise InputError(
            f"the outcome has {classes} classes. Name the positive one to set it against the "
            "rest, or use a decision tree (`tree`) or evolved rules (`evolved`), "
            "without a sensitivity weight.",
            "method",
        )
