"""A row for each scenario, with yes or no in `answer`."""

from collections.abc import Sequence
from functools import cached_property

from panelwise.files.kinds.layout import Codes, Drafted, Found, Layout
from panelwise.files.labels import YesNo, label_key
from panelwise_design import InputError
from panelwise_design.cells import YES_NO_WORDS, shown
from panelwise_design.notation import Notation

_STRAY = 0.05
"""Beside yes and no, a word that is rarer than this is a slip and no third answer."""


class YesNoLayout(Layout):
    @staticmethod
    def drafted(found: Found) -> Drafted | None:
        words, positive = found.words, found.positive
        if positive is None and all(label_key(w) in {*YES_NO_WORDS, "0", "1"} for w in words):
            return Drafted({})
        listed = ", ".join(map(shown, words[:10]))
        usual = [label_key(word) in YES_NO_WORDS for word in words]
        others = [count for count, known in zip(found.counts, usual, strict=True) if not known]
        slips = sum(usual) > 1 and min(others, default=0) < max(2, _STRAY * found.counts.sum())
        if len(words) > 2 and not slips:
            return None
        if len(words) != 2:
            raise InputError(f"a yes/no study has two answers, and here are {listed}.", "answer")
        noes = [word for word in words if label_key(word) != label_key(positive or "")]
        if len(noes) != 1:
            message = f"it is ambiguous which of {listed} means yes. Name it, as with `positive`."
            raise InputError(message, "answer")
        return Drafted({"positive": words[1 - words.index(noes[0])], "negative": noes[0]})

    def answer_reader(self, codes: Codes, notation: Notation) -> YesNo:
        return YesNo(self.study, codes.yes, codes.no)

    @cached_property
    def _names(self) -> Sequence[str]:
        return self.study.kind.labels if YesNo(self.study).reverses else self.study.choices
