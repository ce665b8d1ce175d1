"""As a choice, but the answers may be numbers themselves, which codes can be mistaken for."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from panelwise.files.kinds.choice import NAME_THE_CODES, ChoiceLayout
from panelwise.files.kinds.layout import Codes, Drafted, Found
from panelwise.files.labels import YesNo, label_key
from panelwise_design import InputError, Study, limits
from panelwise_design.arrays import Floats
from panelwise_design.cells import YES_NO_WORDS
from panelwise_design.notation import Notation

_WHOLE = re.compile(r"[-+]?\d{1,9}")
_WORDED = re.compile(r"([-+]?\d+)(?:[.:]| ?[-=(]| ?–) ?[^\W\d]\D*")
"""`9 = Appropriate`, or `1 (never)`."""
_SURE = {
    **dict.fromkeys(("surely", "certainly", "definitely", "zeker", "beslist"), True),
    **dict.fromkeys(("probably", "waarschijnlijk"), False),
}
_AFTER_DEGREE = {"not": "no", "niet": "no", "wel": "yes"}


class ScaleLayout(ChoiceLayout):
    @staticmethod
    def drafted(found: Found) -> Drafted | None:
        keys = list(map(label_key, found.words))
        if not all(map(_WHOLE.fullmatch, keys)):
            return None
        steps = range(min(map(int, keys)), max(map(int, keys)) + 1)
        if len(steps) > limits.ANSWERS:
            return None
        response = {"kind": "scale", "answers": list(steps), "yes_from": found.positive}
        note = (
            f"Check: the answers are taken to be a scale from {steps[0]} to {steps[-1]}. Add any "
            "step that nobody used. If they are codes of answers with no order, make them a "
            "choice (`kind: choice`)."
        )
        return Drafted({"response": response}, note)

    @cached_property
    def _numbers(self) -> dict[float, int]:
        """The position of each answer that is a number."""
        read = Notation("decimal", "decimal").number
        numbers = enumerate(map(read, self.study.choices))
        return {number: a for a, number in numbers if number is not None}

    @cached_property
    def tool_codes(self) -> Sequence[int]:
        """A scale such as 1 to 9, or 0 to 10, is its own code."""
        first = int(min(self._numbers, default=-1))
        steps = range(first, first + len(self.study.choices))
        return steps if first >= 0 and list(self._numbers) == list(steps) else super().tool_codes

    def check_cells(self, cells: Collection[str], codes: Codes, *, exported: bool) -> None:
        super().check_cells(cells, codes, exported=exported)
        counted = {str(a + 1): a for a in range(len(self.study.choices))}
        numbers = {key for key in map(label_key, cells) if _WHOLE.fullmatch(key)} - {"-99"}
        if codes.listed or not exported or not numbers <= counted.keys():
            return
        # Unless told otherwise, a survey tool codes the answers 1, 2, 3, … whatever they say.
        if any(self._numbers.get(int(n), counted[n]) != counted[n] for n in numbers):
            raise InputError(
                f"the answers here lie from 1 to {len(counted)}, so they may be the scale's own "
                f"numbers or the survey tool's codes for them. {NAME_THE_CODES}: "
                f"{','.join(self.study.choices)} if they are its own, and else 1:{len(counted)}.",
                "codes",
            )

    def _respelt(self, cell: str) -> int | None:
        key, response = label_key(cell), self.study.response
        ends = [label_key(end) for end in (response and response.ends) or ()]
        for a, end in zip((0, len(self._names) - 1), ends, strict=False):
            if key == label_key(f"{self._names[a]} ({end})") or (key == end and len(set(ends)) > 1):
                return a
        worded = _WORDED.fullmatch(key)
        number = Notation("decimal", "decimal").number(worded[1] if worded else key)
        return None if number is None else self._numbers.get(number)

    def answer_cells(self, given: Floats) -> Sequence[object]:
        plain = re.compile(r"0|-?[1-9]\d{0,8}")
        cells = [int(name) if plain.fullmatch(name) else name for name in self.study.choices]
        return [cells[c] for c in given.astype(int).tolist()]


class CertaintyLayout(ChoiceLayout):
    """Real decisions are plain yes or no."""

    def __init__(self, study: Study):
        super().__init__(study)
        self._verdict = YesNo(study)

    @staticmethod
    def drafted(found: Found) -> Drafted | None:
        parts = map(_degree_and_verdict, found.words)
        if all(degree in _SURE and verdict in YES_NO_WORDS for degree, verdict in parts):
            return Drafted({"response": {"kind": "yes_no", "certainty": True}})
        return None

    @cached_property
    def _names(self) -> Sequence[str]:
        """Where the study's word for yes is `No`, the usual words would be read backwards."""
        if not self._verdict.reverses:
            return self.study.choices
        no, yes = self.study.negative, self.study.positive
        return f"surely {no}", f"probably {no}", f"probably {yes}", f"surely {yes}"

    def _respelt(self, cell: str) -> int | None:
        degree, verdict = _degree_and_verdict(cell)
        if degree not in _SURE:
            return None
        return 2 + _SURE[degree] if self._verdict(verdict) else 1 - _SURE[degree]

    def _refusal(self, cell: str, listed: Collection[str]) -> str:
        if label_key(cell) not in YES_NO_WORDS:
            return super()._refusal(cell, listed)
        return (
            f"'{cell}' does not say how sure the expert was. Write one of "
            f"{', '.join(self._names)}, or use a study that asks plain yes or no."
        )


def _degree_and_verdict(cell: str) -> tuple[str, str]:
    degree, verdict = [*re.split(r"[\s_:]+", label_key(cell), maxsplit=1), ""][:2]
    return degree, _AFTER_DEGREE.get(verdict, verdict)
