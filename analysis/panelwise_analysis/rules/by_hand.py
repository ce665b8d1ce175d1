"""Trees built by hand, as in ARBOR. A place in a tree is its answers: `yn` is yes, then no."""

from collections.abc import Callable

import numpy as np

from panelwise_analysis.models.notes import Note
from panelwise_analysis.rules.applying import route
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import candidates, opposite, unknown_as_typical
from panelwise_analysis.rules.documents import body_faults
from panelwise_analysis.rules.making import cues_of, undecided_notes
from panelwise_analysis.rules.performance import counted, entropy, measure
from panelwise_analysis.rules.rule import Condition, Exit, Question, Rule, splitting_profile
from panelwise_design import InputError, Problem
from panelwise_design.errors import not_among

Tree = Question | Exit


def stump(cases: LabelledCases) -> Exit:
    """The tree that asks nothing. Of two classes it says the positive one, missing no case."""
    return Exit(decision=cases.classes[-1])


def places(tree: Tree, place: str = "") -> dict[str, Tree]:
    """Every node by its place, in the order of `nodes`."""
    if isinstance(tree, Exit):
        return {place: tree}
    return {place: tree} | places(tree.yes, place + "y") | places(tree.no, place + "n")


def ask(tree: Tree, place: str, condition: Condition, cases: LabelledCases) -> Tree:
    """Put a question on a leaf, or change the one at a node and keep what is under it."""

    def change(node: Tree) -> Tree:
        yes, no = (node.yes, node.no) if isinstance(node, Question) else (node, node)
        return Question(conditions=(condition,), yes=yes, no=no)

    was_leaf = isinstance(_at(tree, place), Exit)
    changed = check_tree(_replaced(tree, place, change), cases)
    for side in "yn" if was_leaf else "":
        changed = prune(changed, place + side, cases)
    return changed


def prune(tree: Tree, place: str, cases: LabelledCases) -> Tree:
    """Make a node a leaf, labelled with the class that serves the goal best."""
    here = reaching(tree, place, cases)
    best = int((here.counts * cases.class_weights(None)).argmax())
    return label(tree, place, cases.classes[best])


def label(tree: Tree, place: str, decision: str) -> Tree:
    _at(tree, place)
    return _replaced(tree, place, lambda _: Exit(decision=decision))


def reaching(tree: Tree, place: str, cases: LabelledCases) -> LabelledCases:
    _at(tree, place)
    leaves = [at for at, node in places(tree).items() if isinstance(node, Exit)]
    under = np.array([at.startswith(place) for at in leaves])
    return cases.subset(under[route(tree, cases.cues, cases.values).exit])


def best_condition(cue_id: str, cases: LabelledCases) -> Condition:
    """The question on a cue with the highest gain. Yes points to the last class."""
    ids = [cue.id for cue in cases.cues]
    if cue_id not in ids:
        raise InputError(not_among(cue_id, "a cue", ids), "cue")
    f = ids.index(cue_id)
    known = ~np.isnan(cases.values[:, f])
    alone = LabelledCases(
        cases.cues[f : f + 1], cases.classes, cases.values[known][:, [f]], cases.outcome[known]
    )
    if len(np.unique(alone.values)) < 2:
        message = f"{cases.cues[f].cited} does not vary among these cases. Choose another cue."
        raise InputError(message, "cue")
    found = candidates(alone, 100)
    sides = [
        np.bincount(alone.outcome[met], minlength=len(cases.classes))
        for met in found.met(alone.values)
    ]
    left = np.array([side.sum() * entropy(side) for side in sides]).reshape(-1, 2).sum(axis=1)
    t = 2 * int(left.argmin())
    condition = found.conditions[t]
    if sides[t][-1] * sides[t + 1].sum() < sides[t + 1][-1] * sides[t].sum():
        condition = opposite(condition, cases.cues[f])
    return unknown_as_typical(condition, cases)


def cue_as_test(cue_id: str, cases: LabelledCases) -> Question:
    """One cue as a diagnostic test, whose yes is a positive result."""
    yes, no = Exit(decision=cases.classes[-1]), Exit(decision=cases.classes[0])
    return Question(conditions=(best_condition(cue_id, cases),), yes=yes, no=no)


def check_tree(tree: Tree, cases: LabelledCases) -> Tree:
    if faults := list(body_faults(tree, cases.cues, cases.classes))[:10]:
        raise InputError(problems=[Problem("tree", fault) for fault in faults])
    return tree


def rule_by_hand(
    tree: Tree, cases: LabelledCases, title: str = "", test: LabelledCases | None = None
) -> Rule:
    """`test` are cases that the builder never saw. Without them no figure is held out."""
    check_tree(tree, cases)
    flatters = [Note.of("not_held_out")] if test is None else []
    return Rule(
        method="hand",
        title=title,
        source="table",
        notes=(*flatters, *undecided_notes(cases, tree)),
        classes=cases.classes,
        cues=cues_of(cases, tree),
        body=counted(tree, cases, test),
        splitting_profile=splitting_profile(tree, cases.classes),
        training=measure(tree, cases),
        held_out=None if test is None else measure(tree, test),
        held_out_by=None if test is None else "random cases",
    )


def _at(tree: Tree, place: str) -> Tree:
    if (node := places(tree).get(place)) is None:
        raise InputError("the tree has no such node.", "place")
    return node


def _replaced(tree: Tree, place: str, change: Callable[[Tree], Tree]) -> Tree:
    if not place or isinstance(tree, Exit):
        return change(tree)
    if place[0] == "y":
        return tree.model_copy(update={"yes": _replaced(tree.yes, place[1:], change)})
    return tree.model_copy(update={"no": _replaced(tree.no, place[1:], change)})
