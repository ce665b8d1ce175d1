"""What experts say about themselves, through their own link or the open link.

An answer is stored as an attribute. An attribute that someone else has set is not asked, and
no answer replaces it.
"""

from collections.abc import Mapping, Sequence

from panelwise.core.errors import ConflictError
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.attributes import by_key
from panelwise.features.survey.schemas import AboutView
from panelwise.files.attributes import attribute_key, read_number
from panelwise.files.repeats import CENTRES
from panelwise.presentation.language import translator
from panelwise_design import InputError, Problem, Study
from panelwise_design.about import AboutQuestion
from panelwise_design.folding import fold
from panelwise_design.notation import Notation
from panelwise_design.parts import level_name
from panelwise_design.phrases import Phrase


def _subject(attribute: str) -> str:
    """A hospital or a site says where someone works, as a centre does."""
    key = attribute_key(attribute)
    return CENTRES[0] if key in CENTRES else key


def on_open_link(row: StudyRow) -> list[AboutQuestion]:
    """What is asked beside a name. The study's own questions follow on the personal link."""
    later = {_subject(asked.id) for asked in row.study.about_experts}
    return [AboutQuestion(id=x) for x in row.enrolment_attributes if _subject(x) not in later]


def view_of(asked: AboutQuestion, language: str, answer: str | None = None) -> AboutView:
    _ = translator(language).gettext
    usual = {"specialty": _("Specialty"), "centre": _("Centre")}
    question = asked.question or usual.get(asked.id, asked.id)
    return AboutView.model_validate(dict(asked) | {"question": question, "answer": answer})


def questions_for(study: Study, expert: Expert) -> list[AboutView]:
    """Those of the study that are this expert's to answer, with what they have said."""
    if not study.about_experts:
        return []
    settled, said = _settled(expert), dict.fromkeys(expert.self_described, "")
    said |= by_key(expert.attributes)
    return [
        view_of(asked, study.language, said.get(attribute_key(asked.id)))
        for asked in study.about_experts
        if _subject(asked.id) not in settled
    ]


def lacks_required(questions: Sequence[AboutView]) -> bool:
    return any(asked.required and not asked.answer for asked in questions)


def has_unseen(questions: Sequence[AboutView]) -> bool:
    return lacks_required(questions) or any(asked.answer is None for asked in questions)


def _settled(expert: Expert) -> dict[str, str]:
    """What others have said of this expert."""
    given = expert.attributes.items()
    return {_subject(k): v for k, v in given if v and attribute_key(k) not in expert.self_described}


def describe_self(
    study: Study, expert: Expert, answers: Mapping[str, str], also: Sequence[AboutQuestion] = ()
) -> None:
    """Store all of these answers, or none. An empty one says that they would rather not tell."""
    known = {attribute_key(asked.id): asked for asked in (*also, *study.about_experts)}
    settled = _settled(expert)
    said, read, problems = by_key(expert.attributes), {}, []
    for name, text in answers.items():
        field, asked = f"attributes.{name}", known.get(attribute_key(name))
        if asked is None:
            problems.append(Problem(field, "the study does not ask this."))
        elif text and text == said.get(attribute_key(name)):
            # It stands, even if the question has been changed since.
            continue
        elif _subject(name) not in settled:
            try:
                read[attribute_key(name)] = asked.id, _read(asked, text)
            except InputError as error:
                # In the study's language whoever calls, as the questions are.
                fault = translator(study.language).phrase(error.problems[0].message)
                problems.append(Problem(field, Phrase(fault)))
        elif fold(text) != fold(settled[_subject(name)]):
            raise ConflictError(Phrase("the organiser has set this. Ask them to change it."), field)
    if problems:
        raise InputError(problems=problems)
    others = {k: v for k, v in expert.attributes.items() if attribute_key(k) not in read}
    expert.attributes = others | {name: value for name, value in read.values() if value}
    expert.self_described = sorted({*expert.self_described, *read})


def _read(asked: AboutQuestion, text: str) -> str:
    if not text and asked.required:
        raise InputError(Phrase("Please answer this question."))
    if not text or asked.kind == "text":
        return text
    if asked.kind == "choice":
        if chosen := next((own for own in asked.answers if fold(own) == fold(text)), None):
            return chosen
        raise InputError(
            Phrase("Choose one of these: {answers}.", answers=", ".join(asked.answers))
        )
    # 1.500 could be either of two numbers, and is refused.
    number = read_number(asked, text, Notation(point=None))
    if number is None:
        raise InputError(Phrase("Give just a number, such as 12, 0.5 or 1500."))
    if asked.low is not None and number < asked.low:
        raise InputError(Phrase("Give {limit} or more.", limit=asked.low))
    if asked.high is not None and number > asked.high:
        raise InputError(Phrase("Give {limit} or less.", limit=asked.high))
    return level_name(number + 0.0)
