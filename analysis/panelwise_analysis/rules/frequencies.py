"""Natural frequencies: a base rate, sensitivity and specificity as counts of people."""

from pydantic import computed_field

from panelwise_analysis.models.parts import ModelPart
from panelwise_design import InputError

_POPULATIONS = (1_000, 10_000, 100_000, 1_000_000)


class Frequencies(ModelPart):
    population: int
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    ppv: float | None
    """From the rates themselves, not from the rounded counts."""
    npv: float | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def said_positive(self) -> int:
        return self.true_positives + self.false_positives

    @computed_field  # type: ignore[prop-decorator]
    @property
    def said_negative(self) -> int:
        return self.population - self.said_positive


def natural_frequencies(base_rate: float, sensitivity: float, specificity: float) -> Frequencies:
    """Of 1,000 people; of more where whole people of 1,000 would give other predictive values."""
    given = {"base_rate": base_rate, "sensitivity": sensitivity, "specificity": specificity}
    for name, share in given.items():
        if not 0 <= share <= 1:
            raise InputError(f"{share:g} is not a share from 0 to 1. Write 80% as 0.8.", name)
    shares = (
        *(base_rate * share for share in (sensitivity, 1 - sensitivity)),
        *((1 - base_rate) * share for share in (1 - specificity, specificity)),
    )
    for population in _POPULATIONS:
        counts = [round(population * share) for share in shares]
        counts[counts.index(max(counts))] += population - sum(counts)
        if _as_read(*counts) == _as_read(*shares):
            break
    (tp, fn, fp, tn), (ppv, npv) = counts, _predictive_values(*shares)
    return Frequencies(
        population=population,
        true_positives=tp,
        false_negatives=fn,
        false_positives=fp,
        true_negatives=tn,
        ppv=ppv,
        npv=npv,
    )


def _predictive_values(tp: float, fn: float, fp: float, tn: float) -> list[float | None]:
    return [
        right / (right + wrong) if right + wrong else None for right, wrong in ((tp, fp), (tn, fn))
    ]


def _as_read(*cells: float) -> list[float | None]:
    """What a reader takes from four cells: which of them occur, and the whole percentages."""
    return [*map(bool, cells), *(p and round(100 * p) for p in _predictive_values(*cells))]
