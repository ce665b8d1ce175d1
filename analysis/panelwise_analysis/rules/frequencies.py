"""Natural frequencies: a base rate, sensitivity and specificity as counts of people."""

from dataclasses import dataclass

from panelwise_design import InputError

_POPULATIONS = (1_000, 10_000, 100_000, 1_000_000)


@dataclass(frozen=True)
class Frequencies:
    population: int
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    ppv: float | None
    """From the rates themselves, not from the rounded counts."""
    npv: float | None

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def negatives(self) -> int:
        return self.population - self.positives

    @property
    def said_positive(self) -> int:
        return self.true_positives + self.false_positives

    @property
    def said_negative(self) -> int:
        return self.population - self.said_positive


def natural_frequencies(base_rate: float, sensitivity: float, specificity: float) -> Frequencies:
    """Of 1,000 people; of more where fewer than five would be in one class."""
    given = {"base_rate": base_rate, "sensitivity": sensitivity, "specificity": specificity}
    for name, share in given.items():
        if not 0 <= share <= 1:
            raise InputError(f"{share:g} is not a share from 0 to 1. Write 80% as 0.8.", name)
    rarer = min(base_rate, 1 - base_rate)
    population = next((n for n in _POPULATIONS if n * rarer >= 4.5 or not rarer), _POPULATIONS[-1])
    positives = _nearest(population * base_rate)
    found, cleared = (
        _nearest(positives * sensitivity),
        _nearest((population - positives) * specificity),
    )
    hit, alarm = base_rate * sensitivity, (1 - base_rate) * (1 - specificity)
    miss, clear = base_rate * (1 - sensitivity), (1 - base_rate) * specificity
    return Frequencies(
        population,
        found,
        positives - found,
        population - positives - cleared,
        cleared,
        hit / (hit + alarm) if hit + alarm else None,
        clear / (clear + miss) if clear + miss else None,
    )


def _nearest(number: float) -> int:
    return int(number + 0.5)
