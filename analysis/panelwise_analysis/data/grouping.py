"""Which experts the model treats as a group, and which groups may be shown."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from panelwise_analysis.data.answers import FEWEST_EXPERTS, Answers
from panelwise_analysis.data.choices import FEWEST_CLUSTERS
from panelwise_design.arrays import Bools, Ints

_LEAST_PART = 1 / 3
"""Of the usual number of answers. Those who gave fewer do not hide a colleague's."""


@dataclass(frozen=True)
class Grouping:
    unit: Ints
    """(E,) one of U groups. An expert whose group is not known is a group alone."""
    sampled: bool
    """Whether the groups stand for all such groups. Otherwise they are those of this panel."""
    shown: Mapping[str, int] = field(default_factory=dict)
    """The unit of each group that gets a share of its own."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """Their numbers of experts."""
    withheld: str | None = None
    """One that is large enough, but that with the others would give a few experts away."""


def groups_as_units(answers: Answers) -> Grouping | None:
    """None with too few groups to say how all such groups differ."""
    if len(set(answers.groups or ())) < FEWEST_CLUSTERS:
        return None
    return Grouping(np.unique(answers.groups or (), return_inverse=True)[1], sampled=True)


def grouping_of(answers: Answers) -> Grouping | None:
    """None where groups would add nothing to the model.

    Everyone, less the groups that are shown, is the rest of the panel, which therefore must be
    large enough too. A smaller rest is fitted as part of the largest groups, so that nothing of
    its own is left to find. If they cannot take it in, the smallest of them joins the rest.
    """
    names = np.array(answers.groups or answers.centres or (), object)
    as_units = groups_as_units(answers)
    if not len(names):
        return None
    given = np.bincount(answers.expert)
    counts: Bools = given >= _LEAST_PART * np.median(given)
    sizes = {
        name: int((names == name).sum())
        for name, count in Counter(names[counts]).most_common()
        if name and count >= FEWEST_EXPERTS
    }
    rest, withheld = np.flatnonzero([name not in sizes for name in names]), None
    if sizes and len(rest) and counts[rest].sum() < FEWEST_EXPERTS:
        if hosts := _hosts(sizes, len(rest)):
            names[rest] = hosts
        else:
            withheld, _ = sizes.popitem()
    if not sizes or (len(set(names)) == 1):
        return as_units and Grouping(as_units.unit, sampled=True, withheld=withheld)
    known, unit = np.unique(names, return_inverse=True)
    unit[names == ""] = len(known) + np.arange((names == "").sum())
    unit = np.unique(unit, return_inverse=True)[1]
    shown = {name: int(unit[names == name][0]) for name in sorted(sizes)}
    return Grouping(unit, as_units is not None, shown, sizes, withheld)


def _hosts(sizes: Mapping[str, int], guests: int) -> list[str]:
    """A group for each guest, with five experts of its own for each. Empty if there is no room."""
    places = sorted(
        (
            (place**2 / size, name)
            for name, size in sizes.items()
            for place in range(1, size // FEWEST_EXPERTS + 1)
        ),
        key=lambda place: place[0],
    )
    return [name for _, name in places[:guests]] if len(places) >= guests and len(sizes) > 1 else []
