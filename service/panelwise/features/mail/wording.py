"""A study's letters: their templates, and filling them in."""

import re

from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.mail.smtp import one_line
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.mail import MailSettings, Purpose
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import survey_length
from panelwise.features.experts.service import survey_link
from panelwise.features.mail.invitations import Awaited
from panelwise.features.mail.schemas import MailChanges, MailView, Preview, Written
from panelwise.features.studies.versions import present_round
from panelwise.presentation.language import translator
from panelwise_design import InputError, Problem
from panelwise_design.cells import shown

IN_A_TEXT = ("name", "title", "link", "scenarios", "answered")
IN_A_SUBJECT = ("title",)
"""Not a name, which an expert may have typed."""

_BLANK = re.compile(r"\{\{?\s*([^{}\n]*?)\s*\}\}?")
_SCHEDULE = {"reply_to": "", "reminders": 0, "remind_after_days": 7}


def usual_texts(session: Session, row: StudyRow) -> dict[str, str]:
    """In the study's language, and for the present round."""
    _, round = translator(row.study.language).gettext, present_round(session, row)
    greeting = _("Dear {name},")
    link = _("This link is for you alone. You can stop at any time, and continue through it later:")
    invitation = _(
        "We invite you to give your judgement in the study “{title}”. "
        "Number of scenarios: {scenarios}."
    )
    if round and round.feedback:
        invitation = _(
            "The panel was divided on scenarios that you answered in the study “{title}”. We "
            "invite you to judge them again, beside the panel's answers. "
            "Number of scenarios: {scenarios}."
        )
    reminder = _(
        "The study “{title}” is still open, and we would value your judgement. "
        "Scenarios that you have answered so far: {answered} of {scenarios}."
    )
    thanks = _("Thank you for your time.")
    return {
        "invitation_subject": _("Invitation: {title}"),
        "invitation_text": "\n\n".join([greeting, invitation, f"{link}\n{{link}}", thanks]),
        "reminder_subject": _("Reminder: {title}"),
        "reminder_text": "\n\n".join([greeting, reminder, f"{link}\n{{link}}", thanks]),
    }


def mail_of(session: Session, row: StudyRow, changes: MailChanges | None = None) -> MailView:
    """The study's mail settings as they are, or as they would be after the changes."""
    usual = usual_texts(session, row)
    stored = session.get(MailSettings, row.id)
    own = {key: getattr(stored, key) for key in MailView.model_fields} if stored else _SCHEDULE
    if changes:
        own = own | changes.model_dump(exclude_none=True)
        _check({key: text for key in usual if (text := getattr(changes, key))})
    return MailView.model_validate(own | {key: usual[key] for key in usual if not own.get(key)})


def change_mail(session: Session, row: StudyRow, changes: MailChanges) -> MailView:
    """A usual text is not stored, so that it follows the study's language and its rounds."""
    view, usual = mail_of(session, row, changes), usual_texts(session, row)
    own = {key: None if value == usual.get(key) else value for key, value in view}
    session.merge(MailSettings(study_id=row.id, **own))
    audit(session, "changed the mail settings", row.id)
    return view


def _check(templates: dict[str, str]) -> None:
    problems = []
    for key, template in templates.items():
        known = IN_A_TEXT if key.endswith("text") else IN_A_SUBJECT
        used = _BLANK.findall(template)
        offered = ", ".join(f"{{{name}}}" for name in known)
        for name in dict.fromkeys(name for name in used if name.lower() not in known):
            message = f"{shown(f'{{{name}}}')} cannot be filled in here. You can use {offered}."
            problems.append(Problem(key, message))
        if "link" in known and "link" not in map(str.lower, used):
            problems.append(Problem(key, "put {link} where the expert's own link should go."))
    if problems:
        raise InputError(problems=problems[:10])


def write(row: StudyRow, mail: MailView, purpose: Purpose, to: Awaited, base_url: str) -> Written:
    """Every letter ends with the way to decline, whatever its template says."""
    _ = translator(row.study.language).gettext
    expert, token = to.expert, to.expert.token or ""
    pair = " ".join([expert.name, _("and"), expert.partner])
    known = {
        "name": pair if expert.partner else expert.name,
        "title": row.study.title,
        "link": survey_link(base_url, token),
        "scenarios": to.scenarios or "…",
        "answered": to.answered,
    }

    def filled(part: str) -> str:
        template = getattr(mail, f"{purpose}_{part}")
        return _BLANK.sub(lambda at: one_line(str(known.get(at[1].lower(), at[0]))), template)

    decline = _("If you would rather not take part, say so here and we will not write again:")
    return Written(
        subject=one_line(filled("subject")),
        text=f"{filled('text')}\n\n{decline}\n{base_url}/decline#{token}",
    )


def preview(session: Session, row: StudyRow, changes: MailChanges, base_url: str) -> Preview:
    """For nobody in particular, with links that lead nowhere."""
    mail = mail_of(session, row, changes)
    _ = translator(row.study.language).gettext
    expert = Expert(name=_("(the expert's name)"), partner="", token="…")
    anyone = Awaited(expert, 0, survey_length(session, row), [])
    return Preview(
        invitation=write(row, mail, "invitation", anyone, base_url),
        reminder=write(row, mail, "reminder", anyone, base_url),
    )
