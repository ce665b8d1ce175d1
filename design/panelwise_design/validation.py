"""Check a study, and report every fault with its place and its remedy."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from panelwise_design import limits
from panelwise_design.about import AboutQuestion
from panelwise_design.coding import count_terms
from panelwise_design.constraints import Constraint
from panelwise_design.doors import aside
from panelwise_design.errors import Faults, InputError, Problem, choices_hint, not_among
from panelwise_design.folding import fold, repeats
from panelwise_design.parts import StudyPart
from panelwise_design.protocol import Protocol, asked_factors
from panelwise_design.record import FedLevel, Feed, Patients, feed_faults, patient_faults
from panelwise_design.response import Question, Response
from panelwise_design.shape_errors import in_words, place
from panelwise_design.study import MAIN_QUESTION, Factor, Knockout, Study
from panelwise_design.vignette import vignette_faults

RESERVED_IDS = ("constant", "expert", "scenario", "block", "option", "answer", "chosen")
_ANY = "Give each level its own weight (`levels`), or use equal steps (`steps`)."
_LINE = "use a straight line (`linear`)."
_PARTS: dict[object, type[StudyPart]] = {
    "about_experts": AboutQuestion,
    "also": Question,
    "factors": Factor,
    "feed": Feed,
    "knockouts": Knockout,
    "levels": FedLevel,
    "patients": Patients,
    "response": Response,
}


def parse_study(document: object) -> Study:
    """The study that a parsed YAML or JSON document describes."""
    if not isinstance(document, Mapping):
        raise InputError("a study is a set of keys: id, title, question and factors.")
    try:
        study = Study.model_validate(_without_blanks(document))
    except ValidationError as error:
        raise InputError(problems=_shape_problems(error.errors())) from None
    if problems := list(_meaning_problems(study)) or list(_model_problems(study)):
        raise InputError(problems=problems)
    return study


def _without_blanks(part: Mapping[str, Any]) -> dict[str, Any]:
    """A key that was typed and left empty counts as absent."""
    kept = {key: value for key, value in part.items() if value is not None}
    if isinstance(kept.get("response"), Mapping):
        kept["response"] = _without_blanks(kept["response"])
    for key in ("about_experts", "also", "factors", "knockouts"):
        if isinstance(parts := kept.get(key), list):
            kept[key] = [_without_blanks(p) if isinstance(p, Mapping) else p for p in parts]
    return kept


def _shape_problems(errors: list[ErrorDetails]) -> list[Problem]:
    problems: dict[str, Problem] = {}
    for error in errors:
        location = list(error["loc"])
        # Past these keys pydantic names the branch of a union, which means nothing to users.
        for key in ("options", "levels"):
            if key in location and "feed" not in location:
                location = location[: location.index(key) + 1]
        field = place(location)
        # A list whose items failed is also reported as too short.
        if not any(known.startswith(field + "[") for known in problems):
            problems.setdefault(field, Problem(field, _shape_message(error, location)))
    return list(problems.values())


def _shape_message(error: ErrorDetails, location: list[str | int]) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "extra_forbidden":
            parts = (_PARTS[key] for key in location[-2::-1] if key in _PARTS)
            keys = next(parts, Study).model_fields
            return f"this key is not known. {choices_hint(str(location[-1]), keys)}"
        case _ if location == ["options"]:
            return "give the number of options, or a list of their names."
        case _ if location[0] == "interactions":
            return "an interaction is a pair of factor ids, such as [age, weight]."
        case _ if location == ["language"]:
            return "give a language's code, such as en or nl."
        case _ if "formerly" in location:
            return "give pairs of a level's former and present name, such as [[Ful, Full]]."
        case _ if "accepts" in location:
            return "give two numbers: [low, high]."
        case _ if "ends" in location:
            return "give words for both ends, the lowest first, such as [Never, Always]."
        case "literal_error":
            return f"'{error['input']}' is not known. Use {context['expected']}."
        case "too_long":
            return f"at most {context['max_length']} are supported. Merge or drop some."
        case "tuple_type" | "model_type" if location[0] == "knockouts":
            return "a knockout is a set of keys: when, answer and reason."
        case "model_type" if location[-1] == "response":
            return "this is a set of keys, such as {kind: scale, answers: [1, 2, 3, 4, 5]}."
        case "tuple_type" | "model_type" if location[0] == "also" and len(location) < 3:
            return "give a list of questions, each with an id, a question and a response."
        case "tuple_type" | "model_type" if location[0] == "about_experts" and len(location) < 3:
            return "give a list of questions, each with an id, a question and a kind."
        case "tuple_type" if "bands" in location:
            return "give a list of the numbers at which a band begins, such as [5, 15]."
        case "tuple_type" if "frequencies" in location:
            return "give a list with a number for each level, such as [70, 25, 5]."
        case "tuple_type":
            return "this must be a list, such as [Low, High]."
        case "model_type" if "feed" in location or "patients" in location:
            return "this is a set of keys, such as 'source: age' or 'min_age: 18 years'."
        case "model_type":
            return "a factor is a set of keys, with at least id and levels."
        case "int_parsing" if location[-1] == "levels":
            return f"a level must have 1 to {limits.NAME_LENGTH} printable characters."
    return in_words(error)


def _meaning_problems(study: Study) -> Iterator[Problem]:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", study.id):
        yield Problem("id", "use up to 64 letters, digits, hyphens and underscores.")
    for f in repeats(study.factor_ids):
        yield Problem(f"factors[{f}].id", f"'{study.factors[f].id}' is used twice. Rename one.")
    for f, factor in enumerate(study.factors):
        yield from _under(f"factors[{f}].", _factor_problems(factor))
    yield from _about_problems(study)
    options = len(study.options) if isinstance(study.options, tuple) else study.options
    if options is not None and not 2 <= options <= limits.OPTIONS:
        # The other checks list the options, which a huge number would not survive.
        yield Problem("options", f"give 2 to {limits.OPTIONS}, or none for a yes/no study.")
        return
    if problems := list(_question_problems(study)):
        yield from problems
        return
    yield from _kind_problems(study)
    yield from _interaction_problems(study)
    yield from _record_problems(study)
    for c, text in enumerate(study.forbid):
        try:
            Constraint(text, study)
        except InputError as error:
            yield Problem(f"forbid[{c}]", str(error))
    if "knockouts" not in study.kind.refused_keys:
        yield from _knockout_problems(study)


def _about_problems(study: Study) -> Iterator[Problem]:
    """An answer can become a column of the answers table, beside the table's own."""
    taken = {*RESERVED_IDS, *map(fold, study.factor_ids), *(fold(own.id) for own in study.also)}
    for a, asked in enumerate(study.about_experts):
        if fold(asked.id) in taken:
            yield Problem(f"about_experts[{a}].id", f"'{asked.id}' is in use. Choose another name.")
        taken.add(fold(asked.id))
        yield from _under(f"about_experts[{a}].", asked.faults())


def _knockout_problems(study: Study) -> Iterator[Problem]:
    for k, knockout in enumerate(study.knockouts):
        try:
            Constraint(knockout.when, study)
        except InputError as error:
            yield Problem(f"knockouts[{k}].when", str(error))
        if study.question_id == MAIN_QUESTION and study.choice_named(knockout.answer) is None:
            hint = study.decided.kind.naming_hint(knockout.answer)
            yield Problem(f"knockouts[{k}].answer", f"'{knockout.answer}' is not an answer. {hint}")


def _model_problems(study: Study) -> Iterator[Problem]:
    """What shows only once each part is sound."""
    if study.knockouts and (problems := list(Protocol(study).problems())):
        yield from problems
        return
    yield from (Problem("vignette", fault) for fault in vignette_faults(study))
    factors = asked_factors(study)
    fixed = {factor.id: factor.cited for factor in factors if len(factor.levels) == 1}
    if len(fixed) == len(factors):
        yield Problem("knockouts", "these leave one scenario to ask about. Add a factor.")
    for f, factor in enumerate(factors):
        if factor.coding == "quadratic" and len(factor.levels) < 3:
            yield Problem(
                f"factors[{f}].coding",
                "a curve (`quadratic`) needs three levels, and the knockouts leave two. "
                "Use a straight line (`linear`).",
            )
    for i, pair in enumerate(study.interactions):
        for name in sorted(fixed.keys() & pair):
            yield Problem(
                f"interactions[{i}]",
                f"the knockouts leave one level of {fixed[name]}, so it never varies. "
                "Remove this pair.",
            )
    if (terms := count_terms(study)) > limits.TERMS:
        yield Problem(
            "factors",
            f"the model has {terms} weights and {limits.TERMS} are supported. "
            "Count levels in equal steps (`coding: steps`), or drop levels or interactions.",
        )


def _id_problems(name: str, worded_in: str) -> Faults:
    if not name.isidentifier():
        yield "id", f"use letters, digits and underscores, and put the wording in the {worded_in}."
    if name.lower() in RESERVED_IDS:
        yield "id", f"'{name}' has its own meaning in tables. Choose another id."


def _question_problems(study: Study) -> Iterator[Problem]:
    questions: dict[str, Study | Question] = {"": study}
    taken = [fold(name) for name in study.factor_ids]
    for q, further in enumerate(study.also):
        questions[at := f"also[{q}]."] = further
        yield from _under(at, _id_problems(further.id, "question"))
        if fold(further.id) in taken:
            yield Problem(at + "id", f"'{further.id}' is used twice. Rename one.")
        taken.append(fold(further.id))
    for at, asked in questions.items():
        if fold(asked.positive) == fold(asked.negative):
            yield Problem(at + "negative", "yes and no have the same name. Rename one.")
        if asked.response:
            yield from _under(f"{at}response.", asked.response.faults())


def _factor_problems(factor: Factor) -> Faults:
    yield from _id_problems(factor.id, "label")
    for i in repeats(factor.level_names):
        yield "levels", f"'{factor.level_names[i]}' is listed twice. Remove or rename one."
    for former, name in factor.formerly:
        if factor.numeric:
            yield "formerly", "a number has no other name. Remove this."
        elif name not in factor.level_names:
            yield "formerly", not_among(name, "a level", factor.level_names)
        elif former in factor.level_names:
            yield "formerly", f"'{former}' is still a level. Remove this pair."
    values = factor.level_values
    if factor.continuous and not factor.numeric:
        yield "coding", f"this{aside(factor.coding)} needs levels that are all numbers. {_ANY}"
    elif factor.coding == "log" and values.min() <= 0:
        yield "coding", f"doublings (`log`) need levels above zero. Change the levels, or {_LINE}"
    elif factor.coding == "log" and factor.measured_from < 0:
        yield "origin", "log divides by this, so it cannot be negative. Leave it out."
    elif factor.coding == "quadratic" and len(values) < 3:
        yield "coding", f"a curve (`quadratic`) needs three levels or more. Add one, or {_LINE}"
    if factor.accepts and not factor.numeric:
        yield "accepts", "only a numeric factor has a range. Remove it."
    elif factor.accepts and (factor.accepts[0] > values.min() or factor.accepts[1] < values.max()):
        yield "accepts", f"the range must hold the levels, {values.min():g} to {values.max():g}."
    if factor.frequencies is not None and len(factor.frequencies) != len(values):
        given = len(factor.frequencies)
        yield "frequencies", f"there are {len(values)} levels, and {given} here. Give one for each."
    if factor.sacred and factor.direction == "unknown":
        yield "sacred", "a sacred factor needs a direction, which says what a loss is."


def _kind_problems(study: Study) -> Iterator[Problem]:
    for j in repeats(study.choices):
        yield Problem("options", f"'{study.choices[j]}' is listed twice. Rename one.")
    for key, message in study.kind.refused_keys.items():
        if getattr(study, key):
            yield Problem(key, message)
    if "nests" not in study.kind.refused_keys:
        yield from _nest_problems(study)


def _nest_problems(study: Study) -> Iterator[Problem]:
    if study.nest_factor is None:
        known = study.choices if study.nests else ()
    elif study.nest_factor in study.factor_ids:
        known = study.factors[study.factor_ids.index(study.nest_factor)].level_names
    else:
        yield Problem("nest_factor", not_among(study.nest_factor, "a factor", study.factor_ids))
        return
    members = [member for nest in study.nests.values() for member in nest]
    for member in members:
        if member not in known:
            yield Problem("nests", not_among(member, "known", known))
    for m in repeats(members):
        yield Problem("nests", f"'{members[m]}' is in two nests. Keep it in one.")


def _interaction_problems(study: Study) -> Iterator[Problem]:
    seen: set[frozenset[str]] = set()
    for i, pair in enumerate(study.interactions):
        field = f"interactions[{i}]"
        if unknown := [name for name in pair if name not in study.factor_ids]:
            yield Problem(field, not_among(unknown[0], "a factor", study.factor_ids))
            return
        if pair[0] == pair[1]:
            yield Problem(field, "name two different factors.")
        elif frozenset(pair) in seen:
            yield Problem(field, "this pair is listed twice. Remove one.")
        seen.add(frozenset(pair))


def _record_problems(study: Study) -> Iterator[Problem]:
    if study.patients:
        yield from _under("patients.", patient_faults(study.patients))
    for f, factor in enumerate(study.factors):
        if factor.feed:
            yield from _under(f"factors[{f}].feed.", feed_faults(factor.feed, factor))


def _under(part: str, faults: Faults) -> Iterator[Problem]:
    return (Problem(part + key, message) for key, message in faults)
