"""The pages for those who work on Panelwise describe the tree as it is."""

import re
import tomllib

import pytest

from tests.support import ROOT, shown

SOURCES = ("service", "analysis", "design", "migrations", "tests", "benchmarks", "docs")


def test_the_diagram_has_the_layers_that_the_import_rules_enforce():
    drawn, parents = {}, []
    for line in shown("develop/architecture.md", "text").strip().splitlines():
        indent, layer = re.match(r"( *)(\w+(?: \| \w+)*)", line).groups()
        del parents[len(indent) // 4 :]
        drawn.setdefault(".".join(parents), []).append(layer)
        parents.append(layer)
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert drawn == {
        container: contract["layers"]
        for contract in settings["tool"]["importlinter"]["contracts"]
        if contract["type"] == "layers"
        for container in contract.get("containers", [""])
    }


@pytest.mark.parametrize("page", ["develop/architecture.md", "develop/web-pages.md"])
def test_every_file_and_folder_that_is_named_exists(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    named = set(re.findall(r"`([a-z_][a-z_/]*(?:/|\.(?:py|js|css|html|po|txt)))`", text))
    tree = [path for top in SOURCES for path in (ROOT / top, *(ROOT / top).rglob("*"))]
    tree = [path.as_posix() for path in tree if "__pycache__" not in path.parts]
    assert len(named) > 20
    assert {n for n in named if not any(p.endswith(f"/{n.rstrip('/')}") for p in tree)} == set()
