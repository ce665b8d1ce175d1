"""Scales and numbers outside the default model: designs, `ml`, the order, the panel and the plan.

`python -m benchmarks.graded [design|coverage|order|careless|groups|planning ...]`

Answers are simulated around the NEC weights, except where a public data set is named.
"""

import argparse
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.named_studies import named_study
from benchmarks.tables import print_table
from benchmarks.timing import timed
from panelwise_analysis import fit, import_model, plan
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.likelihood import likelihood_of
from panelwise_analysis.estimators.pooled import fit_pooled
from panelwise_analysis.fitting.order import order_notes
from panelwise_analysis.models.effects import average_row
from panelwise_analysis.models.population import Population
from panelwise_analysis.panel.graded_intercept import random_intercept_logit
from panelwise_analysis.panel.person_fit import person_fits
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.permutation import permutation_tests
from panelwise_design import Coding, Weights, parse_study
from panelwise_design.designs import make_design
from panelwise_design.varied import default_blocks
from tests.analysis import graded_panels
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.analysis.answer_sets import public_set

KINDS = {
    "Certainty": ({"kind": "yes_no", "certainty": True}, [-1.5, 0, 1.5]),
    "1 to 9": ({"kind": "scale", "answers": [*range(1, 10)]}, np.linspace(-3.5, 3.5, 8)),
    "Number": ({"kind": "number", "low": 0, "high": 100}, [0, 2]),
}
EXPERTS, SCENARIOS = 15, 35


@cache
def nec(kind):
    """The study, its true weights and its default design."""
    plain, published = named_study("nec")
    response, constants = KINDS[kind]
    study, factors = parse_study(plain.document() | {"response": response}), published.estimate[1:]
    level = average_row(Coding(plain))[1:] @ factors
    return study, np.r_[constants - level * study.kind.level, factors], default_design(study)


def default_design(study):
    blocks, core = default_blocks(study, SCENARIOS)
    return make_design(study, SCENARIOS, blocks=blocks, core=core)


def answers_of(kind, seed, experts=EXPERTS):
    study, weights, design = nec(kind)
    panel = simulate_panel(study, weights, experts, seed=seed)
    return panel.answer(study.values(design.levels), block=design.block, seed=seed)


def given_of(answers):
    return (answers.choice if answers.number is None else answers.number).astype(float)


def design():
    studies = {"Yes/no": named_study("nec")[0]} | {kind: nec(kind)[0] for kind in KINDS}
    works = (lambda study: make_design(study, SCENARIOS), default_design)
    rows = (
        [kind, *(f"{timed(lambda w=work, s=study: w(s))[1][0]:.2f}" for work in works)]
        for kind, study in studies.items()
    )
    print_table(["Kind", "One set of 35 (s)", "20 blocks of 35 (s)"], rows)


def coverage(panels=400):
    def row(kind):
        coding = Coding(nec(kind)[0])
        everyone = Choices.of(coding, answers_of(kind, panels, experts=1000))
        truth, inside = likelihood_of(everyone).refit()[0], []
        for seed in range(panels):
            table = fit_pooled(Choices.of(coding, answers_of(kind, seed))).weights
            inside.append([w.low < true < w.high for w, true in zip(table, truth, strict=True)])
        return [
            kind,
            *(part.mean() for part in np.hsplit(np.array(inside), [coding.constants.stop])),
        ]

    print_table(["Kind", "Cuts, or constant and steepness", "Factors' weights"], map(row, KINDS))


def _noted(study, answers):
    return bool(order_notes(answers, Choices.of(Coding(study), answers), None))


def with_slips(panels):
    study, noted = nec("1 to 9")[0], []
    for seed in range(panels):
        answers, rng = answers_of("1 to 9", seed), np.random.default_rng([seed, 9])
        slips = (rng.random(len(answers)) < 0.03) | (answers.expert == 0)
        given = np.where(slips, rng.integers(9, size=len(slips)), answers.choice)
        noted.append(_noted(study, graded_panels.with_given(study, answers, given)))
    return ["1 to 9, fixed, with 3% slips and one random expert", np.mean(noted), ""]


def order(panels=100):
    def drawn_to_the_middle(study, answers, seed):
        """Half of the answers at one level of the first factor."""
        given, rng = given_of(answers), np.random.default_rng([seed, 9])
        drawn = (answers.values[:, 0] == 1) & (rng.random(len(given)) < 0.5)
        middle = 50 if answers.number is not None else len(study.choices) // 2
        return graded_panels.with_given(study, answers, np.where(drawn, middle, given))

    def fixed(kind):
        study, sets = nec(kind)[0], [answers_of(kind, seed) for seed in range(panels)]
        broken = [drawn_to_the_middle(study, own, s) for s, own in enumerate(sets[: panels // 5])]
        return [
            f"{kind}, fixed",
            *(np.mean([_noted(study, a) for a in own]) for own in (sets, broken)),
        ]

    def adaptive():
        study = graded_panels.CERTAINTY
        sets = [
            adaptive_survey(graded_panels.graded_panel(study, 10, seed, leniency_sd=1.2), 16, seed)
            for seed in range(panels // 2)
        ]
        return ["Certainty, adaptive, 3 factors", np.mean([_noted(study, a) for a in sets]), ""]

    print_table(
        ["Survey", "False alarms", "Found"], [*map(fixed, KINDS), with_slips(panels), adaptive()]
    )


def _flagged(study, answers, seed):
    """With random answers in place of the first expert's."""
    top = len(study.choices) - 1 if answers.number is None else 100
    random = np.random.default_rng([seed, 9]).integers(top + 1, size=len(answers))
    given = np.where(answers.expert == 0, random, given_of(answers))
    logit = random_intercept_logit(
        EffectBasis(study), graded_panels.with_given(study, answers, given)
    )
    return [own.careless is not None for own in person_fits(logit)]


def careless(panels=15):
    def real(name, seed):
        study, answers, _ = public_set(name)
        rng = np.random.default_rng(seed)
        own = (
            np.flatnonzero(answers.expert == e) for e in rng.permutation(answers.experts)[:EXPERTS]
        )
        return study, answers.subset(
            np.concatenate([rng.permutation(rows)[:SCENARIOS] for rows in own])
        )

    def row(name):
        sets = (
            (nec(name)[0], answers_of(name, seed)) if name in KINDS else real(name, seed)
            for seed in range(panels)
        )
        flags = np.array([_flagged(*own, seed) for seed, own in enumerate(sets)])
        return [name, flags[:, 0].mean(), flags[:, 1:].mean()]

    names = [*KINDS, "gambles_graded", "verbagg_graded"]
    print_table(["Answers", "Random expert flagged", "Others flagged"], map(row, names))


def groups(panels=40):
    def row(kind):
        basis, group, p = EffectBasis(nec(kind)[0]), np.arange(EXPERTS) % 2, []
        for seed in range(panels):
            logit = random_intercept_logit(basis, answers_of(kind, seed))
            p.append(permutation_tests(logit, group, seed).overall)
        return [kind, np.mean(np.array(p) < 0.05)]

    print_table(["Kind", "Alike groups called different"], map(row, KINDS))


def planning(panels=8):
    def row(kind):
        study, weights, _ = nec(kind)
        cases, upper = random_cases(study, 300), slice(study.kind.middle, None)
        truth = simulate_panel(study, weights, 1000, seed=panels).share(cases)
        models = (fit(study, answers_of(kind, seed)) for seed in range(panels))
        gaps = [(Population.from_model(m).predict(cases) - truth)[:, upper].sum(1) for m in models]
        prior = import_model(study, Weights(weights))
        return [kind, plan(study, method="efficient", prior=prior).error, np.abs(gaps).mean()]

    # A number's plan is about its median, and not about a share.
    print_table(["Kind", "Planned error", "Reached"], (row(k) for k in KINDS if k != "Number"))


def main():
    parts = {p.__name__: p for p in (design, coverage, order, careless, groups, planning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    with threadpool_limits(1):
        for name in parser.parse_args().parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
