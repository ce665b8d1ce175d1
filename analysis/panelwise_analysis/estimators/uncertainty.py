"""Errors, intervals and tests that are never too sure, from a covariance and a sandwich."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import special

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.estimate import wald_row
from panelwise_analysis.estimators.sandwich import Sandwich
from panelwise_analysis.models.model import Covariance, JointTest, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.sampling import even_normal, matrix_root, whitened
from panelwise_analysis.numerics.optimiser import inverse_root, solve
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.labels import labelled

# A clustered variance under this part of the classical one has collapsed: experts who differ
# lower the variance of a comparison made within each of them, but not fourfold.
_COLLAPSE = 0.25
_MOST_ON_ONE_CLUSTER = 0.2


@dataclass(frozen=True)
class StandardErrors:
    """Of P parameters. Without a sandwich it is classical, and describes these experts only."""

    classical: Floats
    """(P, P)"""
    sandwich: Sandwich | None
    distrusted: Bools | bool = False
    """(P,) where the clustered error is known to be too small unless above the classical one."""

    @cached_property
    def clustered(self) -> Floats:
        if self.sandwich is None:
            return self.classical
        return self.classical @ self.sandwich.meat @ self.classical

    @cached_property
    def alone(self) -> Bools:
        """(P,) resting on one cluster, whose own leaning cannot be told from the parameter."""
        if self.sandwich is None:
            return np.zeros(len(self.classical), dtype=bool)
        return self.sandwich.alone > _MOST_ON_ONE_CLUSTER

    @cached_property
    def _ratio(self) -> Floats:
        return np.diag(self.clustered) / np.diag(self.classical)

    @cached_property
    def floored(self) -> Bools:
        """(P,) where the classical error stands in for the clustered one."""
        return self._ratio < np.where(self.distrusted | self.alone, 1, _COLLAPSE)

    @cached_property
    def se(self) -> Floats:
        return np.sqrt(np.where(self.floored, np.diag(self.classical), np.diag(self.clustered)))

    @cached_property
    def df(self) -> Floats:
        if self.sandwich is None:
            return np.full(len(self.classical), np.inf)
        return np.where(self.alone, 1.0, self.sandwich.df)

    @cached_property
    def joint_df(self) -> float:
        return float(np.median(self.df))

    @cached_property
    def matrix(self) -> Floats:
        """The covariance behind the interval of any case, on `joint_df` degrees of freedom.

        With fewer clusters than parameters the sandwich is singular, and some cases would get
        no interval at all. So no direction may collapse, and a parameter with little freedom
        keeps the width of its own interval.
        """
        matrix = self._floor(np.arange(len(self.classical)))
        widen = np.where(
            self.df < self.joint_df / 2, critical(self.df) / critical(self.joint_df), 1
        )
        for p, needed in enumerate(np.square(self.se * widen)):
            along = self.classical[p] / self.classical[p, p]
            matrix = matrix + max(needed - matrix[p, p], 0) * np.outer(along, along)
        return np.asarray(matrix)

    def _floor(self, parameters: Ints) -> Floats:
        block = np.ix_(parameters, parameters)
        root = inverse_root(self.classical[block])
        sizes, axes = np.linalg.eigh(root.T @ self.clustered[block] @ root)
        mostly_collapsed = np.mean(self.floored[parameters]) > 0.5
        sizes = np.maximum(sizes, 1 if mostly_collapsed else _COLLAPSE)
        half: Floats = self.classical[block] @ root @ axes * np.sqrt(sizes)
        return half @ half.T

    def covariance(self) -> Covariance:
        df = None if self.sandwich is None else self.joint_df
        return Covariance(matrix=self.matrix.tolist(), df=df)

    def table(self, names: list[str], estimates: Floats) -> list[Weight]:
        """The rows of the first `len(names)` parameters."""
        multiple = critical(self.df)
        p = 2 * special.stdtr(self.df, -np.abs(estimates) / self.se)
        return [
            wald_row(
                name,
                estimates[k],
                self.se[k],
                multiple[k],
                p=p[k],
                df=None if self.sandwich is None else self.df[k],
                se_classical=np.sqrt(self.classical[k, k]),
            )
            for k, name in enumerate(names)
        ]

    def wald(self, estimates: Floats, parameters: Ints) -> JointTest | None:
        """That these are all zero, by Hotelling's T². None with more terms than freedom."""
        count, tested = len(parameters), estimates[parameters]
        statistic = float(tested @ solve(self._floor(parameters), tested))
        if self.sandwich is None:
            return chi_square(statistic, count)
        df = float(self.df[parameters].min())
        if count > df + 1e-6:
            return None
        rest = df - count + 1
        statistic *= rest / (df * count)
        p = special.fdtrc(count, rest, statistic)
        return JointTest(statistic=statistic, df=count, df_denominator=rest, p=p)

    def draws(self, estimates: Floats, count: int) -> Floats:
        """(count, P) from Student's t, in mirrored pairs with the right second moments.

        They are the nodes of an integral, so no seed moves them.
        """
        half = count // 2
        normal = even_normal((count, len(estimates)))[:half]
        if self.sandwich is not None:
            squares = special.chdtri(self.joint_df, (np.arange(half) + 0.5) / half)
            normal *= np.sqrt(self.joint_df / squares)[:, None]
            if len(estimates) < half:
                # Or else a direction's width would depend on which draws the large scales fell to.
                normal = whitened(normal) * np.sqrt(np.mean(self.joint_df / squares))
        offsets = normal @ matrix_root(self.matrix, symmetric=True).T
        drawn: Floats = estimates + np.concatenate([offsets, -offsets])
        return drawn

    def notes(self, names: list[str], choices: Choices) -> list[Note]:
        marked = {
            "collapsed_errors": (self._ratio < _COLLAPSE) & ~(self.alone | self.distrusted),
            f"single_source.{choices.clusters.unit}": self.alone,
        }
        return [
            Note.of(key, terms=labelled(choices.coding, compress(names, marks)))
            for key, marks in marked.items()
            if marks.any()
        ]


def critical(df: Floats | float) -> Floats:
    """The multiple of a standard error that gives a 95% interval."""
    return np.asarray(special.stdtrit(df, 0.975))


def chi_square(statistic: float, df: int) -> JointTest:
    statistic = max(statistic, 0.0)
    return JointTest(statistic=statistic, df=df, p=special.chdtrc(df, statistic))
