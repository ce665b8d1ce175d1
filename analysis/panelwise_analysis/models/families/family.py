"""What every family provides, and the logit likelihood that serves unless it says otherwise.

A counts the choices whose shares are reported. An answer's R *rows* are those of the other choices
less that of the choice that was made, and its `utility` is their product with an expert's weights.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.families.cuts import Cuts
from panelwise_analysis.models.families.reading import Reading
from panelwise_analysis.models.families.tiled_logit import TiledLogit
from panelwise_analysis.models.patterns import Verdict
from panelwise_analysis.numerics.pairwise import PairwiseOdds, by_pairs
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.kinds import AnswerKind
from panelwise_design.softmax import log_softmax, softmax


class Family(ABC):
    verdicts: tuple[Verdict, Verdict]
    """What it is called to decide against a profile, and in its favour."""
    cuts: Cuts | None = None
    """Of graded answers."""
    reading = Reading()

    def __init__(self, kind: AnswerKind):
        self.kind = kind
        self.reported_choices = kind.choices[kind.reported]
        self.at_random = np.full(len(kind.choices), 1 / len(kind.choices))
        """(choices,) the shares of answers that are given at random."""

    # The likelihood

    @abstractmethod
    def answer_rows(self, contrasts: Floats, choice: Ints) -> Floats:
        """(N, R, K) from the scenarios' contrasts and the choices that were made."""

    def rows_of(self, contrasts: Floats, answers: Answers) -> Floats:
        """`answer_rows`, from all that the answers say."""
        return self.answer_rows(contrasts, answers.choice)

    def chances_at_random(self, answers: Answers) -> Floats:
        """(N,) that an answer at random would be the one that was given."""
        return self.at_random[answers.choice]

    def log_likelihood(self, utility: Floats) -> Floats:
        """(...) of answers that have this (..., R) utility."""
        return log_softmax(np.insert(utility, 0, 0.0, axis=-1))[..., 0]

    def row_shares(self, utility: Floats) -> Floats:
        """(N, R) the probabilities of the rows' choices: the slopes of minus `log_likelihood`."""
        return self.kind.shares(utility[..., None])[:, :-1, 0]

    def weighted_rows(self, rows: Floats, shares: Floats) -> Floats:
        """(N, R, K) whose product with `rows` is the information, given their `row_shares`."""
        if rows.shape[1] == 1:
            return rows * (shares * (1 - shares))[..., None]
        return (rows - shares[:, None] @ rows) * shares[..., None]

    def weighted_contrasts(self, contrasts: Floats, utility: Floats) -> Floats:
        """The same before the answer is known, given the contrasts' (N, R) utility."""
        return self.weighted_rows(contrasts, self.row_shares(utility))

    def panel_likelihood(self, rows: Floats, answers: Answers) -> TiledLogit:
        """`log_likelihood` of all answers, laid out for the sampler."""
        return TiledLogit(rows, answers.expert)

    # Shares

    def chances(self, utilities: Floats) -> Floats:
        """(N, choices, M) one expert's probabilities, from the utilities of the design matrix."""
        return softmax(utilities, axis=1)

    def numbers(self, x: Floats, weights: Floats, chance: Floats) -> Floats | None:
        """(N,) where a number is asked, the quantiles of experts who have (N, K) weights."""
        return None

    def shares_by_pairs(self, ahead: PairwiseOdds, x: Floats) -> Floats:
        """(N, A, M) from the design matrix and the contest of each pair of choices."""
        return by_pairs(ahead, x)

    def all_shares(self, reported: Floats) -> Floats:
        """(N, choices, ...) from (N, A, ...)."""
        return reported

    @abstractmethod
    def recentred(self, shares: Floats, old: Floats, new: Floats) -> Floats:
        """(N, A, M) shares, all moved as it takes to bring (N, choices) `old` shares to `new`."""

    def share_of_yes(self, shares: Floats) -> Floats | None:
        """(N,) from (N, choices), where one answer counts as yes."""
        return None

    def log_odds_rows(self, x: Floats) -> Floats | None:
        """(N, K) rows that give the log-odds of the one reported share, where that is linear."""
        return None

    def calibration_columns(self, shares: Floats) -> Floats:
        """(N, choices, ·) of a logit whose first weight is the calibration slope of `shares`."""
        return np.log(np.maximum(shares, 1e-13))[..., None]

    def as_explained(self, utility: Floats, parts: Floats) -> tuple[Floats, Floats]:
        """(N, A) utilities and (N, J·S, ·) parts of them, on the scale of the contributions."""
        return utility, parts

    def baseline(
        self,
        utility: Floats,
        contribution: Floats,
        probability: Floats,
        usual_shrinkage: Callable[[], float],
    ) -> Floats:
        """(N, A) what the (N, J, F) contributions add to. These may be rescaled in place."""
        utility[:, self.kind.profiled] -= contribution.sum(axis=-1)
        return utility

    # How experts differ

    @property
    def accepting(self) -> Bools:
        """(choices,) the answers that a lenient expert gives more often: those with a profile."""
        accepting = np.zeros(len(self.kind.choices), dtype=bool)
        accepting[self.kind.profiled] = True
        return accepting

    @abstractmethod
    def random_by_default(self, terms: int) -> Ints:
        """The terms on which the experts of a mixed logit differ, unless others are named.

        The position after the last term stands for all cuts together.
        """
