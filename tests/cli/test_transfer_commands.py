import json
from dataclasses import replace

import numpy as np
import pytest

from panelwise.files.answers import answer_rows
from panelwise.files.models import write_model
from panelwise.files.writing import write_table
from tests.analysis.made_models import nec, plain
from tests.analysis.made_panels import two_groups
from tests.cli.commands import run
from tests.support import make_study, study_path

STUDY, WEIGHTS = nec()
A = {"id": "a", "levels": [0, 10]}


@pytest.fixture
def files(tmp_path):
    """The model, and answers of two centres in which the first expert always says yes."""
    answers = two_groups(STUDY, WEIGHTS, (6, 6), 35, 0, constant=-2.5)
    answers = replace(answers, choice=np.where(answers.expert == 0, 1, answers.choice), groups=None)
    header, rows = answer_rows(STUDY, answers)
    rows = [[*row, "ab"[e // 6]] for row, e in zip(rows, answers.expert, strict=True)]
    (tmp_path / "answers.csv").write_bytes(write_table([*header, "centre"], rows, "answers.csv"))
    (tmp_path / "model.json").write_bytes(write_model(plain(STUDY, WEIGHTS)))
    return tmp_path / "model.json", tmp_path / "answers.csv"


def test_panel_flags_an_expert_and_shows_their_own_weights(files, tmp_path):
    printed = run("panel", *files)
    assert "Krippendorff" in printed.out
    assert "simulated" in printed.err
    run("panel", *files, "-o", tmp_path / "panel.json")
    first = json.loads((tmp_path / "panel.json").read_text())["experts"][0]
    assert first["flags"][0]["code"] == "same_answer"
    assert "Sex: Girl" in run("panel", *files, "--expert", first["expert"]).out


def test_groups_needs_a_column_and_finds_the_stricter_centre(files, tmp_path):
    words = "groups", study_path("nec.yaml"), files[1]
    assert "--group" in run(*words, status=2).err
    assert "In any way p = 0.0" in run(*words, "--group", "centre").out
    run(*words, "--group", "centre", "-o", tmp_path / "groups.json")
    a, b = json.loads((tmp_path / "groups.json").read_text())["groups"]
    assert a["yes_share"] > b["yes_share"] + 0.2


def test_score_prints_what_it_writes(files, tmp_path):
    run("score", *files, "-o", tmp_path / "score.json")
    scores = json.loads((tmp_path / "score.json").read_text())["scores"]
    assert (scores["n"], scores["units"]) == (420, 12)
    assert f"Brier score {scores['brier']['value']:.3f}" in run("score", *files).out


def test_decisions_made_without_the_assessment_update_a_model(tmp_path):
    model, table, updated = (tmp_path / name for name in ("m.json", "d.csv", "u.json"))
    model.write_bytes(write_model(plain(make_study(A), [0, 0])))
    table.write_text("a,decision,saw_assessment\n2.5,yes,no\nunknown,yes,no\n" + "0,no,yes\n" * 9)
    for more, sign in (((), 1), (("--include-seen",), -1)):
        printed = run("decisions", model, table, "-o", updated, *more).out
        assert f"{11 if more else 2} of 11 decisions count" in printed
        assert sign * json.loads(updated.read_text())["weights"][0]["estimate"] > 0
    assert "weight" in run("decisions", model, table, "--weight", "0", status=2).err


def test_the_commands_say_when_a_value_is_beyond_the_levels(tmp_path):
    model, table = tmp_path / "m.json", tmp_path / "d.csv"
    model.write_bytes(write_model(plain(make_study(A | {"accepts": [0, 50]}), [0, 0])))
    table.write_text("a,decision\n25,yes\n5,no\n")
    assert "In 1 of the decisions a is beyond" in run("decisions", model, table).err
    printed = run("assess", model, table).out
    assert printed.count("25 (outside the study, taken as 10)") == printed.count("taken as") == 1
    assert "outside the study" in run("assess", model, table, "-o", tmp_path / "out.csv").err


def test_in_a_table_of_picks_no_chosen_row_is_the_opt_out(tmp_path):
    model, table, updated = (tmp_path / name for name in ("m.json", "d.csv", "u.json"))
    model.write_bytes(write_model(plain(make_study(A, options=2, opt_out="Nobody"), [0, 0])))
    table.write_text("case,option,a,chosen\n1,1,0,0\n1,2,10,0\n")
    run("decisions", model, table, "-o", updated)
    assert json.loads(updated.read_text())["weights"][0]["estimate"] > 0
    table.write_text("case,option,a,chosen\n1,1,0,1\n1,2,10,1\n")
    assert "exactly one" in run("decisions", model, table, status=2).err
