"""Simulated panels for the accuracy benchmark: who the experts are, and what is true of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from panelwise_analysis.simulation import SimulatedPanel, simulate_panel
from panelwise_design import Coding, Study
from panelwise_design.coding import level_table
from tests.support import load_study, load_weights, make_study, study_document

EVERYONE = 4_000
"""Enough experts to stand for all of their kind."""
NEC = load_study("nec")
NEC_WEIGHTS = load_weights("nec-weights", NEC).estimate


@dataclass(frozen=True)
class Setting:
    name: str
    study: Study
    weights: Callable[[int], np.ndarray]
    """From a panel's seed."""
    experts: int = 15
    scale: float = 1.0
    constant: float = 0.13
    centres: int = 0
    in_turn: bool = False
    """Whether each expert finishes before the next starts. Otherwise all answer at once."""

    def panel(self, seed):
        return self._experts(seed, self.experts, self.centres, seed)

    def population(self, seed):
        return self._experts(seed, EVERYONE, self.centres and EVERYONE // 8, seed + 10**6)

    def groups(self):
        return tuple(f"Centre {e % self.centres + 1}" for e in range(self.experts))

    def _experts(self, seed, count, centres, stream):
        around = (self.study, self.weights(seed))
        usual = {"scale": self.scale, "constant": self.constant, "seed": stream}
        if not centres:
            return simulate_panel(*around, count, **usual)
        own = simulate_panel(*around, centres, leniency_sd=0.6, weight_sd=0.25, **usual).weights
        each = -(-count // centres)
        members = [
            simulate_panel(self.study, weights, each, seed=1000 * stream + c).weights
            for c, weights in enumerate(own)
        ]
        weights = np.stack(members, axis=1).reshape(-1, own.shape[1])[:count]
        return SimulatedPanel(Coding(self.study), weights)


def from_level_effects(study, effects):
    """The weights whose factors have these log-odds at their levels, or the nearest to them."""
    coding = Coding(study)
    weights = np.zeros(len(coding.terms))
    for factor, own, wanted in zip(study.factors, coding.factor_columns, effects, strict=True):
        table = level_table(factor)
        weights[own] = np.linalg.lstsq(table - table.mean(axis=0), wanted - wanted.mean())[0]
    return weights


def nec_effects():
    columns = Coding(NEC).factor_columns
    return [level_table(f) @ NEC_WEIGHTS[own] for f, own in zip(NEC.factors, columns, strict=True)]


def random_weights(study, total):
    """Sizes that have nothing to do with coding, uneven steps, and one factor in five idle.

    They are exponential and uniform, which the estimator's prior is not.
    """

    def draw(seed):
        rng, effects = np.random.default_rng([seed, 2]), []
        sizes = rng.exponential(size=len(study.factors)) * (rng.random(len(study.factors)) > 0.2)
        for factor, size in zip(study.factors, total * sizes / np.linalg.norm(sizes), strict=True):
            own = rng.uniform(size=len(factor.levels))
            if factor.direction != "unknown" or factor.numeric:
                sign = {"raises": 1, "lowers": -1}.get(factor.direction, rng.choice([-1, 1]))
                own = sign * np.sort(own)
            effects.append(size * own / own.std())
        return from_level_effects(study, effects)

    return draw


def shuffled_nec(seed):
    """NEC's sizes, dealt to its factors at random."""
    effects = nec_effects()
    sizes = np.random.default_rng([seed, 2]).permutation([own.std() for own in effects])
    return from_level_effects(NEC, [e * s / e.std() for e, s in zip(effects, sizes, strict=True)])


def other_hospital(seed):
    """NEC's weights, each factor's multiplied by exp(0.25 z)."""
    return simulate_panel(NEC, NEC_WEIGHTS, 1, seed=seed + 2 * 10**6).weights[0]


def invented(*factors):
    """Each factor as (levels, coding, direction); a number of levels stands for text levels."""
    return make_study(
        *(
            {
                "id": f"factor_{f + 1}",
                "levels": list("ABCDEFG"[:levels]) if isinstance(levels, int) else levels,
                "coding": coding,
                "direction": direction,
            }
            for f, (levels, coding, direction) in enumerate(factors)
        )
    )


def _backwards():
    factors = study_document("nec")["factors"]
    wrong = {"cerebral_ultrasound": {"direction": "lowers"}}
    return load_study("nec", factors=[factor | wrong.get(factor["id"], {}) for factor in factors])


def _other_settings():
    small = invented(
        ([50, 65, 80, 95], "levels", "lowers"),
        (3, "levels", "raises"),
        (3, "steps", "lowers"),
        (2, "levels", "unknown"),
        ([1, 2, 4, 8], "log", "unknown"),
        (4, "levels", "lowers"),
    )
    large = invented(
        *[(3, "levels", "raises"), (4, "steps", "lowers"), (2, "levels", "unknown")] * 5,
        *[(3, "levels", "lowers"), ([10, 20, 30], "linear", "raises")] * 2,
        (4, "levels", "unknown"),
    )
    unordered = invented(*((count, "levels", "unknown") for count in (3, 3, 4, 4, 5, 6, 2)))
    by_level, triage = load_study("nec-levels"), load_study("triage")
    every_level = from_level_effects(by_level, nec_effects())
    triage_weights = load_weights("triage-bayes", triage).estimate
    nec = HEADLINE
    return (
        Setting("6 factors, mixed directions", small, random_weights(small, 2.0)),
        Setting("20 factors, mixed directions", large, random_weights(large, 3.0)),
        Setting("7 unordered factors", unordered, random_weights(unordered, 1.5)),
        replace(nec, name="NEC, sizes shuffled", weights=shuffled_nec),
        replace(
            nec,
            name="NEC, 30 weights, no directions",
            study=by_level,
            weights=lambda _: every_level,
        ),
        replace(nec, name="NEC, a strong factor backwards", study=_backwards()),
        replace(nec, name="NEC, 15% say yes", constant=-3.45),
        replace(nec, name="NEC, 5 experts", experts=5),
        replace(nec, name="NEC, 60 experts", experts=60),
        replace(nec, name="NEC, one expert after another", in_turn=True),
        Setting("Triage, pick one of three", triage, lambda _: triage_weights),
    )


HEADLINE = Setting("NEC", NEC, lambda _: NEC_WEIGHTS, scale=1.12)
OTHERS = _other_settings()
CENTRES = replace(HEADLINE, name="NEC, eight centres", experts=60, centres=8)
LIKE = replace(HEADLINE, name="A like panel", weights=other_hospital, constant=-0.5)
UNLIKE = replace(HEADLINE, name="An unlike panel", weights=shuffled_nec, constant=-0.5)
