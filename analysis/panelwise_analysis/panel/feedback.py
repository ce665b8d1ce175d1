"""A feedback round, as in Delphi panels: which scenarios to ask again, and what that changed.

The panel's answers to a scenario are told only if five or more experts gave them and at most 70%
agree. At least two then differ from the rest, so whoever subtracts their own answer is still left
with others who disagree among themselves.
"""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.answers import FEWEST_EXPERTS, Answers
from panelwise_analysis.data.choices import tally
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.panel.agreement import SPLIT, consensus, pairwise_agreement
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Floats, Ints, Progress, no_progress
from panelwise_design.parts import Frozen

_STEP = 20
"""A model's shares are told in twentieths."""


@dataclass(frozen=True)
class Contested:
    """S scenarios that split the panel: the counted ones first, then by how evenly they do."""

    values: Floats
    shares: Floats
    """(S, choices)"""
    experts: Ints
    """(S,) how many answered; 0 where too few did, and the shares are a model's."""


class Movement(Frozen):
    """From the answers before a feedback round to those after it."""

    answers: int
    """Given again."""
    changed: int
    towards_panel: int
    """Of those changed: to an answer that more of the panel had given."""
    scenarios: int
    """Asked again, of those that five or more experts answered. The rest is about these."""
    split_before: int
    split_after: int
    agreement_before: float | None
    """How often two experts gave the same answer."""
    agreement_after: float | None


def check_panel(answers: Answers) -> None:
    if answers.experts < FEWEST_EXPERTS:
        raise InputError(
            f"feedback needs earlier answers of at least {FEWEST_EXPERTS} experts, or single "
            f"answers could be told from it. Those of {answers.experts} count now.",
            "feedback",
        )


def contested(
    study: Study, answers: Answers, most: int, seed: int = 0, progress: Progress = no_progress
) -> Contested:
    """Enough to give each expert up to `most` of their own scenarios.

    After an adaptive survey, or one in many blocks, few experts share a scenario. The default
    model then says which ones would split the panel.
    """
    check_panel(answers)
    last = last_answers(answers)
    counts = _counts(study, answers, last)
    values, experts = answers.scenario_values, counts.sum(axis=1)
    shares, few = counts / experts[:, None], experts < FEWEST_EXPERTS
    split = ~few & (consensus(study, shares) <= SPLIT)
    scenario, expert = answers.scenario[last], answers.expert[last]
    short = np.bincount(expert, split[scenario]) < most
    if (few[scenario] & short[expert]).any():
        model = fit(study, answers, FitOptions(seed=seed), progress=progress)
        shares[few] = _rounded(Population.from_model(model).predict(values[few]))
        split = consensus(study, shares) <= SPLIT
    order = np.lexsort((-experts, consensus(study, shares), few))
    order = order[split[order]]
    if not len(order):
        raise InputError(
            f"no scenario split the panel: more than {SPLIT:.0%} agreed on each. There is nothing "
            "to give feedback on, so draft this round again as an ordinary one.",
            "feedback",
        )
    dealt = np.concatenate(deal(answers, values[order], most))
    order = order[np.isin(order, answers.scenario[dealt])]
    return Contested(values[order], shares[order], np.where(few, 0, experts)[order].astype(int))


def _rounded(shares: Floats) -> Floats:
    """Rounding the running sums keeps the total at 1."""
    steps = np.diff((shares.cumsum(axis=1) * _STEP).round(), prepend=0.0, axis=1)
    return np.asarray(steps / _STEP)


def places(values: Floats, among: Floats) -> Ints:
    """(N,) each scenario's position among others, or −1."""
    known = {(one + 0.0).tobytes(): s for s, one in enumerate(among)}
    return np.array([known.get((one + 0.0).tobytes(), -1) for one in values], np.int64)


def deal(answers: Answers, values: Floats, most: int) -> list[Ints]:
    """For each expert, the rows of their last answers to the first `most` of these they met."""
    place, last = places(answers.values, values), last_answers(answers)
    last = last[place[last] >= 0]
    last = last[np.lexsort((place[last], answers.expert[last]))]
    ends = np.bincount(answers.expert[last], minlength=answers.experts).cumsum()
    return [own[:most] for own in np.split(last, ends[:-1])]


def last_answers(answers: Answers, among: Bools | None = None) -> Ints:
    """The row of each expert's last answer to each scenario."""
    rows = np.arange(len(answers))[::-1] if among is None else np.flatnonzero(among)[::-1]
    return np.asarray(rows[np.unique(answers.pair[rows], return_index=True)[1]])


def _counts(study: Study, answers: Answers, rows: Ints) -> Floats:
    shape = (answers.scenario.max() + 1, len(study.choices))
    return tally(answers.scenario[rows], answers.choice[rows], shape)


def movement(study: Study, answers: Answers, again: Bools, told: Floats) -> Movement | None:
    """`again` marks the feedback round's answers, which are their experts' last.

    `told` has the (N, choices) shares that stood beside them, or NaN if those are not known.
    Whoever did not answer again keeps their earlier answer, so dropping out moves nothing.
    """
    earlier = last_answers(answers, ~again)
    pairs = answers.pair
    row_of = dict(zip(pairs[again].tolist(), np.flatnonzero(again).tolist(), strict=True))
    later = np.array([row_of.get(pairs[n], n) for n in earlier.tolist()], np.int64)
    old, new = earlier[later != earlier], later[later != earlier]
    if not len(new):
        return None
    before, after = _counts(study, answers, earlier), _counts(study, answers, later)
    shares = np.where(np.isnan(told[new]), before[answers.scenario[new]], told[new])
    was, now = (shares[np.arange(len(new)), answers.choice[rows]] for rows in (old, new))
    shared = np.unique(answers.scenario[new])
    shared = shared[before[shared].sum(axis=1) >= FEWEST_EXPERTS]

    def split(counts: Floats) -> int:
        return int((consensus(study, counts / counts.sum(axis=1, keepdims=True)) <= SPLIT).sum())

    return Movement(
        answers=len(new),
        changed=int((answers.choice[old] != answers.choice[new]).sum()),
        towards_panel=int((now > was).sum()),
        scenarios=len(shared),
        split_before=split(before[shared]),
        split_after=split(after[shared]),
        agreement_before=pairwise_agreement(before[shared]),
        agreement_after=pairwise_agreement(after[shared]),
    )
