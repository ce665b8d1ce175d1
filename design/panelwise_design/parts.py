"""What studies and results are made of."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from panelwise_design import limits


def level_name(level: object) -> str:
    """A level as it is written in terms and tables: 24.0 is `24`, and YAML's true is `true`."""
    if isinstance(level, bool):
        return str(level).lower()
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def _as_text(value: Any) -> Any:
    return level_name(value) if isinstance(value, int | float) else value


_PRINTABLE = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f]*$"
Name = Annotated[
    str,
    Field(min_length=1, max_length=limits.NAME_LENGTH, pattern=_PRINTABLE),
    BeforeValidator(_as_text),
]
Text = Annotated[
    str, Field(max_length=limits.TEXT_LENGTH, pattern=_PRINTABLE), BeforeValidator(_as_text)
]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class StudyPart(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False
    )
