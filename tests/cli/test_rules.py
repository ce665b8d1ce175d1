import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.analysis.rule_cases import ward_csv
from tests.cli.commands import rows_of, run
from tests.support import study_path

OUTCOME = ("--outcome", "admitted", "--positive", "yes")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "ward.csv").write_bytes(ward_csv())
    for method in ("fft", "score"):
        run(
            "rules",
            folder / "ward.csv",
            *OUTCOME,
            "--method",
            method,
            "-o",
            folder / f"{method}.json",
        )
    return folder


def made(tmp_path, text, *words, status=0):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    out = tmp_path / "rule.json"
    result = run(
        "rules", tmp_path / "t.csv", "--method", "maxval", *words, "-o", out, status=status
    )
    return result if status else json.loads(out.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("method", "way"), [("fft", "path"), ("score", "points")])
def test_assess_applies_a_rule_as_its_own_counts_say(folder, tmp_path, method, way):
    rule = json.loads((folder / f"{method}.json").read_text(encoding="utf-8"))
    for name in ("out.csv", "out.json"):
        run("assess", folder / f"{method}.json", folder / "ward.csv", "-o", tmp_path / name)
    rows, records = rows_of(tmp_path / "out.csv"), json.loads((tmp_path / "out.json").read_bytes())
    assert [row["decision"] for row in rows] == [record["decision"] for record in records]
    assert all(row[way] and (row["provisional"] == "yes") == (not row["share"]) for row in rows)
    assert all(0 <= float(row["share"]) <= 1 for row in rows if row["share"])
    right = sum(row["decision"] == row["admitted"] for row in rows)
    assert right == rule["training"]["accuracy"]["count"]


def test_applying_a_rule_imports_no_heavy_library(folder):
    script = (
        "import sys; from panelwise.cli import main; assert not main(sys.argv[1:]);"
        "assert not {'sklearn', 'numba', 'scipy', 'sqlalchemy'} & set(sys.modules)"
    )
    words = ["assess", folder / "score.json", folder / "ward.csv"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True)


def test_columns_that_identify_a_case_are_no_cues_and_stay_out_of_the_rule(folder):
    result = run("rules", folder / "ward.csv", *OUTCOME, "--method", "zigzag")
    assert "'patient id' (it identifies cases); 'name' (it has too many" in result.err
    assert "Splitting profile" in result.out
    assert "Simulated patient" not in (folder / "fft.json").read_text(encoding="utf-8")


def test_a_column_that_only_seems_to_identify_cases_can_be_kept(tmp_path):
    text = "Case number,y\n" + "".join(f"{x},{int(x > 4)}\n" for x in (1, 7, 2, 8, 3, 9))
    words = ("--outcome", "y", "--positive", "1")
    assert "identifies cases" in made(tmp_path, text, *words, status=2).err
    assert made(tmp_path, text, *words, "--keep", "case number")["cues"][0]["id"] == "Case number"


def test_assess_names_a_value_beyond_the_cases_that_a_rule_was_learnt_from(folder, tmp_path):
    (tmp_path / "new.csv").write_text("age,crp,fever,ward\n12,40,no,A\n60,40,no,A\n")
    words = ("assess", folder / "score.json", tmp_path / "new.csv")
    note = "age is outside the range of the table's cases, 20 to 95."
    assert note in " ".join(run(*words).out.split())
    run(*words, "-o", tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert [(r["outside"], note in r["note"]) for r in rows] == [("yes", True), ("no", False)]


def test_the_positive_value_is_named_and_never_guessed(tmp_path):
    text = "x,y\n" + "".join(f"{x},{int(x > 4)}\n" for x in (1, 7, 2, 8, 3, 9))
    assert "name the value" in made(tmp_path, text, "--outcome", "y", status=2).err
    assert (
        "Use one of '0', '1'"
        in made(tmp_path, text, "--outcome", "y", "--positive", "2", status=2).err
    )
    assert made(tmp_path, text, "--outcome", "y", "--positive", "1")["classes"] == ["0", "1"]
    assert made(tmp_path, text, "--outcome", "y", "--positive", "0")["classes"] == ["1", "0"]


def test_a_dutch_spreadsheet_gives_the_same_rule(tmp_path):
    plain = ward_csv().decode()
    dutch = "Afdeling 3\n\n" + plain.replace(",", ";").replace(".", ",").replace(";;", ";NA;")
    assert made(tmp_path, dutch, *OUTCOME)["body"] == made(tmp_path, plain, *OUTCOME)["body"]


def test_a_stray_text_among_numbers_is_named_and_not_made_a_level(tmp_path):
    text = ward_csv().decode() + "\n9,Simulated patient,<18,5,no,A,no"
    assert "row 122, age" in made(tmp_path, text, *OUTCOME, status=2).err


def test_rows_that_a_split_column_marks_as_test_are_not_learned_from(tmp_path):
    header, *rows = ward_csv().decode().splitlines()
    lines = [f"{row},{'test' if n >= 80 else 'train'}" for n, row in enumerate(rows)]
    rule = made(tmp_path, "\n".join([f"{header},split", *lines]), *OUTCOME)
    alone = made(tmp_path, "\n".join([header, *rows[:80]]), *OUTCOME)
    assert (rule["words"], rule["held_out"]["accuracy"]["of"]) == (alone["words"], 40)


def test_the_ending_chooses_a_card_or_a_picture_and_users_text_stays_text(folder, tmp_path):
    for name in ("card.html", "tree.svg", "tree.png"):
        run("rules", folder / "fft.json", "--title", "<b>Ward & $3$", "-o", tmp_path / name)
    assert "&lt;b&gt;Ward &amp; $3$" in (tmp_path / "card.html").read_text(encoding="utf-8")
    assert "<b>Ward & $3$" in list(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")


def test_a_rule_of_a_model_says_what_it_loses(tmp_path):
    model = tmp_path / "model.json"
    run("import-model", study_path("nec.yaml"), study_path("nec-weights.csv"), "-o", model)
    result = run("rules", model, "--method", "tree")
    assert "Gain (bits)" in result.out
    assert "would advise as the full model does" in result.out
    assert "no table" in run("rules", model, *OUTCOME, status=2).err


def test_compare_writes_a_table_and_a_chart(folder, tmp_path):
    words = ("compare", folder / "ward.csv", *OUTCOME, "--splits", 2, "--method", "zigzag")
    run(*words, "--method", "cart", "--medians", "-o", tmp_path / "c.csv")
    rows = rows_of(tmp_path / "c.csv")
    assert [(r["method"], r["share"]) for r in rows[:3]] == [
        ("cart", "0.15"),
        ("zigzag", "0.15"),
        ("cart", "0.5"),
    ]
    run(*words, "-o", tmp_path / "c.svg")
    assert "Trained on 90% (108 cases)" in (tmp_path / "c.svg").read_text(encoding="utf-8")
    assert "methods" in run(*words, "--method", "forest", status=2).err
