"""How a scenario is laid out, in the survey and wherever it is shown again."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import attrgetter

from panelwise.presentation.language import translator
from panelwise_design import Factor, Study
from panelwise_design.reasons import Reason
from panelwise_design.study import Level
from panelwise_design.vignette import passages


def sections(factors: Iterable[Factor]) -> list[tuple[str, list[Factor]]]:
    """Neighbours that share a heading, which may be empty."""
    return [(heading, list(own)) for heading, own in groupby(factors, attrgetter("section"))]


def prose(
    study: Study,
    profile: Mapping[str, Level | None],
    of_text: Callable[[str], str] = str,
    of_level: Callable[[str], str] = str,
) -> str:
    """The study's vignette about one profile. The two functions may mark up its parts."""
    words, told = translator(study.language), ""
    for passage in passages(study):
        told += of_text(passage.text)
        if passage.factor and (level := profile[passage.factor]) is not None:
            told += of_level(words.level(level, passage.unit))
    return told


def reason_words(language: str = "en") -> dict[Reason, str]:
    """Why an expert cannot judge a scenario, in the order in which they are offered."""
    _ = translator(language).gettext
    return {
        "impossible": _("This combination does not occur"),
        "information": _("I would need other information"),
        "expertise": _("It is outside my expertise"),
        "other": _("Another reason"),
    }


def longest_word(texts: Iterable[str]) -> int:
    """The most letters that must stay on one line."""
    return max(len(word) for text in texts for word in re.split("[ -]", text))
