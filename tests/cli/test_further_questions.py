import csv
import io
import json

import pytest
from markupsafe import Markup

from panelwise.files.studies import write_study
from panelwise_design import parse_study
from tests.cli.commands import rows_of, run
from tests.questions import ASKS_MORE, CHANCE, answers_table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.yaml").write_text(write_study(parse_study(ASKS_MORE)))


def test_one_fit_and_one_assessment_cover_every_question(tmp_path):
    (tmp_path / "answers.csv").write_bytes(answers_table())
    (tmp_path / "cases.csv").write_text("age,fever,support\n70,Yes,None\n")
    fit = "fit", "study.yaml", "answers.csv", "--estimator", "ml", "--exclude", "Simulated expert 2"
    assert f"“{CHANCE['question']}” has no model" in run(*fit, "-o", "all.json").err
    assert "skipped" in run(*fit, "--question", "call", "-o", "call.json").err
    whole, call = (json.loads((tmp_path / name).read_text()) for name in ("all.json", "call.json"))
    assert whole["also"] == [call]
    assert "Did you mean 'call'" in run(*fit, "--question", "cal", status=2).err
    run("assess", "all.json", "cases.csv", "-o", "all.csv")
    run("assess", "all.json", "cases.csv", "--question", "call", "-o", "call.csv")
    (both,), (alone,) = rows_of(tmp_path / "all.csv"), rows_of(tmp_path / "call.csv")
    assert both["call_probability"] == alone["probability"] != both["probability"]
    assert "Would you call the family?" in run("assess", "all.json", "cases.csv").out
    assert "call the family" in run("report", "all.json", "--question", "call").out


@pytest.mark.parametrize("named_by", ["Variable / Field Name", "Field Label"])
def test_a_survey_tool_asks_every_question_and_its_export_reads_back(tmp_path, named_by):
    design = "scenario,age,fever,support\n1,40,No,None\n2,80,Yes,Full\n"
    (tmp_path / "design.csv").write_text(design)
    run("export-survey", "study.yaml", "design.csv", "--to", "redcap", "-o", "form.csv")
    asked = rows_of(tmp_path / "form.csv")[2:]
    assert [field["Field Type"] for field in asked] == ["radio", "radio", "text"] * 2
    header = [Markup(field[named_by]).striptags() for field in asked]
    csv.writer(text := io.StringIO()).writerows([["record_id", *header], [7, 1, 0, 35, 0, "", 80]])
    (tmp_path / "export.csv").write_text(text.getvalue())
    run("import-answers", "study.yaml", "design.csv", "export.csv", "-o", "answers.csv")
    given = [(r["answer"], r["call"], r["chance"]) for r in rows_of(tmp_path / "answers.csv")]
    assert given == [("yes", "no", "35"), ("no", "", "80")]
