"""What the search is after."""

from dataclasses import dataclass

from panelwise_design.arrays import Floats, Ints
from panelwise_design.information import Basis
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.search.balance import Balance
from panelwise_design.weights import Weights


@dataclass(frozen=True)
class Goal:
    """The greatest mean log-determinant under `prior`, in balance, from scenarios of `space`."""

    basis: Basis
    space: ScenarioSpace
    prior: Weights
    floors: Ints
    """(F, L) how often each level must be shown, and −1 past a factor's last level."""
    block: Ints
    """(N,)"""

    def balance(self, levels: Ints) -> Balance:
        return Balance(levels, self.block, self.floors)

    def loss(self, levels: Ints, draws: Floats) -> float:
        """What is made small, for (N, J, F) levels and (D, K) draws from the prior."""
        log_d_error = self.basis.log_d_error(self.basis.contrasts(levels), draws)
        return float(draws.shape[1] * log_d_error + self.balance(levels).loss())
