import csv
import json

from tests.centres import centre_table
from tests.cli.commands import run
from tests.installation import SMALL, SMALL_WEIGHTS


def test_a_table_with_a_hospital_column_gives_each_hospital_its_share(tmp_path):
    study, answers, model, one, many, out = (
        tmp_path / name
        for name in ("study.json", "answers.csv", "model.json", "one.csv", "many.csv", "out.csv")
    )
    study.write_text(json.dumps(SMALL))
    answers.write_bytes(centre_table(SMALL, SMALL_WEIGHTS))
    one.write_text("age,fever,support\n60,No,Some\n")
    many.write_text("age,fever,support\n" + "60,No,Some\n" * 6)
    assert "share of their own: “North”" in run("fit", study, answers, "-o", model).out
    assert "The panel as a whole: Admit" in run("assess", model, one, "--group", "North").out
    assert "everyone" in run("assess", model, many, "--group", "North").out
    run("assess", model, many, "--group", "North", "-o", out)
    row = next(csv.DictReader(out.open(encoding="utf-8-sig")))
    assert row["group"] == "North"
    assert float(row["probability"]) > float(row["everyone_probability"]) + 0.1
    assert "none for “Hamlet”" in run("assess", model, many, "--group", "Hamlet", "-o", out).err
