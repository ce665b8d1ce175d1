"""A level under a corrected name is the same level. `Factor.formerly` says which those are."""

import ast
from collections.abc import Mapping, Sequence

from panelwise_design.cells import YES_NO_WORDS
from panelwise_design.constraints import Constraint, literal
from panelwise_design.folding import fold
from panelwise_design.parts import level_name
from panelwise_design.study import Factor, Study

Renames = Mapping[str, Mapping[str, str]]
"""By a factor's id, the new name of each level that has one."""


def could_be_corrected(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether two lists are equally long, and no name has moved to another's place."""
    was, now = ([YES_NO_WORDS.get(fold(n), fold(n)) for n in names] for names in (old, new))
    moved = (a != b and (a in now or b in was) for a, b in zip(was, now, strict=False))
    return len(was) == len(now) and not any(moved)


def renames(old: Sequence[Factor], new: Study) -> Renames:
    """What `new` says that levels of `old` are called now."""
    formerly = {factor.id: factor.formerly for factor in new.factors}
    found = {}
    for factor in old:
        own = () if factor.numeric else factor.level_names
        pairs = formerly.get(factor.id, ())
        # Of two levels that were merged, only one goes on.
        former = {now: was for was, now in pairs if was in own and now not in own}
        if former:
            found[factor.id] = {was: now for now, was in former.items()}
    return found


def with_former_names(old: Study, new: Study, *, by_place: bool) -> Study:
    """`new`, remembering what `old` called its levels, and what `old` remembered.

    A name that differs only in case or typography is the same level's. With `by_place`, so is
    any new name in the place of an old one.
    """
    before = {factor.id: factor for factor in old.factors if not factor.numeric}
    factors = []
    for factor in new.factors:
        if (was := before.get(factor.id)) and not factor.numeric:
            names, spelt = factor.level_names, {fold(name): name for name in factor.level_names}
            now = {name: spelt[fold(name)] for name in was.level_names if fold(name) in spelt}
            if by_place and could_be_corrected(was.level_names, names):
                now = dict(zip(was.level_names, names, strict=True))
            now |= dict(factor.formerly)
            now = {former: now.get(name, name) for former, name in was.formerly} | now
            pairs = tuple((a, b) for a, b in now.items() if a not in names and b in names)
            factor = factor.model_copy(update={"formerly": pairs})
        factors.append(factor)
    return new.model_copy(update={"factors": tuple(factors)})


def renamed_rule(text: str, study: Study, names: Renames) -> str:
    """A rule of `study` with these names, in one spelling for all that say the same thing."""
    tree = Constraint(text, study).tree
    factors = dict(zip(study.factor_ids, study.factors, strict=True))

    def factor_of(node: ast.expr) -> Factor | None:
        return factors.get(node.id) if isinstance(node, ast.Name) else None

    def spelt(node: ast.expr, factor: Factor) -> ast.expr:
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return ast.List([spelt(item, factor) for item in node.elts], ast.Load())
        if factor_of(node) or factor.numeric:
            return node
        name = level_name(literal(node))
        return ast.Constant(names.get(factor.id, {}).get(name, name))

    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            for s, side in enumerate(sides):
                beside = filter(None, map(factor_of, sides[max(s - 1, 0) : s + 2]))
                sides[s] = spelt(side, factor) if (factor := next(beside, None)) else side
            node.left, *node.comparators = sides
    return ast.unparse(tree)


def renamed_study(study: Study, names: Renames) -> Study:
    """For comparing: its levels, rules and nests under these names, and the rules spelt alike."""

    def levels(id: str | None, own: Sequence[object]) -> tuple[object, ...]:
        return tuple(names.get(id or "", {}).get(str(level), level) for level in own)

    factors = (f.model_copy(update={"levels": levels(f.id, f.levels)}) for f in study.factors)
    changes = {
        "factors": tuple(factors),
        "forbid": tuple(renamed_rule(text, study, names) for text in study.forbid),
        "knockouts": tuple(
            k.model_copy(update={"when": renamed_rule(k.when, study, names)})
            for k in study.knockouts
        ),
        "nests": {nest: levels(study.nest_factor, own) for nest, own in study.nests.items()},
    }
    return study.model_copy(update=changes)
