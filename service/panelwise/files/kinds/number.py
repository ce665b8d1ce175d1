"""A row for each scenario, with a number in `answer`, written as a factor's may be."""

import math
from collections.abc import Collection

from panelwise.files.kinds.layout import Codes, Drafted, Found, Layout, Reader
from panelwise_design import Factor, InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.cells import CellMatcher
from panelwise_design.kinds import Number
from panelwise_design.notation import Notation, split_unit
from panelwise_design.parts import level_name


class NumberLayout(Layout):
    def __init__(self, study: Study):
        super().__init__(study)
        kind = study.kind
        assert isinstance(kind, Number)
        self._kind, self._limits = kind, (kind.low, kind.high)

    @staticmethod
    def drafted(found: Found) -> Drafted | None:
        digits, units = zip(*map(split_unit, found.words), strict=True)
        numbers = [number for text in digits if (number := found.notation.number(text)) is not None]
        if len(numbers) < len(digits) or len(unit := set(units) - {""}) > 1:
            return None
        low, high = 0 - _round_up(-min(numbers)), _round_up(max(numbers))
        response = {"kind": "number", "low": low, "high": high, "unit": "".join(unit)}
        note = (
            f"Check: the answer is taken to be a number from {low:g} to {high:g}. Give the limits "
            "that the experts had, and its unit."
        )
        return Drafted({"response": response}, note)

    def stored(self, answer: str, field: str = "answer") -> float:
        return self._matcher(Notation(), field).value(answer) + 0.0

    def answer(self, stored: float) -> str:
        return level_name(float(stored))

    def answer_reader(self, codes: Codes, notation: Notation) -> Reader:
        return self._matcher(notation, "answer").value

    def _matcher(self, notation: Notation, field: str) -> CellMatcher:
        asked = Factor(id=field, levels=self._limits, unit=self._kind.unit, coding="linear")
        return CellMatcher(asked, "answer", notation)

    def check_cells(self, cells: Collection[str], codes: Codes, *, exported: bool) -> None:
        super().check_cells(cells, codes, exported=exported)
        read = Notation("decimal", "decimal").number
        numbers = {number for number in map(read, cells) if number is not None and number >= 0}
        in_percent = self._kind.unit == "%" and self._kind.high >= 50
        if in_percent and len(numbers) > 2 and max(numbers) <= 1:
            raise InputError(
                "no answer is above 1, so these look like shares and not percentages. A "
                "spreadsheet stores 35% as 0.35: write 35.",
                "answer",
            )

    def answer_cells(self, given: Floats) -> list[float]:
        return [int(number) if number % 1 == 0 else number for number in given.tolist()]


def _round_up(number: float) -> float:
    """To 1, 2 or 5 times a power of ten, or to zero from below."""
    if number <= 0:
        return 0.0
    power = 10.0 ** math.floor(math.log10(number))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= number)
