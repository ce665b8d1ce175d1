"""The RAND/UCLA verdict on a scale from 1 to 9: as a record, as columns, and in words.

It is given only for a case that is fully known. Shares that are averaged over different patients
would pass for disagreement among the experts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.presentation.assessments.shapes import AppropriatenessRecord
from panelwise.presentation.language import Translator
from panelwise_analysis.models.families.reading import Appropriateness
from panelwise_analysis.models.families.scale import BANDS
from panelwise_design.arrays import Bools

METHOD = (
    "The RAND/UCLA verdict is the band of the median (1 to 3 inappropriate, 4 to 6 uncertain, 7 to "
    "9 appropriate). It is uncertain also where a third of the experts or more lie in each of the "
    "two outer bands."
)
_SURE = 0.95


def record(found: Appropriateness, n: int) -> AppropriatenessRecord:
    lowest, highest = found.extremes.probability[n].tolist()
    confidence = found.confidence
    return {
        "verdict": BANDS[found.verdict.item(n)],
        "median": found.median.item(n) + 1,
        "disagreement": bool(found.disagreement[n]),
        "lowest_third": lowest,
        "highest_third": highest,
        "confidence": None if confidence is None else confidence.item(n),
    }


def columns(found: Appropriateness, known: Bools) -> dict[str, NDArray[Any]]:
    given = known & (found.verdict >= 0)
    confidence = np.nan if found.confidence is None else found.confidence
    return {
        "verdict": np.where(given, np.array(BANDS, dtype=object)[found.verdict], ""),
        "median": np.where(given, found.median + 1, np.nan),
        "disagreement": np.where(given, found.disagreement, np.nan),
        "confidence": np.where(given, confidence, np.nan),
    }


def in_short(found: AppropriatenessRecord, t: Translator) -> str:
    names = t.gettext("Inappropriate"), t.gettext("Uncertain"), t.gettext("Appropriate")
    if found["disagreement"]:
        return t.gettext("Uncertain, with disagreement")
    return names[BANDS.index(found["verdict"])]


def sentences(
    found: AppropriatenessRecord | None, t: Translator, percent: Callable[[float], str]
) -> list[str]:
    _ = t.gettext
    if found is None:
        return [_("There is no RAND/UCLA verdict until every factor is known.")]
    told = [
        _(
            "The RAND/UCLA verdict is “%(verdict)s”: the median is %(median)s, with %(lowest)s of "
            "experts at 1 to 3 and %(highest)s at 7 to 9."
        )
        % {
            "verdict": in_short(found, t),
            "median": found["median"],
            "lowest": percent(found["lowest_third"]),
            "highest": percent(found["highest_third"]),
        }
    ]
    if (confidence := found["confidence"]) is not None and confidence < _SURE:
        doubt = _("That verdict is %(chance)s likely to hold for all such experts.")
        told.append(doubt % {"chance": percent(confidence)})
    return told
