"""Cases as JSON: read them into values, write them back, and describe them by a schema."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

import numpy as np

from panelwise.files.markdown import as_text
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import Factor, InputError, Problem, Study
from panelwise_design.arrays import Floats
from panelwise_design.cells import CellMatcher, shown
from panelwise_design.errors import choices_hint
from panelwise_design.parts import level_name

Case = dict[str, Any] | list[dict[str, Any]]
"""A value or null for each factor. In a pick-one study: one such object for each option, in a
list or under the options' names."""

_MOST_PROBLEMS = 20
_PLAIN = frozenset((str, int, float))


class CaseReader:
    def __init__(self, study: Study):
        self.study = study
        self._ids = study.factor_ids
        self._keys = frozenset(self._ids)
        self._options = study.option_names
        self._factors = [
            (
                f.id,
                dict(zip(f.levels, f.level_values.tolist(), strict=True)),
                CellMatcher(f, "case"),
            )
            for f in study.factors
        ]

    def one(self, case: object) -> Floats:
        """(1, F) or (1, J, F)"""
        problems: list[Problem] = []
        values = self._case(case, "case", problems)
        if problems:
            raise InputError(problems=problems[:_MOST_PROBLEMS])
        return np.array([values])

    def many(self, cases: Sequence[object]) -> Floats:
        """(N, F) or (N, J, F). A fault is named as `cases[3].birth_weight`."""
        problems: list[Problem] = []
        rows = []
        for n, case in enumerate(cases):
            rows.append(self._case(case, f"cases[{n}]", problems))
            if len(problems) >= _MOST_PROBLEMS:
                break
        if problems:
            raise InputError(problems=problems[:_MOST_PROBLEMS])
        return self.study.scenarios(np.array(rows, dtype=float))

    def _case(self, case: object, field: str, problems: list[Problem]) -> Sequence[object]:
        options = self._options
        if not options:
            return self._profile(case, field, problems)
        if isinstance(case, list) and len(case) == len(options):
            return [self._profile(one, f"{field}[{j}]", problems) for j, one in enumerate(case)]
        if isinstance(case, dict) and self._keys.isdisjoint(case.keys() - set(options)):
            problems += _wrong_keys(case, options, field, "an option", "Give its factors.")
            named = (name for name in options if name in case)
            return [self._profile(case[name], f"{field}.{name}", problems) for name in named]
        message = (
            f"this study compares {len(options)} options. Give a list with the factors of each."
        )
        problems.append(Problem(field, message))
        return []

    def _profile(self, profile: object, field: str, problems: list[Problem]) -> list[float]:
        if not isinstance(profile, dict):
            problems.append(Problem(field, "this must be an object with a value for each factor."))
            return []
        if profile.keys() != self._keys:
            remedy = "Give its value, or null if it is unknown."
            problems += _wrong_keys(profile, self._ids, field, "a factor", remedy)
        values = []
        for id_, levels, matcher in self._factors:
            cell: Any = profile.get(id_)
            # The type matters: to a dict, true is the level 1.
            value = levels.get(cell) if type(cell) in _PLAIN else None
            if value is None:
                try:
                    value = matcher.value(cell)
                except InputError as error:
                    problems.append(Problem(f"{field}.{id_}", error.problems[0].message))
                    continue
            values.append(value)
        return values


def _wrong_keys(
    given: Collection[str], known: tuple[str, ...], field: str, what: str, remedy: str
) -> Iterator[Problem]:
    extra = [str(key)[:300] for key in given if key not in known]
    for key in extra[:_MOST_PROBLEMS]:
        message = f"{shown(key)} is not {what}. {choices_hint(key, known)}"
        yield Problem(f"{field}.{shown(key)[1:-1]}", message)
    for key in known:
        if key not in given:
            yield Problem(f"{field}.{key}", f"this is missing. {remedy}")


def case_of(study: Study, values: Floats) -> Case:
    """One case's (F,) or (J, F) values as users write them."""
    profiles = profiles_of(study, values)
    return profiles if study.option_names else profiles[0]


def fragment_of(case: Case, model_id: str, group: str | None = None) -> str:
    """Of a link to the page: `factor=value&…&@model=id`, with `2.factor` for a second option."""
    if isinstance(case, list):
        case = {f"{j}.{k}": v for j, one in enumerate(case, 1) for k, v in one.items()}
    values = {name: "" if value is None else level_name(value) for name, value in case.items()}
    return urlencode(values | {"@model": model_id} | ({"@group": group} if group else {}), safe="@")


def case_schema(study: Study) -> dict[str, Any]:
    """The JSON Schema (2020-12) of one case, in its plainest spelling."""
    profile = _object({factor.id: _factor_schema(factor) for factor in study.factors})
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": study.title}
    if not study.option_names:
        return head | profile
    count, one = len(study.option_names), {"$ref": "#/$defs/option"}
    listed = {"type": "array", "items": one, "minItems": count, "maxItems": count}
    named = _object(dict.fromkeys(study.option_names, one))
    return head | {"oneOf": [listed, named], "$defs": {"option": profile}}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _factor_schema(factor: Factor) -> dict[str, Any]:
    unit = f"In {factor.unit}." if factor.unit else ""
    description = " ".join(filter(None, [as_text(factor.help), unit, "null means unknown."]))
    about = {"title": factor.name, "description": description}
    if not factor.numeric:
        return about | {"enum": [*factor.levels, None]}
    low, high = factor.accepts or (min(factor.levels), max(factor.levels))
    limits = {"minimum": low, "maximum": high, "examples": list(factor.levels)}
    return about | {"type": ["number", "null"]} | limits
