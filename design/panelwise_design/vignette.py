"""A scenario as prose: a text with `{factor_id}` where a level goes. `{{` and `}}` are braces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from panelwise_design.errors import choices_hint, first_few
from panelwise_design.protocol import asked_factors
from panelwise_design.study import Factor, Study

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}\n]*)\}|[{}]")


@dataclass(frozen=True)
class Passage:
    """Some text, and the place for a level that follows it."""

    text: str
    factor: str | None = None
    unit: str = ""
    """To put after the level. Empty where the text gives it, as in `a {age}-year-old`."""


def passages(study: Study) -> list[Passage]:
    """Of a checked study. Empty if it has no vignette."""
    factors, template = dict(zip(study.factor_ids, study.factors, strict=True)), study.vignette
    found, start = [], 0
    for match in _BRACES.finditer(template):
        text, start = template[start : match.start()], match.end()
        if match[1] is None:
            found.append(Passage(text + match[0][0]))
        else:
            factor = factors[match[1].strip()]
            found.append(Passage(text, factor.id, _unit(factor, template[start:])))
    return [*found, Passage(template[start:])] if template[start:] else found


def _unit(factor: Factor, following: str) -> str:
    singular = re.sub(r"(?<=\w\w)s$", "", factor.unit)
    given = re.match(rf"-\w|\s*{re.escape(singular)}s?(?!\w)", following, re.IGNORECASE)
    return "" if given else factor.unit


def vignette_faults(study: Study) -> Iterator[str]:
    """A factor that varies unseen would get a weight that nobody gave it."""
    if not study.vignette:
        return
    named = set()
    for match in _BRACES.finditer(study.vignette):
        if match[0] in "{}" and match[1] is None:
            near = study.vignette[max(match.start() - 15, 0) : match.end() + 15]
            yield (
                f"the {match[0]} in “{' '.join(near.split())}” stands alone. Put braces around "
                f"a factor, or write {match[0] * 2} for the sign itself."
            )
        elif match[1] is not None:
            named.add(name := match[1].strip())
            if name not in study.factor_ids:
                yield f"{match[0]} is not a factor. {choices_hint(name, study.factor_ids)}"
    varying = (factor for factor in asked_factors(study) if len(factor.levels) > 1)
    if unseen := [f"{{{factor.id}}}" for factor in varying if factor.id not in named]:
        yield f"experts would not see every factor. Add {first_few(unseen, 20)}."
