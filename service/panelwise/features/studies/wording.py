"""Which parts of a study are wording, and which give its answers their meaning."""

from panelwise_design import Problem, Study
from panelwise_design.cells import swaps_yes_and_no
from panelwise_design.folding import fold
from panelwise_design.protocol import same_knockouts

_STRUCTURE = ("options", "opt_out", "interactions", "forbid", "nests", "nest_factor")
_FACTOR_STRUCTURE = ("levels", "coding", "direction", "sacred")
_AS_FITTED = ("coding", "direction", "frequencies")
_FROZEN = "this cannot change once a survey has opened or holds answers. Make a copy of the study."


def structural_changes(old: Study, new: Study) -> list[Problem]:
    """What differs in more than wording."""
    fields = [key for key in _STRUCTURE if getattr(old, key) != getattr(new, key)]
    if not same_knockouts(old, new):
        fields.append("knockouts")
    if swaps_yes_and_no(old, new):
        fields.append("positive")
    if old.factor_ids != new.factor_ids:
        fields.append("factors")
    else:
        for f, (was, now) in enumerate(zip(old.factors, new.factors, strict=True)):
            changed = [key for key in _FACTOR_STRUCTURE if getattr(was, key) != getattr(now, key)]
            if was.unit and fold(was.unit) != fold(now.unit):
                changed.append("unit")
            fields += [f"factors[{f}].{key}" for key in changed]
    return [Problem(field, _FROZEN) for field in fields]


def reworded(own: Study, current: Study) -> Study:
    """A model's own study in the present wording, if both ask about the same factors."""
    if own.factor_ids != current.factor_ids:
        return own
    factors = tuple(
        now.model_copy(update={key: getattr(was, key) for key in _AS_FITTED})
        for was, now in zip(own.factors, current.factors, strict=True)
    )
    candidate = current.model_copy(update={"factors": factors, "interactions": own.interactions})
    return own if structural_changes(own, candidate) else candidate
