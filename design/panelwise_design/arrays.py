"""Array types, and the letters that name their axes everywhere.

N rows (scenarios, answers or cases), J options, F factors, K terms, E experts, D draws, C classes.
Where answers have weights of their own there are W sets of P terms, and S *aims*: the answers that
a term or a veto can bear on. In other studies W and S are 1.

A profile comes in two forms. `levels` are integer positions in each factor's list of levels.
`values` are floats: the number itself for a numeric factor, the position for a text factor, and
NaN for unknown. Inside the libraries both are (N, J, F), where J counts a scenario's profiles: one
in a yes/no study. A design matrix is (N, choices, K) and shares are (N, choices).

Users give and get yes/no arrays without these middle axes. `Study.profiles` and `Study.scenarios`
convert scenarios, and `AnswerKind.published` results.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
"""For where memory traffic is the cost, which single precision halves."""
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

T = TypeVar("T")

Progress = Callable[[float], None]
"""Told the share of the work that is done, from 0 to 1."""


def no_progress(share: float) -> None:
    """The `Progress` of a caller who is not watching."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """For a step that takes the whole work from one share to another."""
    return lambda share: progress(start * (1 - share) + end * share)


def in_steps(items: Sequence[T], progress: Progress) -> Iterator[T]:
    """The items of a loop in which each takes about as long."""
    for done, item in enumerate(items, 1):
        yield item
        progress(done / len(items))


def counter(progress: Progress, usual: float) -> Callable[[], None]:
    """To call at each step of a search whose length is not known. `usual` steps make 90%."""
    steps = count(1)
    return lambda: progress(1 / math.hypot(1, usual / (2 * next(steps))))
