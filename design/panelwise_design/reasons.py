"""Why an expert cannot judge a scenario, as tables and the API name it."""

from typing import Literal, get_args

Reason = Literal["impossible", "information", "expertise", "other"]
REASONS: tuple[Reason, ...] = get_args(Reason)
