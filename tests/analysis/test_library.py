import re
import subprocess
import sys
from collections import Counter
from pkgutil import resolve_name

import pytest

import panelwise_analysis
import panelwise_design
from tests.support import ROOT, shown


def test_the_manuals_example_recovers_what_its_panel_would_say():
    made = {}
    exec(shown("automate/library.md", "python"), made)
    assessed, truth = made["assessed"], made["panel"].share(made["cases"][:1])
    assert made["model"].simulated
    assert made["model"].terms == ["constant", "age", "fever=Yes", "support=Some", "support=Full"]
    assert assessed.low[0] < truth[0] < assessed.high[0]
    assert assessed.high[1] < 0.5 < assessed.low[0]


@pytest.mark.parametrize("package", [panelwise_design, panelwise_analysis])
def test_every_public_name_is_there_and_in_the_manual(package):
    page = (ROOT / "docs/automate/library.md").read_text(encoding="utf-8")
    for name in package.__all__:
        assert getattr(package, name).__name__ == name
        assert f"`{name}`" in page
    assert not hasattr(package, "absent")


def test_the_assessor_loads_neither_the_search_nor_the_fits():
    script = (
        "import sys; from panelwise_analysis import Assessor\n"
        "heavy = {'scipy', 'panelwise_design.designs', 'panelwise_analysis.fitting'}\n"
        "sys.exit(sorted(heavy & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("planning", "planning.plan"),
        ("planning", "planning.present_precision"),
        ("models", "comparison.compare_models"),
        ("models", "suggestions.suggest_terms"),
    ],
)
def test_a_function_is_where_its_method_page_says(page, name):
    assert f"`{name}" in (ROOT / f"docs/methods/{page}.md").read_text(encoding="utf-8")
    assert callable(resolve_name(f"panelwise_analysis.{name}"))


@pytest.mark.parametrize("name", ["diagnose_panel", "own_weights"])
def test_the_panels_functions_are_in_the_package_that_their_page_names(name):
    assert f"`{name}`" in (ROOT / "docs/methods/panel.md").read_text(encoding="utf-8")
    assert resolve_name(f"panelwise_analysis.panel:{name}").__name__ == name


def test_no_class_name_is_used_twice_in_the_analysis():
    names = Counter(
        name
        for path in (ROOT / "analysis").rglob("*.py")
        for name in re.findall(r"^ *class _?(\w+)[(:\[]", path.read_text(encoding="utf-8"), re.M)
    )
    assert names["Model"] == 1
    assert [name for name, count in names.items() if count > 1] == []
