"""A row for each scenario, with one of the study's `answers` in `answer`.

A code says nothing of its answer: 1 may be the first of them, the last, or any other. So a code is
read only if the user names it, or if it is one that our own questionnaires give.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from panelwise.files.grid import Labelled
from panelwise.files.kinds.layout import Codes, Drafted, Found, Layout, Reader
from panelwise.files.labels import CODE, label_key, natural_order
from panelwise_design import InputError, limits
from panelwise_design.cells import shown
from panelwise_design.errors import choices_hint
from panelwise_design.notation import Notation

_RANGE = re.compile(r"(\D*?)(-?\d{1,9}):\1(-?\d{1,9})")
NAME_THE_CODES = "Name the code of each answer, in the study's order"


class ChoiceLayout(Layout):
    @staticmethod
    def drafted(found: Found) -> Drafted | None:
        words = [word for word in found.words if found.notation.number(word) is None]
        if 0 < len(words) <= 2 < len(found.words) - len(words):
            message = (
                f"the answers are numbers, but for {shown(words[0])}. Correct it, or delete the "
                "rows that have no answer."
            )
            raise InputError(message, "answer")
        if len(found.words) > limits.ANSWERS:
            return None
        response = {"kind": "choice", "answers": sorted(found.words, key=natural_order)}
        note = (
            "Check: the answers are taken to have no order, and the first is the reference. If "
            "they have one, list them from low to high and make them a scale (`kind: scale`)."
        )
        if found.positive:
            note += f" Then let yes begin at '{found.positive}' (`yes_from`)."
        return Drafted({"response": response}, note)

    @cached_property
    def tool_codes(self) -> Sequence[int]:
        """What our questionnaires for survey tools call the answers. No other survey does."""
        own, count, first = set(map(label_key, self.study.choices)), len(self.study.choices), 101
        while not own.isdisjoint(map(str, range(first, first + count))):
            first += 100
        return range(first, first + count)

    def check_cells(self, cells: Collection[str], codes: Codes, *, exported: bool) -> None:
        self._listed(codes)

    def answer_reader(self, codes: Codes, notation: Notation) -> Reader:
        listed = self._listed(codes)
        ours = {str(code): a for a, code in enumerate(self.tool_codes)}
        own = {label_key(answer): a for a, answer in enumerate(self._names)}
        # Where codes are named, a number is one of them, even if an answer has it for a name.
        known = {k: a for k, a in (ours | own).items() if not (listed and CODE.fullmatch(k))}
        known |= listed

        def read(cell: str) -> int:
            # A spreadsheet keeps the apostrophe that stops `+1` from being a formula.
            for key in map(label_key, (cell, cell.removeprefix("'"))):
                if key in known:
                    return known[key]
            if isinstance(cell, Labelled) and cell.code in listed:
                return listed[cell.code]
            is_code = listed and CODE.fullmatch(label_key(cell))
            if not is_code and (meant := self._respelt(cell)) is not None:
                return meant
            raise InputError(self._refusal(cell, listed))

        return read

    def _respelt(self, cell: str) -> int | None:
        """The answer that a cell gives in other words than the study's own."""
        return None

    def _listed(self, codes: Codes) -> dict[str, int]:
        if not codes.listed:
            return {}
        count, names = len(self.study.choices), re.split(r"\s*[,;]\s*", codes.listed.strip())
        if ends := _RANGE.fullmatch(names[0] if len(names) == 1 else ""):
            first, last = int(ends[2]), int(ends[3])
            width = len(ends[2]) if len(ends[2]) == len(ends[3]) else 0
            if abs(last - first) == count - 1:
                step = 1 if last > first else -1
                names = [f"{ends[1]}{n:0{width}}" for n in range(first, last + step, step)]
        keys = list(map(label_key, names))
        if not (len(keys) == len(set(keys)) == count and all(keys)):
            answers = ", ".join(self.study.choices)
            raise InputError(f"name {count} different codes, for {answers} in that order.", "codes")
        return {key: a for a, key in enumerate(keys)}

    def _refusal(self, cell: str, listed: Collection[str]) -> str:
        key, answers = label_key(cell), self._names
        if not cell:
            return f"this is empty. Write one of {', '.join(answers)}. Or delete the row."
        if not (CODE.fullmatch(key) or isinstance(cell, Labelled)):
            return f"{shown(cell)} is not an answer. {choices_hint(cell[:300], answers)}"
        if listed:
            return f"{shown(cell)} is none of the codes that were named. Correct it or them."
        example = f"AO01:AO{len(answers):02}" if key.startswith("ao") else f"1:{len(answers)}"
        return (
            f"{shown(cell)} is not one of {', '.join(answers)}. If it is a code, it is ambiguous "
            f"which of them it means. {NAME_THE_CODES}, as with `codes={example}`."
        )
