"""A study's `forbid` rules and knockouts as people read them, and as menus hold them."""

import ast
from collections.abc import Iterator

from pydantic import Field

from panelwise.core.schemas import View
from panelwise.presentation.language import Translator, translator
from panelwise_design import Study
from panelwise_design.constraints import Constraint, literal
from panelwise_design.parts import level_name

# The operator, and the operator that says the same with the sides swapped.
_COMPARISONS: dict[type[ast.cmpop], tuple[str, str]] = {
    ast.Eq: ("==", "=="),
    ast.NotEq: ("!=", "!="),
    ast.LtE: ("<=", ">="),
    ast.GtE: (">=", "<="),
    ast.Lt: ("<", ">"),
    ast.Gt: (">", "<"),
    ast.In: ("in", ""),
    ast.NotIn: ("not in", ""),
}


def comparison_words(t: Translator) -> dict[str, str]:
    return {
        "==": t.gettext("is"),
        "!=": t.gettext("is not"),
        "<=": t.gettext("is at most"),
        ">=": t.gettext("is at least"),
        "<": t.gettext("is below"),
        ">": t.gettext("is above"),
        "in": t.gettext("is one of"),
        "not in": t.gettext("is none of"),
    }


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
    return [describe(text, study) for text in study.forbid]


def describe_knockouts(study: Study, language: str = "en") -> list[ConstraintView]:
    return [describe(knockout.when, study, language) for knockout in study.knockouts]


def describe(text: str, study: Study, language: str = "en") -> ConstraintView:
    tree = Constraint(text, study).tree
    parts = list(_conditions(tree, study))
    conditions = None if None in parts else [part for part in parts if part]
    words = _words(tree, study, translator(language))
    return ConstraintView(text=text, words=words, conditions=conditions)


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
            sign, swapped = _COMPARISONS[type(op)]
            first, second = _factor(left, study), _factor(right, study)
            if first and not second:
                yield Condition(factor=first, comparison=sign, levels=_levels(right))
            elif second and not first:
                yield Condition(factor=second, comparison=swapped, levels=_levels(left))
            else:
                yield None
    else:
        yield None


def _words(node: ast.expr, study: Study, t: Translator, within: str = "") -> str:
    factors = dict(zip(study.factor_ids, study.factors, strict=True))

    def side(part: ast.expr, other: ast.expr) -> str:
        if own := _factor(part, study):
            return factors[own].name
        factor = factors[_factor(other, study) or ""]
        levels = (float(name) if factor.numeric else name for name in _levels(part))
        return ", ".join(t.level(level, factor.unit) for level in levels)

    if isinstance(node, ast.UnaryOp):
        return t.gettext("not") + f" ({_words(node.operand, study, t)})"
    either = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or)
    joint = " " + (t.gettext("or") if either else t.gettext("and")) + " "
    if isinstance(node, ast.BoolOp):
        parts = [_words(part, study, t, joint) for part in node.values]
    else:
        assert isinstance(node, ast.Compare)
        words = comparison_words(t)
        parts = [
            f"{side(a, b)} {words[_COMPARISONS[type(op)][0]]} {side(b, a)}"
            for a, op, b in _links(node)
        ]
    return (
        f"({joint.join(parts)})" if within not in ("", joint) and parts[1:] else joint.join(parts)
    )
