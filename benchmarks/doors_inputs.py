"""The studies that `benchmarks.doors` works on. They are made up, and used nowhere else."""

from dataclasses import replace

import numpy as np

from panelwise.files.answers import answer_rows
from panelwise.files.designs import design_rows
from panelwise.files.factors import level_columns
from panelwise.files.models import read_model
from panelwise.files.studies import read_study
from panelwise.files.writing import write_columns, write_table
from panelwise.presentation.assessments.cases import case_of
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, ProfileSpace
from panelwise_design.designs import Design

SCENARIOS = 24
STUDIES = {
    "scan": """
title: A scan after a fall
question: Would you order a scan?
factors:
  - {id: age, levels: [50, 65, 80, 95], coding: linear, direction: raises}
  - {id: hours, levels: [1, 4, 12, 48], coding: log, direction: lowers}
  - {id: thinner, levels: [Neither, Antiplatelet, Anticoagulant], direction: raises}
  - {id: alert, levels: [Fully, Drowsy, Confused], direction: raises}
  - {id: vomited, levels: [Never, Once, Often], coding: steps, direction: raises}
  - {id: wound, levels: [Absent, Present]}
  - {id: witnessed, levels: [Seen, Unseen]}
  - {id: lives, levels: [Alone, Family, Care home]}
forbid: age <= 50 and lives == 'Care home'
""",
    "bed": """
title: The last rehabilitation bed
question: Who gets the bed?
options: [First, Second, Third]
opt_out: Nobody
nests: {Early: [First, Second]}
factors:
  - {id: age, levels: [45, 60, 75], coding: linear, direction: lowers}
  - {id: waited, levels: [2, 7, 21], coding: linear, direction: raises}
  - {id: gain, levels: [Small, Fair, Large], coding: steps, direction: raises, sacred: true}
  - {id: carer, levels: [Absent, Present], direction: lowers}
  - {id: stay, levels: [2, 4, 8], coding: linear, direction: lowers}
""",
}


class Inputs:
    """One study at one size: as values, as files in `folder`, and published on the server."""

    def __init__(self, name, scale, api, folder):
        self.scale, self.api, self.folder = scale, api, folder
        self.id = f"{name}-{scale}"
        self.path = f"/studies/{self.id}"
        self.text = f"id: {self.id}{STUDIES[name]}".encode()
        self.study = study = read_study(self.text)
        self.values = random_cases(study, 1000 * scale, seed=2)
        self.cases = [case_of(study, row) for row in self.values]
        experts = 20 * scale
        panel = simulate_panel(
            study, self._weights(), experts, constant=float(study.kind.options > 1)
        )
        block = np.arange(4).repeat(SCENARIOS)
        levels = ProfileSpace(study).sample_scenarios(len(block), np.random.default_rng(1))
        self.answers = answers = panel.answer(study.values(levels), block=block)
        self.grouped = replace(answers, groups=tuple("abc"[e % 3] for e in range(experts)))
        self.table = write_table(*answer_rows(study, self.grouped), ".csv")
        self.decided = panel.choose(0, self.values[: 100 * scale], np.random.default_rng(3))
        api.post("/studies", content=self.text)
        people = zip(answers.expert_ids, self.grouped.groups, strict=True)
        listed = write_table(["name", "group"], list(people), ".csv")
        api.post(f"{self.path}/experts/import", content=listed)
        api.post(f"{self.path}/answers", content=self.table)
        model = api.job(f"{self.path}/models", {})["id"]
        api.post(f"{self.path}/publish", {"model": model})
        api.patch(f"{self.path}/decisions/settings", {"enabled": True})
        self.model_path = f"{self.path}/models/{model}"
        saved = api.send("GET", f"{self.model_path}/file").content
        self.model = read_model(saved)
        decisions = [study.choices[choice] for choice in self.decided]
        folder.mkdir()
        self.files = {
            "study.yaml": self.text,
            "answers.csv": self.table,
            "design.csv": write_table(*design_rows(study, Design(levels, block)), ".csv"),
            "export.csv": self._export(block),
            "model.json": saved,
            "one.csv": self._cases(1),
            "cases.csv": self._cases(len(self.values)),
            "decisions.csv": b"" if study.option_names else self._cases(len(decisions), decisions),
        }
        for file, data in self.files.items():
            (folder / file).write_bytes(data)

    def copy(self, name):
        """The path of a new draft of the study."""
        self.api.post("/studies", self.study.document() | {"id": f"{self.id}-{name}"})
        return f"{self.path}-{name}"

    def _weights(self):
        """Each term moves the log-odds by about a half, in its factor's direction."""
        coding = Coding(self.study)
        spread = coding.matrix(self.values).reshape(-1, len(coding.terms)).std(axis=0)
        weights = np.zeros(len(spread))
        for factor, columns in zip(self.study.factors, coding.factor_columns, strict=True):
            weights[columns] = (-0.5 if factor.direction == "lowers" else 0.5) / spread[columns]
        return weights

    def _export(self, block):
        """The answers as a survey tool gives them: a row for each expert."""
        experts = np.arange(len(self.answers.expert_ids))
        cells = np.full((len(experts), len(block)), "", dtype=object)
        cells[experts[:, None] % 4 == block] = np.array(self.study.choices)[self.answers.choice]
        header = ["record_id", *(f"scenario_{n + 1}" for n in range(len(block)))]
        return write_columns(header, [experts + 1, *cells.T], ".csv")

    def _cases(self, count, decisions=None):
        study, options = self.study, self.study.option_names
        levels = level_columns(study, self.values[:count].reshape(-1, len(study.factors)))
        columns = dict(zip(study.factor_ids, levels, strict=True))
        if options:
            columns |= {"case": np.arange(count).repeat(len(options)), "option": options * count}
        if decisions:
            columns["decision"] = decisions
        return write_columns(list(columns), list(columns.values()), ".csv")
