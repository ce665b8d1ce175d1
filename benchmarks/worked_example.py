"""Print the output that the guide to planning and reading a study quotes.

Fifteen simulated experts differ around the NEC paper's weights. Twelve of them also hold a veto,
which is invented so that there is a pattern to read.
"""

import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import EXAMPLES

VETO = {"lung_function": "Weak", "hemodynamic_status": "Unstable despite maximal support"}
HOLDERS = {f"Simulated expert {number}" for number in range(1, 13)}


def add_veto(answers: Path) -> None:
    with answers.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        if row["expert"] in HOLDERS and VETO.items() <= row.items():
            row["answer"] = "no"
    with answers.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main(folder: Path) -> None:
    def panelwise(command: str) -> None:
        print(f"$ panelwise {command}", flush=True)
        subprocess.run(
            [sys.executable, "-m", "panelwise", *command.split()], cwd=folder, check=True
        )

    for path in EXAMPLES.glob("nec*"):
        shutil.copy(path, folder)
    panelwise("plan nec.yaml --experts 15 --scenarios 35 --method efficient --target 0.05")
    panelwise("design nec.yaml --scenarios 35 --blocks 15 --core 7 -o design.csv")
    panelwise("simulate nec.yaml design.csv nec-weights.csv --experts 15 -o answers.csv")
    add_veto(folder / "answers.csv")
    panelwise("fit nec.yaml answers.csv -o model.json")
    panelwise("assess model.json nec-cases.csv")
    panelwise("report model.json -o report.html")
    print(f"The model and its report are in {folder}")


if __name__ == "__main__":
    main(Path(tempfile.mkdtemp(prefix="worked-example-")))
