"""Each further kind of answer, on files."""

import json

import pytest

from tests.cli.commands import rows_of, run
from tests.kinds import DOCUMENTS, weights_table

CASES = "age,fever,support,decision\n70,Yes,None,{}\n40,,Full,{}\n"


@pytest.mark.parametrize(
    ("kind", "columns", "decisions", "rule"),
    [
        ("choice", ["answer", "probability@Ward", "age_colour@Home"], ["Ward", "Home"], []),
        ("scale", ["probability", "verdict", "high@9"], [8, 2], []),
        ("words", ["probability", "low@High"], ["High", "Low"], ["--answer", "High"]),
        ("certainty", ["probability", "age_colour"], ["Admit", "no"], []),
        ("number", ["median", "low", "range_high"], ["80 %", 12.5], ["--answer", "50"]),
    ],
)
def test_a_kind_goes_from_a_design_to_real_decisions(tmp_path, kind, columns, decisions, rule):
    names = ("s.json", "w.csv", "d.csv", "a.csv", "m.json", "c.csv", "out.csv")
    study, weights, design, answers, model, cases, out = (tmp_path / name for name in names)
    study.write_text(json.dumps(DOCUMENTS[kind]))
    weights.write_text(weights_table(kind))
    cases.write_text(CASES.format(*decisions))
    run("design", study, "--scenarios", "12", "-o", design)
    run("simulate", study, design, weights, "--experts", "8", "-o", answers)
    assert "Fever" in run("fit", study, answers, "--estimator", "ml").out
    run("fit", study, answers, "--estimator", "ml", "-o", model)
    assert "Support at home" in run("assess", model, cases).out
    run("assess", model, cases, "-o", out)
    known, unknown = rows_of(out)
    assert all(known[column] for column in columns)
    assert "averaged over what is unknown" in unknown["note"]
    assert not unknown.get("verdict")
    assert "Each expert" in run("panel", model, answers).out
    assert "Age" in run("rules", model, *rule).out
    assert "2 of 2 decisions count" in run("decisions", model, cases).out
