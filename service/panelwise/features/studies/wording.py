"""Which parts of a study are wording, and which give its answers their meaning."""

from panelwise.core.tables.legend import same_scale
from panelwise_design import Problem, Study
from panelwise_design.cells import swaps_yes_and_no
from panelwise_design.protocol import same_knockouts
from panelwise_design.renaming import could_be_corrected, renamed_study, renames

_STRUCTURE = ("options", "opt_out", "interactions", "forbid", "nests", "nest_factor")
_FACTOR_STRUCTURE = ("levels", "coding", "direction", "sacred")
_AS_FITTED = ("coding", "origin", "direction", "frequencies")
_FROZEN = (
    "this cannot change once a round has opened or holds answers. End the round, and amend the "
    "study for the next."
)


def same_answers(old: Study, new: Study, question: str | None = None) -> bool:
    """Whether what was answered to a question, by default the main one, still means the same."""
    if question is not None:
        if question not in old.question_ids or question not in new.question_ids:
            return False
        old, new = old.asking(question), new.asking(question)
    was, now = old.kind, new.kind
    return (
        (was.name, was.options, was.ordered, _range(old))
        == (now.name, now.options, now.ordered, _range(new))
        and could_be_corrected(was.choices, now.choices)
        and not swaps_yes_and_no(old, new)
    )


def _range(study: Study) -> tuple[object, ...]:
    """Of a number, or of a scale whose answers are numbers, which are no wording."""
    if not (own := study.response):
        return None, None, ""
    numbers = own.answers if all(a.lstrip("-").isdigit() for a in own.answers) else ()
    return own.low, own.high, own.unit, *numbers


def structural_changes(old: Study, new: Study, corrections: bool = True) -> list[Problem]:
    """What differs in more than wording. Without `corrections`, a level or answer's name does."""
    if old == new:
        return []
    renamed = not corrections and _names(old) != _names(new)
    old, new = renamed_study(old, renames(old.factors, new)), renamed_study(new, {})
    fields = [key for key in _STRUCTURE if getattr(old, key) != getattr(new, key)]
    if not same_knockouts(old, new):
        fields.append("knockouts")
    if swaps_yes_and_no(old, new):
        fields.append("positive")
    elif old.options == new.options and not (
        same_answers(old, new) and old.kind.yes_from == new.kind.yes_from
    ):
        fields += [] if "opt_out" in fields else ["response"]
    if old.question_ids != new.question_ids:
        fields.append("also")
    else:
        further = enumerate(new.question_ids[1:])
        fields += [f"also[{q}].response" for q, id in further if not same_answers(old, new, id)]
    if old.factor_ids != new.factor_ids:
        fields.append("factors")
    else:
        for f, (was, now) in enumerate(zip(old.factors, new.factors, strict=True)):
            changed = [key for key in _FACTOR_STRUCTURE if getattr(was, key) != getattr(now, key)]
            if was.numeric == now.numeric and not same_scale(was, now):
                changed.append("unit")
            fields += [f"factors[{f}].{key}" for key in changed]
    if renamed and not fields:
        return [Problem("corrections", "the round has begun, so a new name would be a correction.")]
    return [Problem(field, _FROZEN) for field in fields]


def _names(study: Study) -> list[tuple[str, ...]]:
    """Of the levels and the answers."""
    levels = [factor.level_names for factor in study.factors]
    return levels + [study.asking(question).choices for question in study.question_ids]


def in_wording(own: Study, current: Study) -> Study | None:
    """A model's or a design's own study in another's wording, if both ask the same."""
    if own.factor_ids != current.factor_ids or own.question_id not in current.question_ids:
        return None
    current = current.asking(own.question_id)
    factors = tuple(
        now.model_copy(update={key: getattr(was, key) for key in _AS_FITTED})
        for was, now in zip(own.factors, current.factors, strict=True)
    )
    candidate = current.model_copy(update={"factors": factors, "interactions": own.interactions})
    changed = {problem.field.partition("[")[0] for problem in structural_changes(own, candidate)}
    if changed == {"also"}:
        # Further questions do not bear on the main one.
        return candidate.model_copy(update={"also": own.also})
    return None if changed else candidate


def reworded(own: Study, current: Study) -> Study:
    return in_wording(own, current) or own
