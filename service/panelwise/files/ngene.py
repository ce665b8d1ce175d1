"""The priors that an Ngene file states below its table, as weights in the study's own terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from panelwise.files.tables import Table, name_key
from panelwise_design import Coding, InputError, Study, Weights
from panelwise_design.arrays import Floats
from panelwise_design.cells import shown

_MODEL = re.compile(r";\s*model\s*(?:\([^()]*\))?\s*:([^;$]*)")
_UTILITY = re.compile(r"\s*u\s*\(([^()]+)\)\s*=(.*)", re.S)
_PART = re.compile(r"(\w+)(?:\.(\w+))?(?:\[([^\[\]]*)\])?(?:\([-\d,]*\))?")
_AVERAGED = re.compile(r";\s*eff\s*=[^;]*\b(?:mean|median)\b")


@dataclass(frozen=True)
class StatedPrior:
    weights: Weights
    exact: bool
    """False where the file's model has an effect for which the study has no term."""


def stated_prior(
    study: Study, table: Table, alternatives: Sequence[str], values: Floats
) -> StatedPrior | None:
    """The weights that give the design's scenarios the utilities that Ngene's model gives them.

    Going by utilities carries over any coding and any reference level. `alternatives` are the
    table's names for the study's options, and `values` its rows.
    """
    syntax = re.sub(r"\?.*", "", table.grid.trailer.casefold())
    if not (found := _MODEL.search(syntax)):
        return None
    model = _Model(table)
    utilities = dict(map(model.utility, filter(str.strip, _split(found[1], "/"))))
    if missing := [name for name in alternatives if name not in utilities]:
        raise _unreadable(f"U({missing[0]})")
    others = [terms for name, terms in utilities.items() if name not in alternatives]
    places = {name: p for p, name in enumerate(model.priors)}
    theirs = np.zeros((len(table), len(study.choices), len(places)))
    ordered = [*(utilities[name] for name in alternatives), *others]
    for j, terms in enumerate(ordered[: len(study.choices)]):
        for name, column in terms:
            theirs[:, j, places[name]] += column
    # As in `theirs`, the choices that have a profile come first.
    ours = np.roll(Coding(study).rows(values), -study.kind.profiled.start, axis=1)
    ours, theirs = (np.concatenate(x[:, 1:] - x[:, :1]) for x in (ours, theirs))
    scale = np.maximum(np.abs(ours).max(axis=0), 1e-12)
    carried = np.linalg.lstsq(ours / scale, theirs)[0] / scale[:, None]
    mean, sd = np.array(list(model.priors.values())).reshape(-1, 2).T
    # Ngene takes an uncertain prior at its mean, unless it is told to average over it.
    se = np.sqrt(carried**2 @ sd**2).round(12) if _AVERAGED.search(syntax) else None
    exact = np.allclose(ours @ carried @ mean, theirs @ mean, atol=1e-6)
    return StatedPrior(Weights((carried @ mean).round(12) + 0.0, se), exact)


@dataclass
class _Model:
    """Ngene states a prior, a coding or a list of levels where its name first occurs."""

    table: Table
    priors: dict[str, tuple[float, float]] = field(default_factory=dict)
    codings: dict[str, str | None] = field(default_factory=dict)
    levels: dict[str, str] = field(default_factory=dict)

    def utility(self, text: str) -> tuple[str, list[tuple[str, Floats]]]:
        """An alternative's name, and what each parameter is multiplied by in its utility."""
        if not (found := _UTILITY.fullmatch(text)):
            raise _unreadable(text)
        name, terms = found[1].strip(), _split("".join(found[2].split()), "+")
        return name_key(name), [pair for term in terms if term for pair in self._term(name, term)]

    def _term(self, alternative: str, text: str) -> Iterator[tuple[str, Floats]]:
        parts = [found for part in _split(text, "*") if (found := _PART.fullmatch(part))]
        if len(parts) != len(_split(text, "*")):
            raise _unreadable(text)
        (name, coding, stated), *attributes = (part.groups() for part in parts)
        coding = self.codings.setdefault(name, coding)
        try:
            product = np.ones(len(self.table))
            for attribute, own_coding, listed in attributes[bool(coding) :]:
                cells = self._cells(alternative, attribute, None if own_coding else listed)
                product = product * (cells == float(listed) if own_coding else cells)
            columns = [product]
            if coding:
                attribute, _, listed = attributes[0]
                cells = self._cells(alternative, attribute, listed)
                *levels, base = _numbers(self.levels[attribute])
                at_base = {"d": 0, "dummy": 0, "e": -1, "effects": -1}[coding] * (cells == base)
                columns = [product * ((cells == level) + at_base) for level in levels]
            priors = stated.split("|") if stated else ["0"] * len(columns)
            for k, (prior, column) in enumerate(zip(priors, columns, strict=True)):
                self.priors.setdefault(f"{name} {k}", _mean_and_sd(prior))
                yield f"{name} {k}", column
        except (ValueError, LookupError, TypeError, ZeroDivisionError):
            raise _unreadable(text) from None

    def _cells(self, alternative: str, attribute: str, listed: str | None) -> Floats:
        if listed:
            self.levels.setdefault(attribute, listed)
        if (column := self.table.find(f"{alternative}.{attribute}")) is None:
            raise LookupError(attribute)
        cells = self.table.numbers(column)
        if np.isnan(cells).any():
            raise ValueError(attribute)
        return cells


def _numbers(listed: str) -> list[float]:
    """`1,2,0`, or `1:5:2` for 1, 3, 5."""
    if ":" not in listed:
        return [float(number) for number in listed.split(",")]
    low, high, step = map(float, listed.split(":"))
    return [round(low + n * step, 12) for n in range(min(round((high - low) / step), 1000) + 1)]


def _mean_and_sd(prior: str) -> tuple[float, float]:
    """`0.4`; `(n,0.4,0.1)` or `(u,0,1)` if uncertain; without the brackets if experts differ."""
    uncertain = prior.startswith("(")
    kind, *given = _split(prior[1:-1] if uncertain else prior, ",")
    if kind == "ec":
        return 0.0, 0.0
    if not given and np.isfinite(number := float(kind)):
        return number, 0.0
    (first, first_sd), (second, second_sd) = map(_mean_and_sd, given)
    if kind == "n":
        return first, second if uncertain else first_sd
    if kind == "u":
        spread = abs(second - first) / 12**0.5 if uncertain else np.hypot(first_sd, second_sd) / 2
        return (first + second) / 2, float(spread)
    raise ValueError(prior)


def _split(text: str, mark: str) -> list[str]:
    """At each mark that is outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == mark and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _unreadable(text: str) -> InputError:
    return InputError(
        f"the priors below the table cannot be read at {shown(text.strip())}. Delete the lines "
        "below the table. The design is then judged under the default prior or one that you "
        "give, as with `prior`.",
        "model",
    )
