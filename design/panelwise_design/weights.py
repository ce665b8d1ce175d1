"""Weights given from outside: a published model, or the prior of a design."""

from dataclasses import dataclass

from panelwise_design.arrays import Floats


@dataclass(frozen=True)
class Weights:
    """Independent normals, in the order of `Coding.terms`."""

    estimate: Floats
    """(K,)"""
    se: Floats | None = None
    """(K,), or None where the source gives none."""
