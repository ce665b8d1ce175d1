"""Several options with a profile each, and perhaps an opt-out, of which one is picked."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.kinds.kind import AnswerKind


class PickOne(AnswerKind):
    """Each named option after the first has a constant, and so has the opt-out."""

    name = "pick_one"
    reference = -1
    refused_keys: ClassVar[Mapping[str, str]] = {
        "response": "this asks about one patient, and options compare several. Remove either.",
        "also": "further questions are about one patient. Remove them, or the options.",
        "patients": "a pick-one study is not about one patient. Remove this.",
        "knockouts": "a protocol settles one patient's case, and a pick-one study compares "
        "options. Remove this, and forbid options that must never be shown (`forbid`).",
    }
    reported = slice(None)
    leniency_sign = -1.0

    def __init__(self, options: int | tuple[str, ...], opt_out: str | None):
        self.ordered = isinstance(options, tuple)
        if isinstance(options, int):
            options = tuple(str(j + 1) for j in range(options))
        self.option_names, self.options = options, len(options)
        self.choices = self.labels = options + ((opt_out,) if opt_out else ())
        self.profiled = slice(0, self.options)
        first = 1 if self.ordered else self.options
        self.constants = tuple(f"option={name}" for name in self.choices[first:])
        self.named_choices = self.choices if self.ordered else self.choices[first:]
        self.constant_rows = np.eye(len(self.choices))[:, first:]
        self.leniency = len(self.constants) - 1 if opt_out else None
        self._constant_contrasts = self.constant_rows[:-1] - self.constant_rows[-1]

    def contrasts(self, profile_rows: Floats) -> Floats:
        x = profile_rows
        if len(self.choices) == self.options:
            x = x[..., :-1, :] - x[..., -1:, :]
        x[..., : len(self.constants)] = self._constant_contrasts
        return x
