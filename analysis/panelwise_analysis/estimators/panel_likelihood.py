"""The panel mixed logit's likelihood, with its gradient and Hessian.

An expert's weights are mean + sd · z on Q random terms, with z standard normal. The integral over
z is taken on R nodes, moved to where that expert's answers put z. Parameters are the K means and
then the Q sds. B is the number of experts in a batch, T their answers, A the options passed over.
"""

from dataclasses import dataclass, replace

import numpy as np

from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.likelihood import Likelihood, likelihood_of
from panelwise_analysis.estimators.nodes import Nodes
from panelwise_analysis.numerics.optimiser import Evaluation
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.softmax import log_sum_exp

# Batches of this many utilities stay in the cache, and bound the memory.
_BATCH_CELLS = 50_000
_LARGEST_UTILITY = 300.0
_NARROWEST_GAP = 1e-12


@dataclass
class _Batch:
    experts: Ints
    contrasts: Floats
    """(B, T·A, K + Q) each option passed over, less the one chosen; then in the random terms."""
    padding: Floats
    """(B, T·A) −∞ where an expert has fewer than T answers, else 0."""
    mode: Floats
    """(B, Q)"""
    z: Floats
    """(B, Q, R)"""
    log_weights: Floats
    """(B, R)"""
    signs: Floats | None = None
    """(B, T, 1) of a cumulative logit's factors, which then take the place of the options."""
    times: Floats | None = None
    """(B, T, 1) how often the expert's answers hold each of them."""

    def bends(self, passed: Floats) -> Floats:
        """The second derivatives, from the first, where each row stands alone."""
        if self.signs is None or self.times is None:
            return passed * (1 - passed)
        return passed * (1 - passed * (self.signs / self.times))


@dataclass(frozen=True)
class ByExpert:
    log_likelihood: Floats
    """(E,)"""
    scores: Floats
    """(E, K + Q)"""
    information: Floats | None
    """(E, K + Q, K + Q) minus the Hessian."""
    imagined: float = 0.0
    """The log-likelihood of the answers that nobody gave. The other fields share them out."""

    def total(self) -> Evaluation:
        curvature = None if self.information is None else self.information.sum(axis=0)
        value = float(self.log_likelihood.sum()) + self.imagined
        return Evaluation(value, self.scores.sum(axis=0), curvature)


def directions(choices: Choices, random: Ints) -> Floats:
    """(Q, K) the weights that each random term moves.

    Term K stands for all cuts together, or for the constant that a choice's first answer lacks.
    """
    size, kind = len(choices.terms), choices.coding.kind
    level = kind.level if choices.coding.sets == 1 else -np.ones(choices.coding.sets)
    return np.vstack([np.eye(size), np.pad(level, (0, size - len(level)))])[random]


class PanelLikelihood:
    """Of the marked experts; results are zero for the others."""

    def __init__(
        self,
        choices: Choices,
        random: Ints,
        nodes: Nodes,
        experts: Bools | None = None,
        pooled: Likelihood | None = None,
    ):
        """`pooled` is the `likelihood_of` these choices, for a caller who has it."""
        self._directions, self._nodes = directions(choices, random), nodes
        self._marked = np.ones(choices.experts, dtype=bool) if experts is None else experts
        pooled = (pooled or likelihood_of(choices)).of_answers(self._marked[choices.expert])
        self._imagined = replace(pooled, counts=pooled.imagined) if pooled.imagined.any() else None
        rows, expert, *forms = pooled.rows_by_expert(choices.expert)
        _, self._passed, self._size = rows.shape
        own = rows_by(expert)
        waiting = np.argsort([-len(each) for each in own], kind="stable")
        waiting = waiting[self._marked[waiting]]
        self._batches = []
        while len(waiting):
            cells = len(own[waiting[0]]) * self._passed * max(nodes.count, self._size)
            members, waiting = np.split(waiting, [max(1, _BATCH_CELLS // cells)])
            self._batches.append(self._batch(members, [own[e] for e in members], rows, forms))

    def _batch(self, experts: Ints, own: list[Ints], rows: Floats, forms: list[Floats]) -> _Batch:
        counts, flat = np.array([len(each) for each in own]), np.concatenate(own)
        answered = np.arange(counts.max()) < counts[:, None]
        contrasts = np.zeros((*answered.shape, self._passed, self._size))
        contrasts[answered] = rows[flat]
        contrasts = contrasts.reshape(len(experts), -1, self._size)
        padded = np.ones((len(forms), *answered.shape, 1))
        for target, form in zip(padded, forms, strict=True):
            target[answered, 0] = form[flat]
        return _Batch(
            experts,
            np.concatenate([contrasts, contrasts @ self._directions.T], axis=2),
            np.repeat(np.where(answered, 0.0, -np.inf), self._passed, axis=1),
            np.zeros((len(experts), len(self._directions))),
            *self._nodes.of(experts),
            *padded,
        )

    def adapt(self, theta: Floats) -> None:
        """Move each expert's nodes to the mode of their z, and scale them by its curvature."""
        for batch in self._batches:
            base, slopes = self._linear_parts(batch, theta)
            batch.mode, precision = self._mode(batch, base, slopes)
            root = np.linalg.inv(np.linalg.cholesky(precision)).swapaxes(1, 2)
            standard, log_weights = self._nodes.of(batch.experts)
            batch.z = batch.mode[..., None] + root @ standard
            volume = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
            density = (np.square(standard) - np.square(batch.z)).sum(axis=1) / 2
            batch.log_weights = log_weights + volume + density

    def evaluate(self, theta: Floats, *, information: bool = False) -> ByExpert:
        """On the nodes as they stand."""
        size, experts = len(theta), len(self._marked)
        result = ByExpert(
            np.zeros(experts),
            np.zeros((experts, size)),
            np.zeros((experts, size, size)) if information else None,
        )
        for batch in self._batches:
            base, slopes = self._linear_parts(batch, theta)
            log_chances, passed = self._at_nodes(batch, base, slopes, batch.z)
            log_chances += batch.log_weights
            total = log_sum_exp(log_chances)
            posterior = np.exp(log_chances - total)
            by_node = -batch.contrasts.swapaxes(1, 2) @ passed
            by_node[:, self._size :] *= batch.z
            scores = by_node @ posterior[..., None]
            result.log_likelihood[batch.experts] = total[:, 0]
            result.scores[batch.experts] = scores[..., 0]
            if result.information is not None:
                # Louis's identity: what z would tell, less what is lost by not knowing it.
                lost = (by_node - scores) * np.sqrt(posterior)[:, None]
                known = self._information_given_z(batch, passed, posterior)
                result.information[batch.experts] = known - lost @ lost.swapaxes(1, 2)
        if self._imagined is None:
            return result
        at, share = self._imagined.at(theta[: self._size]), self._marked / self._marked.sum()
        result.scores[:, : self._size] += np.outer(share, at.gradient)
        if result.information is not None:
            result.information[:, : self._size, : self._size] += np.multiply.outer(
                share, at.information
            )
        return replace(result, imagined=at.log_likelihood)

    def _linear_parts(self, batch: _Batch, theta: Floats) -> tuple[Floats, Floats]:
        base = batch.contrasts[..., : self._size] @ theta[: self._size] + batch.padding
        return base[..., None], batch.contrasts[..., self._size :] * theta[self._size :]

    def _at_nodes(
        self, batch: _Batch, base: Floats, slopes: Floats, z: Floats
    ) -> tuple[Floats, Floats]:
        """(B, R) log-chances of all the answers, and (B, T·A, R) chances of the other options."""
        odds = slopes * z if slopes.shape[2] == 1 else slopes @ z
        odds += base
        np.exp(np.minimum(odds, _LARGEST_UTILITY, out=odds), out=odds)
        if batch.signs is not None and batch.times is not None:
            totals = odds * batch.signs + 1
            if totals.min() < _NARROWEST_GAP:
                # Where an expert's cuts would cross, the answers are as good as impossible.
                closed = totals < _NARROWEST_GAP
                odds[closed], totals[closed] = 0.0, _NARROWEST_GAP**4
            odds /= totals
            odds *= batch.times
            return -((batch.signs * batch.times).mT @ np.log(totals, out=totals))[:, 0], odds
        by_answer = odds.reshape(len(odds), -1, self._passed, odds.shape[2])
        totals = by_answer[:, :, 0] + 1
        for option in range(1, self._passed):
            totals += by_answer[:, :, option]
        by_answer /= totals[:, :, None]
        return -np.log(totals, out=totals).sum(axis=1), odds

    def _information_given_z(self, batch: _Batch, passed: Floats, posterior: Floats) -> Floats:
        """(B, K + Q, K + Q) the logit's information at each node, averaged over the posterior."""
        count, rows, nodes = passed.shape
        columns, size = batch.contrasts, batch.contrasts.shape[2]
        carriers = np.concatenate([np.ones((count, 1, nodes)), batch.z], axis=1)
        weighted = (batch.bends(passed) if self._passed == 1 else passed) * posterior[:, None]
        information = np.empty((count, size, size))
        blocks = [slice(0, self._size), *(slice(p, p + 1) for p in range(self._size, size))]
        carrier = np.maximum(np.arange(size) - self._size + 1, 0)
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

    def _mode(self, batch: _Batch, base: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """Each expert's likeliest z and the precision there, by damped Newton steps."""
        count, _, size = slopes.shape

        def at(z: Floats) -> tuple[Floats, Floats]:
            log_chances, passed = self._at_nodes(batch, base, slopes, z)
            return log_chances[..., None] - np.square(z).sum(1, keepdims=True) / 2, passed

        z = batch.mode[..., None]
        if batch.signs is not None:
            # From where the cuts cross, no slope leads back.
            z = z * (np.where(batch.signs < 0, base + slopes @ z, -1) < 0).all(1, keepdims=True)
        value, passed = at(z)
        for _ in range(50):
            weighted = passed * slopes
            means = weighted.reshape(count, -1, self._passed, size).sum(axis=2)
            if self._passed == 1:
                precision = slopes.mT @ (batch.bends(passed) * slopes)
            else:
                precision = slopes.mT @ weighted - means.mT @ means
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
