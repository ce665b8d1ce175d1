"""A new kind of answer is a few new files, because only the kinds' own classes name one."""

import re

import pytest

from tests.support import ROOT

NAMES_A_KIND = re.compile(
    r"(?i:pick_?one)|\byes_no\b|YesNo[A-Z]|kinds import .*YesNo"
    r"|\bkind\.name\b|isinstance\([\w.]*\.kind\b|(study|definition)\.options is (not )?[Nn]one"
)
HOMES = [
    "design/panelwise_design/kinds",
    "analysis/panelwise_analysis/models/families",
    "service/panelwise/files/kinds",
    "service/panelwise/presentation/kinds",
]
CHOOSING = [
    "design/panelwise_design/study.py",
    "design/panelwise_design/response.py",
    "service/panelwise/presentation/static/editor",
]
"""Where a study gets its kind."""


def test_only_the_kinds_own_classes_name_a_kind():
    allowed = [ROOT / place for place in HOMES + CHOOSING]
    naming = [
        f"{path.relative_to(ROOT)}: {found[0]}"
        for folder in ("design", "analysis", "service")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".html", ".js") and not any(map(path.is_relative_to, allowed))
        if (found := NAMES_A_KIND.search(path.read_text(encoding="utf-8")))
    ]
    assert naming == []


@pytest.mark.parametrize("home", HOMES)
def test_every_layer_has_a_file_for_each_kind(home):
    kinds = {path.name for path in (ROOT / HOMES[0]).glob("*.py")} - {"kind.py"}
    assert kinds <= {path.name for path in (ROOT / home).glob("*.py")}
