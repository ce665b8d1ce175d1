"""The names of a study's terms, as tables and other programs spell them."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import pairwise, product

from panelwise.files.factors import column_names
from panelwise.files.tables import name_key
from panelwise_design import Coding, InputError, Study
from panelwise_design.cells import CellMatcher, shown
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
from panelwise_design.parts import level_name

NO_WEIGHT = -1
"""In place of a position, for a factor's reference level."""
_CONSTANT = ("constant", "intercept", "(intercept)", "const", "constante")
_PREFIXES = ("", "b ", "beta ")


class TermReader:
    """Reads a term's name as its position, with factors and levels spelt as in any table."""

    def __init__(self, study: Study):
        self._coding = coding = Coding(study)
        self.terms = coding.terms
        self._positions = {fold(term): k for k, term in enumerate(self.terms)}
        self._factors = {
            name_key(name): CellMatcher(factor, "design")
            for factor in study.factors
            for name in column_names(study, factor)
        }
        self._references = {
            fold(f"{f.id}={f.level_names[0]}") for f in coding.factors if f.coding == "levels"
        }

    def __call__(self, cell: str) -> int:
        if fold(cell) in self._positions:
            return self._positions[fold(cell)]
        whole = self._spellings(cell)
        if self._references.intersection(whole):
            return NO_WEIGHT
        # A level may hold a colon itself, so each colon is tried as the one between two factors.
        for colon in list(re.finditer("[:×*]", cell))[:10]:
            halves = self._spellings(cell[: colon.start()]), self._spellings(cell[colon.end() :])
            for a, b in product(*halves):
                whole += [f"{a}:{b}", f"{b}:{a}"]
        for spelling in whole:
            if spelling in self._positions:
                return self._positions[spelling]
        if len(meanings := self._as_parameter(cell)) == 1:
            return min(meanings)
        raise InputError(f"{shown(cell)} is not a term. {choices_hint(cell[:300], self.terms)}")

    def _spellings(self, text: str) -> list[str]:
        """How the study would write this term of one factor, if it is one."""
        if fold(text) in _CONSTANT:
            return ["constant"]
        name, equals, level = (part.strip() for part in text.partition("="))
        if name_key(name) == "option":
            return [fold(f"option={level}")]
        square = re.search(r"\s*(\^\s*2|²)$", name)
        matcher = self._factors.get(name_key(name[: square.start()] if square else name))
        if matcher is None:
            return []
        factor = matcher.factor
        if not equals:
            return [fold(factor.id + ("^2" if square else ""))]
        try:
            return [fold(f"{factor.id}={level_name(factor.level_of(matcher.value(level)))}")]
        except InputError:
            return []

    def _as_parameter(self, cell: str) -> set[int]:
        """What a name in a program's code can mean, such as Apollo's `b_age_80` or `tau_1`."""
        words = _words(cell)
        if cut := re.fullmatch(r"tau(?: \D+)? ?(\d{1,3})", words):
            words = f"tau {cut[1]}"
        return set() if "=" in cell else self._parameters.get(words, set())

    @cached_property
    def _parameters(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = defaultdict(set)
        kind, sets = self._coding.kind, self._coding.sets
        named = [*enumerate(self.terms), *((NO_WEIGHT, term) for term in self._references)]
        for k, term in named:
            ending = kind.weight_sets[k % sets] if k != NO_WEIGHT else ""
            stem = term.removesuffix(ending)
            stems = {stem, stem.replace("=", ""), stem.replace(":", " x ")}
            if 0 <= k < len(kind.constants):
                stems.add(re.sub("^(constant|option)", "asc", stem))
            for prefix, own in product(_PREFIXES, stems):
                for name in (f"{own} {ending}", f"{ending} {own}"):
                    found[_words(prefix + name)].add(k)
        if kind.level.sum() < -1:
            for k, (lower, upper) in enumerate(pairwise(kind.choices)):
                found[f"tau {k + 1}"].add(k)
                found[_words(f"{lower} {upper}")].add(k)
        elif kind.yes_from:
            found["asc yes"].add(0)
        return found


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(name)))
