"""What saved results, and the options behind them, are made of."""

from pydantic import BaseModel, ConfigDict


class ModelPart(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Options(ModelPart):
    model_config = ConfigDict(extra="forbid")
