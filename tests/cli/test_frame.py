import subprocess
import sys
from typing import get_args

import pytest

from panelwise.cli import COMMANDS, fit
from panelwise.cli.common.paths import save
from panelwise_analysis.models.options import FitOptions
from tests.cli.commands import run
from tests.support import ROOT, study_path

NEC, WEIGHTS = study_path("nec.yaml"), study_path("nec-weights.csv")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(command):
    assert f"usage: panelwise {command}" in run(command, "--help").out
    assert f"`{command}" in (ROOT / "docs/automate/commands.md").read_text(encoding="utf-8")


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from panelwise.cli import main\n"
        "for words in [], ['design'], ['fit'], ['assess']: main([*words, '--help'])\n"
        "sys.exit(bool({'numpy', 'pydantic', 'sqlalchemy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_the_choices_of_fit_are_those_of_the_library():
    fields = FitOptions.model_fields
    assert get_args(fields["model"].annotation) == fit.KINDS
    assert get_args(fields["estimator"].annotation) == fit.ESTIMATORS


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "required"),
        (["import-model", NEC, "absent.csv"], "absent.csv: No such file"),
        (["import-model", NEC, ROOT], "directory"),
        (["import-model", WEIGHTS, NEC], "nec-weights.csv: a study is a set of keys"),
        (["import-model", NEC, NEC], "nec.yaml"),
        (["assess", NEC, WEIGHTS], "not valid JSON"),
        (["design", NEC, "--scenarios", "-3"], "whole number"),
        (["design", NEC, "--scenarios", "3"], "22"),
    ],
)
def test_bad_input_exits_2_with_the_cause(words, message):
    assert message in run(*words, status=2).err


@pytest.mark.parametrize(("name", "message"), [("m.pdf", "Use .json"), ("no/m.json", "folder")])
def test_the_output_is_checked_before_any_input_is_read(tmp_path, name, message):
    assert message in run("fit", "absent", "absent", "-o", tmp_path / name, status=2).err


def test_an_input_is_never_written_over_even_through_a_link(tmp_path):
    cases, link = tmp_path / "cases.csv", tmp_path / "link.csv"
    cases.write_text("kept")
    link.symlink_to(cases)
    assert "is an input" in run("assess", "model.json", cases, "-o", link, status=2).err
    assert cases.read_text() == "kept"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def parts():
        yield b"half"
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(OSError, match=r"model\.json"):
        save(path, parts())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    save(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
