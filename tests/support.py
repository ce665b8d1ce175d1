"""Reference studies, public data, the manual's examples, and the rule for skipping."""

import csv
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from panelwise_design import Coding, Weights, parse_study

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "service/panelwise/examples"
SHARED_DATA = ROOT.parent / "shared/data"


def need(available, reason):
    """Skip where something outside the project is absent; in CI that is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shown(page, language):
    """The one example in this language on a page of the manual."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    [block] = re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)
    return block


def study_path(name):
    """A reference study or weights file: `nec.yaml`, `nec-levels-prior.csv`, …"""
    return EXAMPLES / name if (EXAMPLES / name).exists() else ROOT / "tests/studies" / name


def study_document(name):
    return YAML(typ="safe").load(study_path(f"{name}.yaml"))


def load_study(name, **changes):
    return parse_study(study_document(name) | changes)


def make_study(*factors, **keys):
    return parse_study({"id": "s", "title": "T", "question": "Q?", "factors": [*factors]} | keys)


def load_weights(name, study):
    with study_path(f"{name}.csv").open(encoding="utf-8") as file:
        rows = {row["term"]: row for row in csv.DictReader(file)}
    ordered = [rows[term] for term in Coding(study).terms]
    se = np.array([float(row["se"]) for row in ordered]) if "se" in ordered[0] else None
    return Weights(np.array([float(row["estimate"]) for row in ordered]), se)


def shared_data(name):
    """The rows and the reference values of a public data set."""
    need(SHARED_DATA.is_dir(), "the public data sets are not in ../shared/data")
    with (SHARED_DATA / name / "data.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return rows, json.loads((SHARED_DATA / name / "reference.json").read_text(encoding="utf-8"))
