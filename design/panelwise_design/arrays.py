"""Array types, and the letters that name their axes everywhere.

N rows (scenarios, answers or cases), J options, F factors, K terms, E experts, D draws, C classes.

A profile comes in two forms. `levels` are integer positions in each factor's list of levels.
`values` are floats: the number itself for a numeric factor, the position for a text factor, and
NaN for unknown. Both are (N, F) in a yes/no study and (N, J, F) in a pick-one study, where J
leaves out the opt-out.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Progress = Callable[[float], None]
"""Told the share of the work that is done, from 0 to 1."""


def no_progress(share: float) -> None:
    """The `Progress` of a caller who is not watching."""
