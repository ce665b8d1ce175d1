import json
import re
import shlex
import shutil

from tests.cli.commands import rows_of, run
from tests.support import ROOT


def test_the_tutorials_commands_run_and_give_what_it_says(tmp_path, monkeypatch):
    text = (ROOT / "docs/study/tutorial.md").read_text(encoding="utf-8")
    lines = "".join(re.findall("```sh\n(.*?)```", text, re.DOTALL)).splitlines()
    monkeypatch.chdir(tmp_path)
    said = []
    # In this process, since starting one for each command would take longer than the commands.
    for program, *words in map(shlex.split, filter(None, lines)):
        if program == "cp":
            for path in ROOT.glob(words[0]):
                shutil.copy(path, tmp_path)
        elif program == "panelwise":
            said.append(run(*words).out)
    assert len(said) == 8
    assert [row["simulated"] for row in rows_of(tmp_path / "answers.csv")] == ["yes"] * 525
    assert json.loads((tmp_path / "model.json").read_bytes())["estimator"] == "bayes"
    assert "simulated" in (tmp_path / "report.html").read_text(encoding="utf-8")
    shares = [int(share) for share in re.findall(r"in this case is (\d+)%", said[4])]
    assert 45 < shares[0] < 80
    assert shares[1] < 15
    assert "Most worth finding out: Interpretation of cerebral ultrasound" in said[4]
    assert [row["low"] for row in rows_of(tmp_path / "assessed.csv")] == [""] * 3
