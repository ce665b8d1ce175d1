"""What changed between two models of one study."""

import numpy as np

from panelwise_analysis.data.cases import Profile, profiles_of, random_cases
from panelwise_analysis.models.families import family_of
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.two_sides import as_decided
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints

_CASES = 1000
_LISTED = 5


class Moved(ModelPart):
    name: str
    before: float
    after: float


class MovedCase(ModelPart):
    profiles: list[Profile]
    choice: str
    """Yes, or the option whose share moves most. On a scale the share is from this answer up."""
    before: float
    """For a number the median, in its units."""
    after: float


class ModelChange(ModelPart):
    """On random allowed cases, never on real ones."""

    mean_shift: float
    """How far a probability moves on average, as a share of 1; a median, of its range."""
    largest_shift: float
    reversed_share: float
    """Of the cases, those on which another answer now comes first."""
    weights: list[Moved]
    importance: list[Moved]
    cases: list[MovedCase]
    """Those that move furthest."""


def widest_choice(study: Study, gaps: Floats) -> Ints:
    """(N,) of the choices whose shares are reported, that with the widest (N, choices) gap."""
    reported = np.arange(len(study.choices))[study.kind.reported]
    widest: Ints = reported[gaps[:, reported].argmax(axis=1)]
    return widest


def describe_change(before: Model, after: Model) -> ModelChange:
    cases = random_cases(after.study, _CASES)
    study = after.study.decided
    reading = family_of(study).reading
    old, new = (
        reading.sides(Population.from_model(as_decided(model)).predict(cases))
        for model in (before, after)
    )
    reversed_ = (old.argmax(axis=1) != new.argmax(axis=1)) & reading.has_sides
    old, new = reading.in_units(old), reading.in_units(new)
    shift = np.abs(new - old) / reading.span
    furthest = np.argsort(-shift.max(axis=1), kind="stable")
    distinct = np.sort(np.unique(cases[furthest], axis=0, return_index=True)[1])
    graded = study.kind.graded
    moves_most = np.ones(len(cases), np.int64) if graded else widest_choice(study, shift)
    return ModelChange(
        mean_shift=shift.mean(),
        largest_shift=shift.max(),
        reversed_share=reversed_.mean(),
        weights=[
            Moved(name=a.term, before=a.estimate, after=b.estimate)
            for a, b in zip(before.weights, after.weights, strict=False)
            if a.term == b.term
        ],
        importance=[
            Moved(name=a.factor, before=a.share, after=b.share)
            for a, b in zip(before.importance, after.importance, strict=True)
        ],
        cases=[
            MovedCase(
                profiles=profiles_of(after.study, cases[n]),
                choice=study.choices[study.kind.middle if graded else moves_most[n]],
                before=old[n, moves_most[n]],
                after=new[n, moves_most[n]],
            )
            for n in furthest[distinct[:_LISTED]]
        ],
    )
