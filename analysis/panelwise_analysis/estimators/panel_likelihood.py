"""The panel mixed logit's likelihood, with its gradient and Hessian.

An expert's weights are mean + sd · z on Q random terms, with z standard normal. The integral over
z is taken on R nodes, moved to where that expert's answers put z. Parameters are the K means and
then the Q sds. B is the number of experts in a batch, T their answers, A the options passed over.
"""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.nodes import Nodes
from panelwise_analysis.numerics.optimiser import Evaluation
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.softmax import log_sum_exp

# Batches of this many utilities stay in the cache, and bound the memory.
_BATCH_CELLS = 50_000
_LARGEST_UTILITY = 300.0


@dataclass
class _Batch:
    experts: Ints
    contrasts: Floats
    """(B, T·A, K) each option passed over, less the one chosen."""
    padding: Floats
    """(B, T·A) −∞ where an expert has fewer than T answers, else 0."""
    mode: Floats
    """(B, Q)"""
    z: Floats
    """(B, Q, R)"""
    log_weights: Floats
    """(B, R)"""


@dataclass(frozen=True)
class ByExpert:
    log_likelihood: Floats
    """(E,)"""
    scores: Floats
    """(E, K + Q)"""
    information: Floats | None
    """(E, K + Q, K + Q) minus the Hessian."""

    def total(self) -> Evaluation:
        curvature = None if self.information is None else self.information.sum(axis=0)
        return Evaluation(float(self.log_likelihood.sum()), self.scores.sum(axis=0), curvature)


class PanelLikelihood:
    """Of the marked experts; results are zero for the others."""

    def __init__(self, choices: Choices, random: Ints, nodes: Nodes, experts: Bools | None = None):
        self._random, self._nodes, self._experts = random, nodes, choices.experts
        self._size, self._passed = choices.x.shape[2], choices.x.shape[1] - 1
        rows = rows_by(choices.expert)
        waiting = np.argsort([-len(own) for own in rows], kind="stable")
        waiting = waiting if experts is None else waiting[experts[waiting]]
        self._batches = []
        while len(waiting):
            cells = len(rows[waiting[0]]) * self._passed * max(nodes.count, self._size)
            members, waiting = np.split(waiting, [max(1, _BATCH_CELLS // cells)])
            self._batches.append(self._batch(choices, members, [rows[e] for e in members]))

    def _batch(self, choices: Choices, experts: Ints, rows: list[Ints]) -> _Batch:
        counts = np.array([len(own) for own in rows])
        answered, flat = np.arange(counts.max()) < counts[:, None], np.concatenate(rows)
        x, chosen = choices.x[choices.scenario[flat]], choices.choice[flat, None]
        others = np.arange(self._passed) + (np.arange(self._passed) >= chosen)
        each = np.arange(len(flat))[:, None]
        contrasts = np.zeros((*answered.shape, self._passed, self._size))
        contrasts[answered] = x[each, others] - x[each, chosen]
        return _Batch(
            experts,
            contrasts.reshape(len(experts), -1, self._size),
            np.repeat(np.where(answered, 0.0, -np.inf), self._passed, axis=1),
            np.zeros((len(experts), len(self._random))),
            *self._nodes.of(experts),
        )

    def adapt(self, theta: Floats) -> None:
        """Move each expert's nodes to the mode of their z, and scale them by its curvature."""
        for batch in self._batches:
            base, slopes = self._linear_parts(batch, theta)
            batch.mode, precision = self._mode(base, slopes, batch.mode)
            root = np.linalg.inv(np.linalg.cholesky(precision)).swapaxes(1, 2)
            standard, log_weights = self._nodes.of(batch.experts)
            batch.z = batch.mode[..., None] + root @ standard
            volume = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
            density = (np.square(standard) - np.square(batch.z)).sum(axis=1) / 2
            batch.log_weights = log_weights + volume + density

    def evaluate(self, theta: Floats, *, information: bool = False) -> ByExpert:
        """On the nodes as they stand."""
        size = len(theta)
        result = ByExpert(
            np.zeros(self._experts),
            np.zeros((self._experts, size)),
            np.zeros((self._experts, size, size)) if information else None,
        )
        for batch in self._batches:
            base, slopes = self._linear_parts(batch, theta)
            log_chances, passed = self._at_nodes(base, slopes, batch.z)
            log_chances += batch.log_weights
            total = log_sum_exp(log_chances)
            posterior = np.exp(log_chances - total)
            by_node = self._per_parameter(-batch.contrasts.swapaxes(1, 2) @ passed, batch.z)
            scores = by_node @ posterior[..., None]
            result.log_likelihood[batch.experts] = total[:, 0]
            result.scores[batch.experts] = scores[..., 0]
            if result.information is not None:
                # Louis's identity: what z would tell, less what is lost by not knowing it.
                lost = (by_node - scores) * np.sqrt(posterior)[:, None]
                known = self._information_given_z(batch, passed, posterior)
                result.information[batch.experts] = known - lost @ lost.swapaxes(1, 2)
        return result

    def _linear_parts(self, batch: _Batch, theta: Floats) -> tuple[Floats, Floats]:
        base = batch.contrasts @ theta[: self._size] + batch.padding
        return base[..., None], batch.contrasts[..., self._random] * theta[self._size :]

    def _at_nodes(self, base: Floats, slopes: Floats, z: Floats) -> tuple[Floats, Floats]:
        """(B, R) log-chances of all the answers, and (B, T·A, R) chances of the other options."""
        odds = slopes * z if slopes.shape[2] == 1 else slopes @ z
        odds += base
        np.exp(np.minimum(odds, _LARGEST_UTILITY, out=odds), out=odds)
        by_answer = odds.reshape(len(odds), -1, self._passed, odds.shape[2])
        totals = by_answer[:, :, 0] + 1
        for option in range(1, self._passed):
            totals += by_answer[:, :, option]
        by_answer /= totals[:, :, None]
        return -np.log(totals, out=totals).sum(axis=1), odds

    def _per_parameter(self, by_term: Floats, z: Floats) -> Floats:
        """(B, K + Q, R) derivatives by the parameters from (B, K, R) ones by the weights."""
        return np.concatenate([by_term, by_term[:, self._random] * z], axis=1)

    def _information_given_z(self, batch: _Batch, passed: Floats, posterior: Floats) -> Floats:
        """(B, K + Q, K + Q) the logit's information at each node, averaged over the posterior."""
        count, rows, nodes = passed.shape
        terms = np.append(np.arange(self._size), self._random)
        columns = batch.contrasts[..., terms]
        carriers = np.concatenate([np.ones((count, 1, nodes)), batch.z], axis=1)
        weighted = (passed * (1 - passed) if self._passed == 1 else passed) * posterior[:, None]
        information = np.empty((count, len(terms), len(terms)))
        blocks = [slice(0, self._size), *(slice(p, p + 1) for p in range(self._size, len(terms)))]
        carrier = np.maximum(np.arange(len(terms)) - self._size + 1, 0)
        for q, block in enumerate(blocks):
            moments = weighted @ (carriers * carriers[:, [q]]).swapaxes(1, 2)
            left = columns[..., block].swapaxes(1, 2)
            information[:, block] = left @ (columns * moments[..., carrier])
        if self._passed > 1:
            shape = (count, rows // self._passed, self._passed, -1)
            rooted = (passed * np.sqrt(posterior)[:, None]).reshape(shape)
            means = columns.reshape(shape).swapaxes(2, 3) @ rooted
            means[:, :, self._size :] *= batch.z[:, None]
            information -= (means @ means.swapaxes(2, 3)).sum(axis=1)
        return information

    def _mode(self, base: Floats, slopes: Floats, start: Floats) -> tuple[Floats, Floats]:
        """Each expert's likeliest z and the precision there, by damped Newton steps."""
        count, _, size = slopes.shape

        def at(z: Floats) -> tuple[Floats, Floats]:
            log_chances, passed = self._at_nodes(base, slopes, z)
            return log_chances[..., None] - np.square(z).sum(1, keepdims=True) / 2, passed

        z = start[..., None]
        value, passed = at(z)
        for _ in range(50):
            weighted = passed * slopes
            means = weighted.reshape(count, -1, self._passed, size).sum(axis=2)
            precision = slopes.swapaxes(1, 2) @ weighted - means.swapaxes(1, 2) @ means
            precision += np.eye(size)
            gradient = -means.sum(axis=1)[..., None] - z
            step = np.linalg.solve(precision, gradient)
            if (gradient * step).sum(axis=1).max() < 1e-4:
                return (z + step)[..., 0], precision
            for _ in range(30):
                reached, passed = at(z + step)
                if not (worse := reached < value - 1e-9).any():
                    break
                step = np.where(worse, step / 2, step)
            z, value = z + step, reached
        return z[..., 0], precision
