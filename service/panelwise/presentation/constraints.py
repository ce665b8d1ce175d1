"""A study's `forbid` rules as people read them, and as the editor's menus hold them."""

import ast
from collections.abc import Iterator

from pydantic import Field

from panelwise.core.schemas import View
from panelwise_design import Study
from panelwise_design.constraints import Constraint, literal
from panelwise_design.study import level_name

# The operator, its words, and the operator that says the same with the sides swapped.
_COMPARISONS: dict[type[ast.cmpop], tuple[str, str, str]] = {
    ast.Eq: ("==", "is", "=="),
    ast.NotEq: ("!=", "is not", "!="),
    ast.LtE: ("<=", "is at most", ">="),
    ast.GtE: (">=", "is at least", "<="),
    ast.Lt: ("<", "is below", ">"),
    ast.Gt: (">", "is above", "<"),
    ast.In: ("in", "is one of", ""),
    ast.NotIn: ("not in", "is none of", ""),
}
COMPARISON_WORDS = {sign: words for sign, words, _ in _COMPARISONS.values()}


class Condition(View):
    factor: str
    comparison: str
    levels: list[str]


class ConstraintView(View):
    text: str
    words: str
    conditions: list[Condition] | None = Field(
        description="What must all hold. Null if the rule has `or`, `not` or two factors compared."
    )


def describe_constraints(study: Study) -> list[ConstraintView]:
    views = []
    for text in study.forbid:
        tree = Constraint(text, study).tree
        parts = list(_conditions(tree, study))
        conditions = None if None in parts else [part for part in parts if part]
        views.append(ConstraintView(text=text, words=_words(tree, study), conditions=conditions))
    return views


def _links(node: ast.Compare) -> Iterator[tuple[ast.expr, ast.cmpop, ast.expr]]:
    return zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)


def _factor(node: ast.expr, study: Study) -> str | None:
    return node.id if isinstance(node, ast.Name) and node.id in study.factor_ids else None


def _levels(node: ast.expr) -> list[str]:
    items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
    return [level_name(literal(item)) for item in items]


def _conditions(node: ast.expr, study: Study) -> Iterator[Condition | None]:
    """What must all hold. None stands for a part that menus cannot express."""
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for part in node.values:
            yield from _conditions(part, study)
    elif isinstance(node, ast.Compare):
        for left, op, right in _links(node):
            sign, _, swapped = _COMPARISONS[type(op)]
            first, second = _factor(left, study), _factor(right, study)
            if first and not second:
                yield Condition(factor=first, comparison=sign, levels=_levels(right))
            elif second and not first:
                yield Condition(factor=second, comparison=swapped, levels=_levels(left))
            else:
                yield None
    else:
        yield None


def _words(node: ast.expr, study: Study, within: str = "") -> str:
    def side(part: ast.expr) -> str:
        if own := _factor(part, study):
            return study.factor_names[own]
        return ", ".join(_levels(part))

    if isinstance(node, ast.UnaryOp):
        return f"not ({_words(node.operand, study)})"
    if isinstance(node, ast.BoolOp):
        joint = " and " if isinstance(node.op, ast.And) else " or "
        parts = [_words(part, study, joint) for part in node.values]
    else:
        assert isinstance(node, ast.Compare)
        joint = " and "
        parts = [f"{side(a)} {_COMPARISONS[type(op)][1]} {side(b)}" for a, op, b in _links(node)]
    return (
        f"({joint.join(parts)})" if within not in ("", joint) and parts[1:] else joint.join(parts)
    )
