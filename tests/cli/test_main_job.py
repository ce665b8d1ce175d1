import json
import math

import numpy as np
import pytest

from panelwise.files.answers import answer_rows
from panelwise.files.designs import read_design
from panelwise.files.studies import read_study
from panelwise.files.tables import read_table
from panelwise.files.writing import write_table
from panelwise_analysis.simulation import simulate_panel
from tests.cli.commands import rows_of, run
from tests.support import load_study, load_weights, study_path

NEC, TRIAGE = study_path("nec.yaml"), study_path("triage.yaml")
SMALL = """id: small
title: Small
question: Treat?
factors:
  - {id: age, levels: [40, 60, 80], coding: linear, unit: years}
  - {id: frailty, levels: [None, Mild, Severe]}
  - {id: fever, levels: [No, Yes]}
"""


def loaded(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A design, simulated answers to it, and their model."""
    folder, study = tmp_path_factory.mktemp("job"), read_study(SMALL.encode())
    (folder / "study.yaml").write_text(SMALL)
    run("design", folder / "study.yaml", "--scenarios", 12, "-o", folder / "design.csv")
    design = read_design(study, read_table((folder / "design.csv").read_bytes())).design
    panel = simulate_panel(study, np.array([3, -0.04, -0.5, -1.5, 0.8]), 12)
    header, rows = answer_rows(study, panel.answer(study.values(design.levels)))
    rows = [(*row, f"centre {int(row[0].split()[-1]) % 4}") for row in rows]
    (folder / "answers.csv").write_bytes(write_table([*header, "centre"], rows, ".csv"))
    fit(folder, "-o", folder / "model.json")
    return folder


def fit(folder, *words, answers="answers.csv", status=0):
    return run("fit", folder / "study.yaml", folder / answers, *words, status=status)


def test_simulated_experts_take_blocks_in_turn_and_follow_the_weights(folder, tmp_path):
    design, weights, answers = (tmp_path / f"{name}.csv" for name in ("design", "weights", "out"))
    scenarios = ["7,1,40,None,Yes", "9,1,60,Mild,No", "12,2,80,Severe,Yes", "15,2,40,Mild,No"]
    design.write_text("\n".join(["scenario,block,age,frailty,fever", *scenarios]))
    terms = ["constant,-40", "age,0", "frailty=Mild,0", "frailty=Severe,0", "fever=Yes,80"]
    weights.write_text("\n".join(["term,estimate", *terms]))
    run("simulate", folder / "study.yaml", design, weights, "--experts", 3, "-o", answers)
    rows = rows_of(answers)
    assert [row["scenario"] for row in rows] == ["7", "9", "12", "15", "7", "9"]
    assert [row["answer"] for row in rows] == ["yes", "no"] * 3
    assert (rows[-1]["expert"], rows[-1]["simulated"]) == ("Simulated expert 3", "yes")


def test_a_seed_repeats_a_design_and_blocks_multiply_it(folder, tmp_path):
    words = ("design", folder / "study.yaml", "--scenarios", 6, "--blocks", 2, "--seed", 3)
    run(*words, "-o", tmp_path / "d.csv")
    assert "D-error" in run(*words, "-o", tmp_path / "d.json").out
    rows = rows_of(tmp_path / "d.csv")
    assert list(rows[0]) == ["scenario", "block", "age", "frailty", "fever"]
    assert [row["block"] for row in rows] == ["1"] * 6 + ["2"] * 6
    again = loaded(tmp_path / "d.json")["scenarios"]
    assert [{key: str(cell) for key, cell in row.items()} for row in again] == rows
    assert "Expected standard errors" in run(*words).out


def test_one_questionnaire_is_the_default_and_the_command_says_how_to_vary_it(folder, tmp_path):
    words = ("design", folder / "study.yaml", "--scenarios", 6, "-o", tmp_path / "d.csv")
    advice = run(*words).out.partition(": add ")[2].strip(".\n").split()
    assert len(rows_of(tmp_path / "d.csv")) == 6
    assert "which have 3 in common" in run(*words, *advice).out
    assert len(rows_of(tmp_path / "d.csv")) == 6 * int(advice[1])
    assert "--blocks" in run(*words, "--core", 2, status=2).err


def test_a_model_of_simulated_answers_says_so_at_every_step(folder, tmp_path):
    model = loaded(folder / "model.json")
    assert (model["simulated"], model["fit"]["n"], model["fit"]["experts"]) == (True, 144, 12)
    assert "simulated" in fit(folder).out
    assert "left out of the fit, it expected" in fit(folder, "-o", tmp_path / "m.json").out
    assert "simulated" in run("assess", folder / "model.json", folder / "design.csv").out
    run("assess", folder / "model.json", folder / "design.csv", "-o", tmp_path / "a.csv")
    assert "simulated" in rows_of(tmp_path / "a.csv")[0]["note"]


def test_the_options_of_fit_reach_the_model(folder, tmp_path):
    words = ("--group", "centre", "--exclude", "Simulated expert 2", "--estimator", "firth")
    fit(folder, *words, "--seed", 7, "-o", tmp_path / "m.json")
    model = loaded(tmp_path / "m.json")
    assert (model["estimator"], model["options"]["seed"]) == ("firth", 7)
    assert [model["fit"][key] for key in ("experts", "cluster", "clusters")] == [11, "group", 4]


def test_a_panel_without_its_experts_is_refused_or_said_to_count_as_one(folder):
    rows = rows_of(folder / "answers.csv")
    header = ["age", "frailty", "fever", "answer"]
    (folder / "bare.xlsx").write_bytes(
        write_table(header, [map(r.get, header) for r in rows], ".xlsx")
    )
    assert "expert: this column is missing" in fit(folder, answers="bare.xlsx", status=2).err
    assert "no 'expert' column" in fit(folder, "--estimator", "ml", answers="bare.xlsx").out


def test_the_published_weights_give_the_papers_importance_and_a_probability(tmp_path):
    model, cases = tmp_path / "nec.json", tmp_path / "cases.csv"
    words = ("import-model", NEC, study_path("nec-weights.csv"))
    assert "Parental preferences 13.0%" in run(*words).out
    run(*words, "-o", model)
    study = load_study("nec")
    first = [factor.levels[0] for factor in study.factors]
    cases.write_bytes(write_table(["patient", *study.factor_ids], [["=A1", *first]], ".csv"))
    run("assess", model, cases, "-o", tmp_path / "out.csv")
    (row,) = rows_of(tmp_path / "out.csv")
    assert list(row)[:18] == ["patient", *study.factor_ids, "probability", "low", "high"]
    constant = load_weights("nec-weights", study).estimate[0]
    assert float(row["probability"]) == pytest.approx(1 / (1 + math.exp(-constant)))
    assert (row["patient"], row["low"], row["birth_weight_colour"]) == ("'=A1", "", "red")
    assert "Gestational age 24 weeks -1.59 red" in run("assess", model, cases).out


def test_every_kind_of_output_holds_the_same_assessment(folder, tmp_path):
    cases = tmp_path / "cases.csv"
    cases.write_text("Age;Frailty;Fever\n72,5 years;none;Y\n50;;N\n")
    for name in ("a.json", "a.csv", "a.xlsx"):
        result = run("assess", folder / "model.json", cases, "-o", tmp_path / name)
        assert "unknown factors" in result.err
    records = loaded(tmp_path / "a.json")
    assert [[f["value"] for f in r["factors"]] for r in records] == [
        [72.5, "None", "Yes"],
        [50, None, "No"],
    ]
    for name in ("a.csv", "a.xlsx"):
        table = read_table((tmp_path / name).read_bytes())
        for key in ("probability", "low", "high"):
            assert table.numbers(table.require(key)) == pytest.approx([r[key] for r in records])


def test_one_bad_case_writes_nothing(folder, tmp_path):
    cases = tmp_path / "cases.csv"
    cases.write_text("age,frailty,fever\n60,None,No\n6,None,No\n60,Mid,No\n")
    result = run("assess", folder / "model.json", cases, "-o", tmp_path / "a.csv", status=2)
    assert "cases.csv, row 3, age: 6 is outside 40 to 80 years" in result.err
    assert "row 4, frailty: 'Mid' is not a level. Did you mean 'Mild'?" in result.err
    assert list(tmp_path.iterdir()) == [cases]


def test_a_pick_one_design_can_be_assessed_as_it_stands(tmp_path):
    weights, design, model = study_path("triage-bayes.csv"), tmp_path / "d.csv", tmp_path / "m.json"
    run("design", TRIAGE, "--scenarios", 8, "--prior", weights, "-o", design)
    run("import-model", TRIAGE, weights, "-o", model)
    run("assess", model, design, "-o", tmp_path / "a.csv")
    shares = np.array([float(row["probability"]) for row in rows_of(tmp_path / "a.csv")])
    assert shares.reshape(8, 3).sum(axis=1) == pytest.approx(1)
    assert "likeliest option" in run("assess", model, design).out


def test_answers_come_back_from_a_survey_tool_and_draft_a_study(folder, tmp_path):
    study, design, answers = folder / "study.yaml", folder / "design.csv", tmp_path / "a.csv"
    run("export-survey", study, design, "--to", "redcap", "-o", tmp_path / "dictionary.csv")
    names = [row["Variable / Field Name"] for row in rows_of(tmp_path / "dictionary.csv")][2:]
    export = tmp_path / "export.csv"
    export.write_bytes(write_table(["record_id", *names], [[1, *[1, 2] * 6]], ".csv"))
    assert "--yes 1 --no 2" in run("import-answers", study, design, export, status=2).err
    run("import-answers", study, design, export, "--yes", 1, "--no", 2, "-o", answers)
    expected = zip(rows_of(design), ["yes", "no"] * 6, strict=True)
    assert rows_of(answers) == [{"expert": "1", **row, "answer": said} for row, said in expected]
    run("draft-study", answers, "-o", tmp_path / "draft.yaml")
    assert "levels: [40, 60, 80]" in (tmp_path / "draft.yaml").read_text()
    assert "exists" in run("draft-study", answers, "-o", tmp_path / "draft.yaml", status=2).err


def test_a_design_from_elsewhere_is_set_beside_ours(tmp_path):
    study, design = tmp_path / "study.yaml", tmp_path / "design.csv"
    factors = "".join(f"  - {{id: {name}, levels: [0, 1]}}\n" for name in "abc")
    study.write_text(f"id: s\ntitle: T\nquestion: Q\nfactors:\n{factors}")
    design.write_text("a,b,c\n0,0,0\n1,0,0\n0,1,0\n0,0,1\n")
    run("evaluate-design", study, design, "-o", tmp_path / "r.json")
    # One factor at a time has a determinant of 1, and the half fraction one of 2, over 4 weights.
    assert loaded(tmp_path / "r.json")["efficiency"] == pytest.approx((1 / 2**2) ** (1 / 4))
    design.write_text("a,b,c\n" + "0,0,0\n1,0,0\n0,1,0\n0,0,1\n" * 3)
    assert "no design of ours" in run("evaluate-design", study, design).out


def test_models_are_compared_and_changes_suggested_on_the_same_answers(folder, tmp_path):
    files = folder / "study.yaml", folder / "answers.csv"
    words = ("compare-models", *files, "--models", "bayes", "logit", "nested")
    result = run(*words)
    assert "by BIC: Logit, maximum likelihood" in result.out
    assert "Nested logit: " in result.err
    run(*words, "-o", tmp_path / "c.json")
    compared = loaded(tmp_path / "c.json")["models"][0]
    assert compared["rho2"] == pytest.approx(loaded(folder / "model.json")["fit"]["rho2"])
    result = run("suggest", *files)
    assert "support none" in result.out
    assert "simulated" in result.err


def test_other_kinds_of_model_and_a_prior_are_reached_from_the_command_line(folder, tmp_path):
    saved = tmp_path / "m.json"
    fit(folder, "--model", "mixed", "--random", "constant, fever", "--draws", 50, "-o", saved)
    assert loaded(saved)["options"]["random"] == ["constant", "fever"]
    fit(folder, "--model", "latent", "--classes", 2, "-o", saved)
    assert len(loaded(saved)["classes"]) == 2
    fit(folder, "--prior", folder / "model.json", "-o", saved)
    assert loaded(saved)["estimator"] == "bayes"
