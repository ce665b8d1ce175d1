"""One expert's own weights: the panel's, moved as far as this expert's few answers warrant."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.laplace import default_spread, laplace_posterior
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.effects import average_row
from panelwise_analysis.models.holders import SHARES, weigh_holders
from panelwise_analysis.models.importance import importance_shares
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.sampling import matrix_root
from panelwise_analysis.models.structure import LEAST_LAPSE
from panelwise_analysis.numerics.quantiles import Z
from panelwise_analysis.panel.report import OwnFactor, OwnLevel, OwnWeight, OwnWeights
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.softmax import softmax


def own_weights(study: Study, answers: Answers, model: Model, expert: str) -> OwnWeights:
    """`answers` need hold only those of this expert, whose id is `expert`."""
    if expert not in answers.expert_ids:
        raise InputError("this expert has no answers, and so no weights.", "expert")
    own = answers.subset(answers.expert == answers.expert_ids.index(expert)).unsettled(study)
    basis, population = EffectBasis(study), Population.from_classes(model)
    alone = _with_own_vetoes(population, own)
    evidence, means, variances = zip(
        *(_within_class(basis, alone, c, own) for c in range(len(model.classes))), strict=True
    )
    belonging = softmax(np.log(np.maximum(population.share[0], 1e-300)) + evidence)
    mean, panel = belonging @ np.array(means), population.average
    margin = Z * np.sqrt(belonging @ (variances + (means - mean) ** 2))
    leniency = None
    if basis.leniency is not None:
        moved = np.linalg.solve(basis.to_weights, (mean - panel)[: basis.width])[basis.leniency]
        leniency = study.kind.leniency_sign * moved
    both = replace(
        Population.from_arrays(basis.coding, np.array([mean, panel])), structure=alone.structure
    )
    own_shares = importance_shares(both.vetoes_as_weights())[0]
    views = dict(zip(study.kind.aim_names, map(both.between, study.kind.against_rest), strict=True))
    return OwnWeights(
        simulated=answers.simulated or model.simulated,
        answers=len(own),
        leniency=leniency,
        leanings={
            name: (view.mean[0, 0] - view.mean[1, 0]) @ average_row(view.coding)
            for name, view in views.items()
            if name is not None
        },
        factors=[
            OwnFactor(
                factor=factor.id,
                own_importance=own_shares[f],
                panel_importance=model.importance[f].share,
                levels=[
                    OwnLevel(level=level, answer=name, own=effects[0], panel=effects[1])
                    for name, view in views.items()
                    for level, effects in zip(
                        factor.levels, view.effects(f).main[:, 0].T, strict=True
                    )
                ],
            )
            for f, factor in enumerate(basis.coding.factors)
        ],
        weights=[
            OwnWeight(term=term, own=w, low=w - margin[k], high=w + margin[k], panel=panel[k])
            for k, (term, w) in enumerate(zip(basis.coding.terms, mean, strict=False))
        ],
    )


def _with_own_vetoes(population: Population, own: Answers) -> Population:
    """With the probability that this expert holds each veto in place of its share of holders."""
    if not (learned := population.structure) or not learned.products.vetoes:
        return population
    prior = np.zeros((learned.holders.shape[1], len(SHARES)))
    prior[:, -1] = np.minimum(learned.holders[0] / SHARES[-1], 1 - LEAST_LAPSE)
    prior[:, 0] = 1 - prior[:, -1]
    chances = weigh_holders(
        learned,
        prior,
        own.values,
        replace(population, structure=learned.terms_alone()).predict(own.values),
        own.choice,
        lambda each: np.log(each).sum(axis=0, keepdims=True),
    )
    return replace(population, structure=replace(learned, holders=(chances @ SHARES)[None]))


def _within_class(
    basis: EffectBasis, population: Population, c: int, own: Answers
) -> tuple[float, Floats, Floats]:
    """The log-evidence for the class, and the expert's weights and their variances within it."""
    mean, size = population.mean[0, c], basis.width
    to_effects = np.linalg.inv(basis.to_weights)
    stated = to_effects @ population.covariances()[0, c, :size, :size] @ to_effects.T
    missing = (stated.diagonal() @ basis.membership < 1e-10)[basis.block_of]
    covariance = stated + default_spread(basis, mean) * np.outer(missing, missing)
    root = np.zeros((len(mean), size))
    root[:size] = basis.to_weights @ matrix_root(covariance)

    def shares(moves: Floats) -> Floats:
        versions = Population.from_arrays(basis.coding, mean + moves @ root.T)
        versions = replace(versions, rule=population.rule, structure=population.structure)
        return versions.probabilities(own.values)

    posterior = laplace_posterior(shares, own.choice, size)
    left = np.linalg.solve(posterior.information + np.eye(size), root.T)
    return posterior.log_evidence, mean + root @ posterior.mode, (root * left.T).sum(axis=1)
