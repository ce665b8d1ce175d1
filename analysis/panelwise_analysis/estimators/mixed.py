"""The panel mixed logit: each expert has weights of their own, normal around the panel's."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np
from scipy import special

from panelwise_analysis.data.choices import FEWEST_CLUSTERS, Choices, sum_by
from panelwise_analysis.estimators.estimate import (
    SAVED_DRAWS,
    Estimate,
    FoldFit,
    one_by_one,
    one_class,
    one_class_draws,
    summary,
)
from panelwise_analysis.estimators.likelihood import Likelihood, likelihood_of
from panelwise_analysis.estimators.nodes import Nodes, make_nodes
from panelwise_analysis.estimators.panel_likelihood import ByExpert, PanelLikelihood, directions
from panelwise_analysis.estimators.pooled import finite_weights
from panelwise_analysis.estimators.sandwich import score_sandwich
from panelwise_analysis.estimators.uncertainty import StandardErrors
from panelwise_analysis.models.families import family_of
from panelwise_analysis.models.model import JointTest, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.optimiser import (
    Evaluation,
    NotConverged,
    Optimum,
    checked_inverse,
    maximise,
)
from panelwise_design import Coding, InputError
from panelwise_design.arrays import Bools, Floats, Ints, Progress, counter, no_progress
from panelwise_design.errors import choices_hint
from panelwise_design.labels import labelled, named

# In log-odds. Beyond this an expert's answers are all but certain, and the likelihood is flat.
_LARGEST_EFFECT = 50.0
_USUAL_EVALUATIONS = 7
"""And about one more for each random weight."""


def fit_mixed(choices: Choices, options: FitOptions, progress: Progress) -> Estimate:
    random = random_terms(choices.coding, options.random)
    nodes = make_nodes(len(random), options.draws, options.seed)
    mixed, optimum, by_expert = maximised(choices, random, nodes, progress)
    progress(1.0)
    return mixed.estimate(optimum, by_expert)


def wald_given_leniency(choices: Choices, terms: Ints) -> JointTest | None:
    """The clustered test that these weights are zero, where each expert has an own leniency."""
    mixed, optimum, by_expert = maximised(choices, level_term(choices), make_nodes(1))
    free, _ = mixed.free_parameters(optimum, by_expert)
    return mixed.errors(by_expert, free).wald(optimum.theta[free], terms)


def level_term(choices: Choices) -> Ints:
    """The one random term by which experts are more lenient or less."""
    kind = choices.coding.kind
    return np.array([kind.leniency if np.count_nonzero(kind.level) == 1 else len(choices.terms)])


def maximised(
    choices: Choices, random: Ints, nodes: Nodes, progress: Progress = no_progress
) -> tuple["MixedLogit", Optimum, ByExpert]:
    check_panel(choices, "mixed")
    mixed = MixedLogit(choices, likelihood_of(choices), random, nodes)
    mixed.check_spread_identified()
    likelihood = PanelLikelihood(choices, random, nodes, pooled=mixed.pooled)
    start = np.append(finite_weights(choices), 0.4 / mixed.typical_contrast)
    optimum = mixed.maximise(likelihood, start, progress=progress)
    return mixed, optimum, likelihood.evaluate(optimum.theta, information=True)


def check_panel(choices: Choices, kind: str) -> None:
    """Refuse answers that cannot show how experts differ."""
    if choices.experts < FEWEST_CLUSTERS:
        raise InputError(
            f"the {kind} model describes how experts differ, and needs at least three; these "
            f"answers come from {choices.experts}. Fit the logit, or name each answer's expert.",
            "model",
        )
    if np.bincount(choices.expert).max() < 2:
        raise InputError(
            f"the {kind} model needs several answers from each expert, to tell an expert's "
            "leaning from chance. Fit the logit.",
            "model",
        )


def random_terms(coding: Coding, names: tuple[str, ...] | None) -> Ints:
    """The columns of these terms or factors. By default the constant, or all for pick-one.

    Cuts that each had a spread could cross. They move together, as a constant after the last term.
    """
    columns = np.arange(len(coding.terms))
    if not names:
        return family_of(coding.study).random_by_default(len(columns))
    known = {term: columns[[k]] for k, term in enumerate(coding.terms)}
    if np.count_nonzero(coding.kind.level) > 1:
        factors = [*known.items()][coding.constants.stop :]
        known = dict([("constant", np.array([len(columns)])), *factors])
    known |= dict.fromkeys(_first_constant(coding), np.array([len(columns)]))
    everything = np.concatenate([*known.values()])
    if coding.sets > 1:
        known["constant"] = family_of(coding.study).random_by_default(len(columns))
    known |= zip(coding.study.factor_ids, (columns[c] for c in coding.factor_columns), strict=True)
    known.setdefault("all", everything)
    for name in names:
        if name not in known:
            raise InputError(
                f"'{name}' is no term or factor. {choices_hint(name, known)}", "random"
            )
    return np.unique(np.concatenate([known[name] for name in names]))


def _first_constant(coding: Coding) -> list[str]:
    """In a choice it is zero on average, but experts differ on it as on the others."""
    return [f"constant@{name}" for name in coding.kind.aim_names[:1] if name is not None]


@dataclass(frozen=True)
class MixedLogit:
    """Parameters are the K mean weights and then the sds of the Q random ones."""

    choices: Choices
    pooled: Likelihood
    random: Ints
    nodes: Nodes

    @property
    def names(self) -> list[str]:
        return self.choices.terms + [f"sd({term})" for term in self.random_names]

    @property
    def random_names(self) -> list[str]:
        names = [*self.choices.terms, *_first_constant(self.choices.coding), "constant"]
        return [names[k] for k in self.random]

    @cached_property
    def directions(self) -> Floats:
        return directions(self.choices, self.random)

    @cached_property
    def typical_contrast(self) -> Floats:
        """(Q,) how much each random column differs between the options of a scenario."""
        x = self.choices.x @ self.directions.T
        return np.asarray(np.sqrt(np.square(x[:, 1:] - x[:, :1]).mean(axis=(0, 1))))

    def check_spread_identified(self) -> None:
        """A spread shows only in a weight that the same expert uses more than once."""
        choices = self.choices
        varies = np.ptp(choices.x @ self.directions.T, axis=1) > 0
        uses = sum_by(choices.expert, varies[choices.scenario].astype(float))
        if rare := list(compress(self.random_names, (uses > 1).sum(axis=0) < 2)):
            raise InputError(
                f"too few experts met {named(choices.coding, rare)} more than once "
                "to show how they differ on it. Let them differ on other factors only.",
                "random",
            )

    def maximise(
        self,
        likelihood: PanelLikelihood,
        start: Floats,
        curvature: Floats | None = None,
        progress: Progress = no_progress,
    ) -> Optimum:
        """Approach the top with nodes that follow the parameters; finish with them held still.

        Moving nodes make the value and the gradient disagree by the error of the integral, which
        would stop the search short of the top. A `curvature` marks a refit, which starts close
        and needs neither Hessians nor the last digits.
        """
        exact, step = curvature is None, counter(progress, _USUAL_EVALUATIONS + len(self.random))

        def still(theta: Floats) -> Evaluation:
            step()
            return likelihood.evaluate(theta, information=exact).total()

        def moving(theta: Floats) -> Evaluation:
            if self._runaway(theta).any():
                return Evaluation(-np.inf, theta)
            likelihood.adapt(theta)
            return still(theta)

        optimum = maximise(moving, start, curvature, tolerance=0.05, iterations=60, halvings=8)
        if exact or not optimum.converged:
            likelihood.adapt(optimum.theta)
            optimum = maximise(
                still, optimum.theta, optimum.curvature, tolerance=1e-10 if exact else 0.05
            )
        if (runaway := self._runaway(2 * optimum.theta)).any():
            raise NotConverged(
                f"{named(self.choices.coding, compress(self.names, runaway))} grows without end, "
                "as when experts each answer one way throughout. Let them differ on fewer "
                "factors, or fit the logit."
            )
        return optimum.checked("Let experts differ on fewer factors, or collect more answers.")

    def _runaway(self, theta: Floats) -> Bools:
        """Which sds are absurdly large."""
        size = len(self.choices.terms)
        effects = np.abs(theta[size:]) * self.typical_contrast
        return np.append(np.zeros(size, dtype=bool), ~(effects < _LARGEST_EFFECT))

    def refit(self, optimum: Optimum, experts: Bools) -> FoldFit:
        choices, size = self.choices, len(self.choices.terms)
        train = PanelLikelihood(choices, self.random, self.nodes, experts, self.pooled)
        # At zero an sd has no gradient, so it would stay there whatever these experts say.
        start, least = optimum.theta.copy(), 0.1 / self.typical_contrast
        start[size:] = np.copysign(np.maximum(np.abs(start[size:]), least), start[size:])
        theta = self.maximise(train, start, optimum.curvature * experts.mean()).theta
        counted = self.pooled if choices.number is None else None
        test = PanelLikelihood(choices.as_counted(), self.random, self.nodes, ~experts, counted)
        test.adapt(theta)
        points, log_weights = self.nodes.points[0], self.nodes.log_weights[0]
        weights = theta[:size] + (points.T * theta[size:]) @ self.directions
        weights = choices.coding.kind.in_order(weights)[None]
        population = Population.from_arrays(choices.coding, weights, share=np.exp(log_weights))
        return FoldFit(population, test.evaluate(theta).log_likelihood.sum())

    def _precision(self, by_expert: ByExpert) -> Floats:
        """(E, Q) what each expert tells of each random weight's mean."""
        assert by_expert.information is not None
        size = len(self.choices.terms)
        along = self.directions @ by_expert.information[:, :size, :size]
        return np.asarray(np.maximum(np.vecdot(along, self.directions), 0))

    def free_parameters(self, optimum: Optimum, by_expert: ByExpert) -> tuple[Bools, Floats]:
        """All parameters but the sds that are at zero, and the least error of each variance."""
        size = len(self.choices.terms)
        # What each expert tells of a random weight's mean also sets what they tell of its
        # variance, as in a linear model. That holds at zero too, where the Hessian says nothing.
        least_error = np.sqrt(2 / np.square(self._precision(by_expert)).sum(axis=0))
        varies = optimum.theta[size:] ** 2 > 0.02 * least_error
        return np.append(np.ones(size, dtype=bool), varies), least_error

    def estimate(self, optimum: Optimum, by_expert: ByExpert) -> Estimate:
        choices, size = self.choices, len(self.choices.terms)
        free, least_error = self.free_parameters(optimum, by_expert)
        varies, theta = free[size:], optimum.theta[free]
        names, uncertainty = np.array(self.names)[free].tolist(), self.errors(by_expert, free)
        sd, error = np.where(varies, np.abs(optimum.theta[size:]), 0), least_error.copy()
        error[varies] = np.maximum(error[varies], 2 * sd[varies] * uncertainty.se[size:])
        drawn = uncertainty.draws(theta, SAVED_DRAWS)
        order = np.random.default_rng(1).random((SAVED_DRAWS, len(sd)))
        order[:, varies] = drawn[:, size:] * np.sign(theta[size:])
        sources = sum_by(choices.clusters.of_expert, self._precision(by_expert))
        counted = sources.sum(axis=0) ** 2 / np.square(sources).sum(axis=0)
        variances = _variance_draws(sd**2, error, np.maximum(counted, 2), order)
        row, column = np.nonzero(np.triu(self.directions.T @ self.directions))
        to_entries = self.directions[:, row] * self.directions[:, column]
        return Estimate(
            estimator="ml",
            weights=uncertainty.table(names, theta)[:size],
            classes=[one_class(theta[:size], sd**2 @ to_entries)],
            weights_of="typical expert",
            differences=[
                Weight(term=name, estimate=sd[q], **summary(np.sqrt(variances[:, q])))
                for q, name in enumerate(self.names[size:])
            ],
            spread_entries=list(zip(row.tolist(), column.tolist(), strict=True)),
            draws=one_class_draws(
                choices.coding.kind.in_order(drawn[:, :size]), variances @ to_entries
            ),
            notes=self.pooled.notes(choices)
            + uncertainty.notes(names, choices)
            + self._zero_notes(varies),
            log_likelihood=optimum.value - by_expert.imagined,
            parameters=len(free),
            wald=uncertainty.wald(theta, np.arange(choices.coding.constants.stop, size)),
            refit=one_by_one(partial(self.refit, optimum)),
        )

    def errors(self, by_expert: ByExpert, free: Bools) -> StandardErrors:
        """Clustered as well, since experts may differ on more than the random weights."""
        assert by_expert.information is not None
        size, cluster = len(self.choices.terms), self.choices.clusters.of_expert
        observed = sum_by(cluster, by_expert.information[:, free][:, :, free])
        total = observed.sum(axis=0)
        names = np.array(self.names)[free].tolist()
        classical = checked_inverse(total, names, partial(named, self.choices.coding))
        # One cluster's curvature in an sd can have either sign, so that part is shared out evenly.
        shares = np.zeros_like(observed)
        shares[:, :size, :size] = observed[:, :size, :size]
        shares[:, size:, size:] = np.bincount(cluster)[:, None, None] * total[size:, size:]
        shares[:, size:, size:] /= len(cluster)
        sandwich = score_sandwich(sum_by(cluster, by_expert.scores[:, free]), shares)
        distrusted = np.pad(
            self.pooled.imagined_terms, (0, len(names) - size), constant_values=True
        )
        return StandardErrors(classical, sandwich, distrusted)

    def _zero_notes(self, varies: Bools) -> list[Note]:
        if varies.all():
            return []
        terms = compress(self.random_names, ~varies)
        return [Note.of("no_spread", terms=labelled(self.choices.coding, terms))]


def _variance_draws(variance: Floats, error: Floats, experts: Floats, order: Floats) -> Floats:
    """(D, Q) plausible variances, ranked like `order`.

    The variance between experts plus the noise in one expert's weight is a scaled chi-square,
    which gives the long upper tail of a small panel.
    """
    ranks = (order.argsort(axis=0).argsort(axis=0) + 0.5) / len(order)
    with_noise = error * np.sqrt(experts / 2)
    drawn: Floats = variance + with_noise * (experts / special.chdtri(experts - 1, ranks) - 1)
    return np.maximum(drawn, 0)
