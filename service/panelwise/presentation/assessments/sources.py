"""Whose view an assessment gives."""

from typing import NamedTuple

from panelwise.presentation.assessments.shapes import Source
from panelwise.presentation.language import Translator


class About(NamedTuple):
    heading: str
    summary: str
    """In short. As the statement, it is to be filled in with `share`, `answer` and `group`."""
    statement: str
    closing: str
    """What it is not."""


def about_a_share(source: Source, t: Translator, group: str | None = None) -> About:
    advice = t.gettext("This is what experts would advise; it is not guidance and not a prognosis.")
    if group:
        return About(
            t.gettext("What the group “%(group)s” would advise") % {"group": group},
            t.gettext("%(share)s of experts like those of “%(group)s” would choose “%(answer)s”."),
            t.gettext(
                "The probability that a randomly chosen expert like those of “%(group)s” would "
                "choose “%(answer)s” in this case is %(share)s."
            ),
            advice,
        )
    if source == "updated":
        return About(
            t.gettext("What experts would advise, updated with real decisions"),
            t.gettext("%(share)s for “%(answer)s”, by a model updated with real decisions."),
            t.gettext(
                "By a model that was updated with real decisions, the probability of "
                "“%(answer)s” in this case is %(share)s."
            ),
            t.gettext(
                "This mixes what experts would advise with what was really decided; it is not "
                "guidance and not a prognosis."
            ),
        )
    if source == "imported":
        return About(
            t.gettext("What the experts behind an imported model would advise"),
            t.gettext("%(share)s of experts would choose “%(answer)s”, by an imported model."),
            t.gettext(
                "The probability that a randomly chosen expert like those behind this imported "
                "model would choose “%(answer)s” in this case is %(share)s."
            ),
            advice,
        )
    return About(
        t.gettext("What the panel would advise"),
        t.gettext("%(share)s of experts like this panel would choose “%(answer)s”."),
        t.gettext(
            "The probability that a randomly chosen expert like those on this panel would "
            "choose “%(answer)s” in this case is %(share)s."
        ),
        advice,
    )


def about_a_median(source: Source, t: Translator, group: str | None = None) -> About:
    """The median takes the place of the `share`."""
    _, usual = t.gettext, about_a_share(source, t, group)
    if group:
        return usual._replace(
            summary=_("Experts like those of “%(group)s” would give a median of %(share)s."),
            statement=_(
                "In this case, experts like those of “%(group)s” would give a median of %(share)s."
            ),
        )
    if source == "updated":
        return usual._replace(
            summary=_("A median of %(share)s, by a model updated with real decisions."),
            statement=_(
                "By a model that was updated with real decisions, the median in this case is "
                "%(share)s."
            ),
        )
    if source == "imported":
        return usual._replace(
            summary=_("Experts would give a median of %(share)s, by an imported model."),
            statement=_(
                "In this case, experts like those behind this imported model would give a median "
                "of %(share)s."
            ),
        )
    return usual._replace(
        summary=_("Experts like this panel would give a median of %(share)s."),
        statement=_(
            "In this case, experts like those on this panel would give a median of %(share)s."
        ),
    )
