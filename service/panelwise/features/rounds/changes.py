"""What an amendment changed, in sentences for the admin and for the report."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product

from panelwise.core.tables.legend import Legend
from panelwise.features.rounds.schemas import Correction
from panelwise.features.studies.wording import same_answers
from panelwise.presentation.constraints import describe_constraints, describe_knockouts
from panelwise.presentation.reports.words import level_text, listed
from panelwise_design import Factor, Study
from panelwise_design.renaming import Renames, renamed_study

_MOST_OFFERED = 9
_TOLD_APART = {"factors", "forbid", "knockouts", "also", "question", "id"}
_ANSWERS = {"response", "options", "opt_out", "positive", "negative"}
_NAMES = {
    "label": "name",
    "help": "definition",
    "accepts": "accepted range",
    "sacred": "sacredness",
    "feed": "link to the patient record",
    "consent": "consent text",
    "patients": "patients whom it is for",
    "about_experts": "questions about the experts",
    "nest_factor": "factor that makes the nests",
}


def describe_changes(old: Legend, new: Legend) -> list[str]:
    """Factors and levels are matched by their ids, as stored answers are."""
    before, after = _factors(old), _factors(new)
    changes = list(_questions(old.study, new.study))
    changes += [
        f"The factor {_whole(f)} was removed." for id, (f, _) in before.items() if id not in after
    ]
    changes += [
        f"The factor {_whole(f)} was added." for id, (f, _) in after.items() if id not in before
    ]
    if [id for id in before if id in after] != [id for id in after if id in before]:
        changes.append("The factors were put in another order.")
    names: dict[str, dict[str, str]] = {}
    for id in (id for id in after if id in before):
        (was, was_levels), (now, levels) = before[id], after[id]
        names[was.id] = {n: levels[i] for i, n in was_levels.items() if levels.get(i, n) != n}
        changes += (f"{now.name}: {text}." for text in _levels(was, was_levels, now, levels))
        if keys := _differing(was, now, {"levels", "formerly"}):
            changes.append(f"{now.name}: the {keys} changed.")
    changes += _rules(old.study, new.study, names)
    if keys := _differing(old.study, new.study, _TOLD_APART | _ANSWERS):
        changes.append(f"The study's {keys} changed.")
    return changes


def corrections(old: Legend, new: Legend) -> Iterator[Correction]:
    """The levels that were renamed, and each new name beside each one that has gone."""
    before = _factors(old)
    for id, (factor, levels) in _factors(new).items():
        if id not in before or factor.numeric:
            continue
        was = before[id][1]
        made = {name: levels[i] for i, name in was.items() if levels.get(i, name) != name}
        gone, added = ([a[i] for i in a if i not in b] for a, b in ((was, levels), (levels, was)))
        alike = sorted(product(gone, added), key=lambda pair: -SequenceMatcher(None, *pair).ratio())
        pairs = [*made.items(), *alike[:_MOST_OFFERED]]
        for former, name in pairs:
            own = {"former": former, "name": name, "made": former in made}
            yield Correction.model_validate(own | {"factor": factor.id, "label": factor.name})


def _factors(legend: Legend) -> dict[int, tuple[Factor, dict[int, str]]]:
    """By id: each factor, and the names of its levels."""
    parts = zip(legend.factor_ids, legend.study.factors, legend.level_ids, strict=True)
    return {id: (f, dict(zip(levels, f.level_names, strict=True))) for id, f, levels in parts}


def _whole(factor: Factor) -> str:
    return f"{factor.name} ({', '.join(level_text(factor, level) for level in factor.levels)})"


def _levels(was: Factor, old: dict[int, str], now: Factor, new: dict[int, str]) -> Iterator[str]:
    for factor, own, other, verb in ((was, old, new, "removed"), (now, new, old, "added")):
        for id, level in zip(own, factor.levels, strict=True):
            if id not in other:
                yield f"the level “{level_text(factor, level)}” was {verb}"
    kept = [id for id in old if id in new]
    yield from (f"“{old[id]}” was reworded as “{new[id]}”" for id in kept if old[id] != new[id])
    if kept != [id for id in new if id in old]:
        yield "the levels were put in another order"


def _differing(was: Factor | Study, now: Factor | Study, but: set[str]) -> str:
    keys = [key for key, value in was if key not in but and value != getattr(now, key)]
    return listed([_NAMES.get(key, key.replace("_", " ")) for key in keys])


def _questions(old: Study, new: Study) -> Iterator[str]:
    for id in dict.fromkeys(old.question_ids + new.question_ids):
        if id not in new.question_ids:
            yield f"The question “{old.asking(id).question}” was removed."
        elif id not in old.question_ids:
            yield f"The question “{new.asking(id).question}” was added."
        else:
            was, now = old.asking(id), new.asking(id)
            if was.question != now.question:
                yield f"The question “{was.question}” was reworded as “{now.question}”"
            if not same_answers(was, now):
                yield f"“{now.question}” got other answers, so earlier ones to it do not count."
            elif any(getattr(was, key) != getattr(now, key) for key in _ANSWERS):
                yield f"The answers to “{now.question}” were reworded."


def _rules(old: Study, new: Study, names: Renames) -> Iterator[str]:
    def spelt(study: Study, names: Renames) -> Sequence[dict[object, str]]:
        own = renamed_study(study, names)
        forbid = zip(own.forbid, describe_constraints(study), strict=True)
        settled = zip(own.knockouts, describe_knockouts(study), strict=True)
        return (
            {text: f"The rule against “{view.words}”" for text, view in forbid},
            {
                (k.when, study.choice_named(k.answer)): f"The knockout “{view.words}”: {k.answer}"
                for k, view in settled
            },
        )

    for was, now in zip(spelt(old, names), spelt(new, {}), strict=True):
        yield from (f"{words} was removed." for rule, words in was.items() if rule not in now)
        yield from (f"{words} was added." for rule, words in now.items() if rule not in was)
