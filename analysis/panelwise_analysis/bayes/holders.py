"""The prior of who holds a veto.

A veto has one of S shares of holders. Where there are groups, it either has that share in all of
them, or each group has one of J shares of its own, which are beta-binomial around it.
"""

import numpy as np

from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.numerics.categorical import categorical
from panelwise_analysis.numerics.mixtures import log_mixture
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.softmax import log_sum_exp, softmax

_OWN_SHARES = np.linspace(0.005, 0.995, 7)
_CERTAIN = 50.0
"""A gain that leaves no doubt that an expert holds a veto."""


class HolderPrior:
    def __init__(self, constants: Hyperparameters, group: Ints | None):
        chances, self.shares = np.array(constants.holders).T
        self._log_chances, self._group = np.log(chances / chances.sum()), group
        if group is not None:
            from scipy.special import betaln, comb

            apart, weight = constants.veto_by_group
            self._members = np.eye(group.max() + 1)[group].T
            self._log_chances = np.add.outer(np.log([1 - apart, apart]), self._log_chances).ravel()
            k, n = np.arange(len(_OWN_SHARES)), len(_OWN_SHARES) - 1
            a, b = weight * self.shares[:, None], weight * (1 - self.shares[:, None])
            self._around: Floats = comb(n, k) * np.exp(betaln(k + a, n - k + b) - betaln(a, b))
            """(S, J)"""

    def by_setting(self, gain: Floats) -> Floats:
        """(C, S) log-weights of the shares, from the (C, E) gain in log-likelihood of holding.

        With groups (C, 2·S): each share in all groups, and then each as the mean of their own.
        """
        logs: Floats = log_mixture(self.shares, gain).sum(axis=2)
        if self._group is not None:
            own = self._members @ log_mixture(_OWN_SHARES, gain).mT
            most = own.max(axis=2, keepdims=True)
            apart = np.log(np.exp(own - most) @ self._around.T) + most
            logs = np.hstack([logs, apart.sum(axis=1)])
        logs += self._log_chances
        return logs

    def draw(
        self, by_setting: Floats, gain: Floats, rng: np.random.Generator
    ) -> tuple[Ints, Bools]:
        """(C,) positions among the shares, and (C, E) who holds the veto."""
        setting = categorical(softmax(by_setting), rng)
        share = self._of_groups(setting, gain, rng)
        share = share if self._group is None else share[:, self._group]
        holds = rng.logistic(size=gain.shape) < gain + np.log(share / (1 - share))
        return setting % len(self.shares), holds

    def group_shares(self, holders: Ints, holds: Bools, rng: np.random.Generator) -> Floats:
        """(C, U) a draw of each group's share, given what `draw` gives."""
        gain = np.where(holds, _CERTAIN, -_CERTAIN)
        both = self.by_setting(gain).reshape(len(gain), 2, -1)[np.arange(len(gain)), :, holders]
        return self._of_groups(
            holders + len(self.shares) * categorical(softmax(both), rng), gain, rng
        )

    def log_density(self, holders: Ints, holds: Bools) -> Floats:
        """(C,) of what `draw` gives."""
        logs = self.by_setting(np.where(holds, _CERTAIN, -_CERTAIN))
        own = logs.reshape(len(holds), -1, len(self.shares))[np.arange(len(holds)), :, holders]
        density: Floats = log_sum_exp(own)[:, 0] - _CERTAIN * holds.sum(axis=1)
        return density

    def _of_groups(self, setting: Ints, gain: Floats, rng: np.random.Generator) -> Floats:
        apart, holders = np.divmod(setting, len(self.shares))
        share: Floats = self.shares[holders, None]
        if self._group is None:
            return share
        own = self._members @ log_mixture(_OWN_SHARES, gain).mT + np.log(
            self._around[holders, None]
        )
        return np.where(apart[:, None], _OWN_SHARES[categorical(softmax(own), rng)], share)
