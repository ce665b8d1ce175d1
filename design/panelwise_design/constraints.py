"""The `forbid` language: comparisons, `in`, `and`, `or` and `not`, by a whitelist over `ast`."""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import numpy as np

from panelwise_design import limits
from panelwise_design.arrays import Bools, Floats
from panelwise_design.errors import InputError, Problem, not_among
from panelwise_design.parts import level_name
from panelwise_design.study import Study

_Test = Callable[[Floats], Bools]
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_MOST_TRIED = 200_000
_GRAMMAR = (
    "Compare factors with ==, !=, <, <=, >, >= or in, join with and, or, not, and put text "
    "levels in quotes: age <= 24 and lung in ['Weak', 'Fair']."
)


class Constraint:
    """A `forbid` rule, or a knockout's `when`. Text levels compare by their order in the study."""

    def __init__(self, text: str, study: Study):
        if len(text) > limits.EXPRESSION_LENGTH:
            raise InputError(f"a rule has at most {limits.EXPRESSION_LENGTH} characters. Split it.")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(" ".join(text.strip().splitlines()), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(f"'{text}' cannot be read. {_GRAMMAR}") from None
        self.text = text
        self._study = study
        self._used: set[int] = set()
        self.bounds: dict[int, set[float]] = {}
        """The numbers that each numeric factor must be above or below."""
        self._test = self._condition(self.tree, depth=0)
        self.factors = tuple(sorted(self._used))

    def holds(self, values: Floats) -> Bools:
        """(...,) whether each (..., F) profile meets the rule. Its `factors` must be known."""
        return self._test(values)

    def holds_already(self, values: Floats, known: Collection[int]) -> Bools:
        """(N,) whether the `known` factors of (N, F) profiles are plainly enough to meet the rule.

        Once all its factors are known, this is `holds`.
        """

        def surely(node: ast.expr, wanted: bool) -> Bools:
            match node:
                case ast.UnaryOp(operand=operand):
                    return surely(operand, not wanted)
                case ast.BoolOp(op=op, values=parts):
                    needs_all = isinstance(op, ast.And) == wanted
                    found = [surely(part, wanted) for part in parts]
                case ast.Compare(left=left, ops=ops, comparators=rights):
                    needs_all = wanted
                    found = [
                        self._comparison(a, op, b)(values) == wanted
                        if all(f is None or f in known for f in map(self._factor, (a, b)))
                        else np.zeros(len(values), dtype=bool)
                        for a, op, b in zip([left, *rights], ops, rights, strict=False)
                    ]
            return reduce(operator.and_ if needs_all else operator.or_, found)

        return surely(self.tree, True)

    def forbids_nothing(self) -> bool:
        """Whether it is sure that no combination of the study's levels meets the rule."""
        return self._never_holds(self.tree)

    def _never_holds(self, node: ast.expr) -> bool:
        named = sorted({f for part in ast.walk(node) if (f := self._factor(part)) is not None})
        levels = [self._study.factors[f].level_values for f in named]
        if (size := math.prod(map(len, levels))) <= _MOST_TRIED:
            values = np.zeros((size, len(self._study.factors)), order="F")
            for f, column in zip(named, np.meshgrid(*levels, copy=False), strict=True):
                values[:, f] = column.ravel()
            return not self._condition(node, depth=0)(values).any()
        if not isinstance(node, ast.BoolOp):
            return False
        join = any if isinstance(node.op, ast.And) else all
        return join(map(self._never_holds, node.values))

    def _condition(self, node: ast.expr, depth: int) -> _Test:
        if depth > limits.EXPRESSION_DEPTH:
            raise InputError(f"a rule nests at most {limits.EXPRESSION_DEPTH} deep. Split it.")
        match node:
            case ast.BoolOp(op=op, values=parts):
                join = operator.and_ if isinstance(op, ast.And) else operator.or_
                return _joined(join, [self._condition(part, depth + 1) for part in parts])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                inner = self._condition(operand, depth + 1)
                return lambda values: ~inner(values)
            case ast.Compare(left=left, ops=ops, comparators=rights):
                links = zip([left, *rights], ops, rights, strict=False)
                return _joined(operator.and_, [self._comparison(*link) for link in links])
        raise InputError(f"a part of this rule is not a comparison. {_GRAMMAR}")

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> _Test:
        a, b = self._factor(left), self._factor(right)
        if isinstance(op, ast.In | ast.NotIn) and a is not None:
            if not isinstance(right, ast.List | ast.Tuple | ast.Set):
                raise InputError("'in' needs a list of levels, such as ['Weak', 'Fair'].")
            members = [self._value(a, item, exact=True) for item in right.elts]
            invert = isinstance(op, ast.NotIn)
            return lambda values: np.isin(values[..., a], members, invert=invert)
        if a is None and b is None:
            name = next((side.id for side in (left, right) if isinstance(side, ast.Name)), None)
            if name is None:
                raise InputError(f"each comparison must name a factor. {_GRAMMAR}")
            raise InputError(not_among(name, "a factor", self._study.factor_ids))
        if type(op) not in _COMPARISONS:
            raise InputError(f"this comparison is not supported. {_GRAMMAR}")
        compare, exact = _COMPARISONS[type(op)], isinstance(op, ast.Eq | ast.NotEq)
        if a is not None and b is not None:
            self._check_comparable(a, b)
            return lambda values: compare(values[..., a], values[..., b])
        if a is not None:
            after = self._value(a, right, exact)
            return lambda values: compare(values[..., a], after)
        assert b is not None
        before = self._value(b, left, exact)
        return lambda values: compare(before, values[..., b])

    def _factor(self, node: ast.AST) -> int | None:
        if not (isinstance(node, ast.Name) and node.id in self._study.factor_ids):
            return None
        f = self._study.factor_ids.index(node.id)
        self._used.add(f)
        return f

    def _check_comparable(self, a: int, b: int) -> None:
        one, other = self._study.factors[a], self._study.factors[b]
        if not (one.numeric and other.numeric) and one.levels != other.levels:
            raise InputError(
                f"{one.cited} and {other.cited} have different levels and cannot be compared. "
                "Compare each with a level."
            )

    def _value(self, f: int, node: ast.expr, exact: bool) -> float:
        factor, given = self._study.factors[f], literal(node)
        if factor.numeric and not exact:
            if isinstance(given, str) or not abs(given) < 1e300:
                raise InputError(f"{factor.cited} is numeric. Compare it with a number.")
            self.bounds.setdefault(f, set()).add(float(given))
            return float(given)
        name = level_name(given)
        if name not in factor.level_names:
            raise InputError(not_among(name, f"a level of {factor.cited}", factor.level_names))
        return float(factor.level_values[factor.level_names.index(name)])


def check_rules_forbid(study: Study) -> None:
    """Refuse a rule that excludes no scenario, since its author believes that it does."""
    message = (
        "no scenario meets this rule, so it forbids nothing. Correct or remove it. "
        "To forbid several levels of one factor, list them in one condition."
    )
    idle = [c for c, text in enumerate(study.forbid) if Constraint(text, study).forbids_nothing()]
    if idle:
        raise InputError(problems=[Problem(f"forbid[{c}]", message) for c in idle])


def literal(node: ast.expr) -> str | float:
    """The number or level that a node spells. A one-word level needs no quotes."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Constant(value=None | True | False as word):
            return str(word)
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    raise InputError(f"a factor is compared with a number, a level or a factor. {_GRAMMAR}")


def _joined(join: Callable[[Bools, Bools], Bools], tests: list[_Test]) -> _Test:
    return lambda values: reduce(join, (test(values) for test in tests))
