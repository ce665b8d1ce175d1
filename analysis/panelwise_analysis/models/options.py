"""What a user can choose about a fit."""

from typing import Literal

from pydantic import Field

from panelwise_analysis.models.parts import Options

MOST_CLASSES = 10

Kind = Literal["logit", "mixed", "nested", "regret", "taboo", "latent"]


class FitOptions(Options):
    model: Kind = "logit"
    estimator: Literal["auto", "ml", "firth", "bayes"] = "auto"
    random: tuple[str, ...] | None = Field(
        default=None, description="Mixed logit: the terms or factors on which experts differ."
    )
    classes: int | None = Field(
        default=None,
        ge=1,
        le=MOST_CLASSES,
        description="Latent classes: how many. Default: by BIC.",
    )
    draws: int = Field(
        default=500, ge=50, le=10_000, description="Mixed logit: quasi-random draws per expert."
    )
    seed: int = Field(default=0, ge=0, lt=2**31)

    def for_further(self) -> "FitOptions":
        """For the questions that are fitted along. Only a logit suits every kind of answer."""
        by_ml = self.model == "logit" and self.estimator == "ml"
        return FitOptions(estimator="ml" if by_ml else "auto", seed=self.seed)
