"""Numbers, terms and kinds of model as a reader of a report knows them."""

import math
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import N_, translator
from panelwise.presentation.reports.content import MISSING
from panelwise_analysis.models.model import JointTest, Model
from panelwise_analysis.models.notes import Note
from panelwise_design import Coding, Factor, Study

if TYPE_CHECKING:
    from panelwise.presentation.reports.fieldwork import Fieldwork
    from panelwise_analysis.fitting.suggestions import Change

KINDS = {
    "logit": N_("Logit"),
    "mixed": N_("Mixed logit"),
    "latent": N_("Latent-class logit"),
    "nested": N_("Nested logit"),
    "regret": N_("Random regret"),
    "taboo": N_("Taboo trade-off aversion"),
}
ESTIMATORS = {
    "ml": N_("maximum likelihood"),
    "firth": N_("Firth's penalised likelihood"),
    "bayes": N_("hierarchical Bayes"),
    "imported": N_("imported weights"),
}
CODINGS = {
    "levels": "a weight for each level",
    "steps": "equal steps",
    "linear": "linear",
    "quadratic": "quadratic",
    "log": "logarithmic",
}


def model_name(kind: str, estimator: str | None, language: str = "en") -> str:
    names = KINDS[kind], ESTIMATORS.get(estimator or "")
    return ", ".join(map(translator(language).gettext, filter(None, names)))


def model_of_day(model: Model, fieldwork: "Fieldwork", language: str = "en") -> str:
    _ = translator(language).gettext
    text = _("Model %(id)s of %(day)s")
    if model.imported and not model.real_decisions:
        text = _("Model %(id)s, imported on %(day)s")
    return text % {"id": fieldwork.model_id, "day": day(fieldwork.made, language)}


def cautions(model: Model, language: str = "en") -> list[str]:
    """What must stand beside any result of the model."""
    origins = [Note.of("simulated")] * model.simulated + [Note.of("imported")] * model.imported
    return [translator(language).note(note) for note in (*origins, *model.notes)]


def number(value: float | None, digits: int = 2, language: str = "en") -> str:
    if value is None:
        return MISSING
    if abs(value) >= 1e6:
        return f"{value:.1e}".replace("-", "−")
    return translator(language).number(value, digits)


def decimals(*figures: float | None) -> int:
    """A weight per gram needs more decimals than a weight per level."""
    size = max(abs(figure or 0) for figure in figures)
    return 3 if size == 0 or size >= 0.01 else min(12, 2 - math.floor(math.log10(size)))


def percent(share: float | None, digits: int = 0) -> str:
    return MISSING if share is None else translator().percent(share, digits)


def points(share: float | None) -> str:
    return MISSING if share is None else f"{100 * share:.1f} points"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    if low is None and high is None:
        return MISSING
    return f"{number(low, digits)} to {number(high, digits)}"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p, 3)


def p_statement(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 3)}"


def test_result(test: JointTest) -> str:
    name = f"χ²({test.df})"
    if test.df_denominator is not None:
        name = f"F({test.df}, {test.df_denominator:.1f})"
    return f"{name} = {number(test.statistic, 1)}, {p_statement(test.p)}"


def day(when: date, language: str = "en") -> str:
    from babel.dates import format_date

    return format_date(when, "d MMMM y", locale=language)


def counted(count: int | None, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def level_text(factor: Factor, level: float | str | None) -> str:
    return MISSING if level is None else translator().level(level, factor.unit)


def change_text(study: Study, change: "Change") -> str:
    names = [study.factor_names[id_] for id_ in change.factors]
    if change.coding is None:
        return f"Let {listed(names)} interact"
    return f"Give {names[0]} {'a curve' if change.coding == 'quadratic' else CODINGS['levels']}"


def term_labels(study: Study) -> dict[str, tuple[str, str]]:
    """For each term, whose it is and which of theirs: ("Birth weight", "800 g")."""
    coding = Coding(study).per_answer
    labels = list(map(display_of(study).constant, coding.terms[coding.constants]))
    for factor in coding.factors:
        labels += [(factor.name, part) for part in _parts(factor)]
    for a, b in coding.products:
        labels.append((f"{labels[a][0]} × {labels[b][0]}", f"{labels[a][1]} × {labels[b][1]}"))
    plain = dict(zip(coding.terms, labels, strict=True)) | {"taboo": ("Taboo trade-off", "")}
    return plain | {
        f"{term}@{answer}": (name, f"{part} ({answer})" if part else answer)
        for answer in filter(None, study.kind.aim_names)
        for term, (name, part) in plain.items()
    }


def term_names(study: Study) -> dict[str, str]:
    return {term: ": ".join(filter(None, label)) for term, label in term_labels(study).items()}


def _parts(factor: Factor) -> list[str]:
    per_unit = f"per unit ({factor.unit})" if factor.unit else "per unit"
    origin = factor.measured_from
    start, over = (
        (f" from {origin:.15g}", f", after dividing by {origin:.15g}") if origin else ("", "")
    )
    return {
        "levels": [level_text(factor, level) for level in factor.levels[1:]],
        "steps": ["per step"],
        "linear": [per_unit + start],
        "quadratic": [per_unit + start, "per unit squared" + start],
        "log": ["per unit of its logarithm" + over],
    }[factor.coding]
