"""The studies that the benchmarks know by name, each with its true weights."""

from functools import cache

from panelwise.files.studies import read_study
from panelwise.files.tables import read_table
from panelwise.files.weights import read_weights
from panelwise_design import Study, Weights
from tests.support import SHARED_DATA, study_path

_WEIGHTS = {"nec": "nec-weights.csv", "lst": "lst-weights.csv", "triage": "triage-bayes.csv"}


@cache
def named_study(name: str) -> tuple[Study, Weights]:
    study = read_study(_read(f"{name}.yaml"))
    return study, read_weights(study, read_table(_read(_WEIGHTS[name])))


def _read(name: str) -> bytes:
    path = study_path(name)
    return (path if path.exists() else SHARED_DATA.parent / "studies" / name).read_bytes()
