"""Fits on parts of the panel, from which the other experts are predicted."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from panelwise_analysis.bayes import chains
from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.bayes.axes import basis_for
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.condensing import condense
from panelwise_analysis.bayes.posterior import RUN, make_target
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.saved_form import population_of
from panelwise_analysis.bayes.state import Trace
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.estimators.estimate import FoldFit, Refit, one_by_one
from panelwise_analysis.models.population import Population
from panelwise_design import Study
from panelwise_design.arrays import Bools, Progress, no_progress, portion

_EXPERTS = 256
_QUICK_ANSWERS, _QUICK_CHAINS = 2_000, 8
_CHAINS = ((50_000, 3), (np.inf, 1))
"""For each fold, by the size of the answers."""


def refit_folds(
    prior: Prior, answers: Answers, seed: int, seen: Bools, progress: Progress = no_progress
) -> Iterator[FoldFit]:
    """Short chains for all folds side by side. Each leaves out the answers of its own fold."""
    answers = answers.subset(np.argsort(answers.expert, kind="stable"))
    each = next(count for size, count in _CHAINS if answers.values.size <= size)
    target, near = make_target(prior, answers, np.tile(~seen, (each, 1)))
    rng = np.random.default_rng([seed, 1])
    run = chains.run(target, near, each * len(seen), RUN.fold, rng, portion(progress, 0, 0.5))
    kept = []
    for state in islice(run, RUN.fold):
        kept.append(Trace.of(target, state))
        progress((RUN.fold + len(kept)) / (2 * RUN.fold))
    draws = Trace.joined(kept)
    for fold in range(len(seen)):
        own = Trace._make(part[fold :: len(seen)] for part in draws)
        found = condense(prior.basis, target.candidates, own)
        yield FoldFit(population_of(prior.basis, found, own.variances))


def quick_posterior(study: Study, answers: Answers, seed: int) -> Population:
    """From short chains, and in a large panel from part of it: enough to find its patterns."""
    rng, prior = np.random.default_rng([seed, 2]), Prior(basis_for(study, answers))
    answers = replace(answers, groups=None, centres=None).in_standard_order()
    count = np.bincount(answers.expert)
    order = rng.permutation(answers.experts)
    chosen = order[count[order].cumsum() - count[order] < _QUICK_ANSWERS]
    target, near = make_target(prior, answers.subset(np.isin(answers.expert, chosen)))
    run = chains.run(target, near, _QUICK_CHAINS, RUN.fold, rng)
    draws = Trace.joined([Trace.of(target, state) for state in islice(run, RUN.fold // 2)])
    found = condense(prior.basis, target.candidates, draws)
    return population_of(prior.basis, found, draws.variances)


def approximate_refit(study: Study, answers: Answers) -> Refit:
    """In milliseconds, by the normal approximation, which has the study's own terms alone."""
    basis = EffectBasis(study)
    beliefs = Prior(basis)
    rows = basis.rows(answers.values, answers.choice)
    entries = np.triu_indices(basis.width)

    def refit(experts: Bools) -> FoldFit:
        seen = experts[answers.expert]
        found = approximate(beliefs, rows[seen], answers.expert[seen], answers.experts)
        spread = found.panel.covariance.copy()
        if (k := basis.leniency) is not None:
            spread[k, k] += np.mean((found.leniency**2 + found.leniency_variance)[experts])
        population = Population.from_arrays(
            basis.coding,
            basis.to_weights @ found.panel.mean,
            spread=(basis.to_weights @ spread @ basis.to_weights.T)[entries],
            entries=np.column_stack(entries),
        )
        if len(study.choices) > 2 and not basis.cuts:
            population = population.as_classes(_EXPERTS)
        return FoldFit(population)

    return one_by_one(refit)
