"""Bases and field types for what the API takes and gives."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from panelwise_design import InputError, Problem
from panelwise_design.shape_errors import in_words, place

B = TypeVar("B", bound=BaseModel)

MOST_KEYS = 100

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Body(BaseModel):
    """A misspelt key is refused, since ignoring it would silently give the default."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _few_keys(cls, given: Any) -> Any:
        """Each unknown key would be a fault of its own, and listing them holds up the server."""
        if isinstance(given, dict) and len(given) > MOST_KEYS:
            raise ValueError(f"this has more than {MOST_KEYS} keys. Leave out those not known.")
        return given


class View(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


def example(**body: Any) -> ConfigDict:
    """A body's `model_config`, with the example that the OpenAPI document shows.

    The framework drops every null from the document, so an example cannot hold one.
    """
    return ConfigDict(json_schema_extra={"examples": [body]})


def apply_changes(row: object, changes: Body) -> list[str]:
    """Copy the fields that were given onto a row, and name them."""
    given = changes.model_dump(exclude_none=True)
    for name, value in given.items():
        setattr(row, name, value)
    return list(given)


def validated(kind: type[B], fields: Mapping[str, Any], where: str = "") -> B:
    """A body from fields that did not come as a request's JSON."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problems = [
            Problem(", ".join(filter(None, (where, place(e["loc"])))), in_words(e))
            for e in error.errors()
        ]
        raise InputError(problems=problems) from None
