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
_RISK = "{kind: number, low: 0, high: 100, unit: '%'}"
_VARIANTS = {
    "sure": "response: {kind: yes_no, certainty: true}",
    "rating": "response: {kind: scale, answers: [1, 2, 3, 4, 5, 6, 7, 8, 9], yes_from: 7}",
    "risk": f"response: {_RISK}",
    "action": "response: {kind: choice, answers: [Home, Observe, Scan]}",
    "further": f"""
also: [{{id: bleed, question: How likely is a bleed, response: {_RISK}}}]
knockouts:
  - {{when: "thinner == 'Anticoagulant' and alert == 'Confused'", answer: "yes", reason: Always}}
""",
}
STUDIES |= {name: STUDIES["scan"] + more for name, more in _VARIANTS.items()}


class Inputs:
    """One study at one size: as values, as files in `folder`, and answered on the server."""

    def __init__(self, name, scale, api, folder):
        self.scale, self.api, self.folder, self.id = scale, api, folder, folder.name
        self.path, self.experts = f"/studies/{self.id}", 20 * scale
        self.text = f"id: {self.id}{STUDIES[name]}".encode()
        self.study = study = read_study(self.text)
        self.values = random_cases(study.model_copy(update={"knockouts": ()}), 1000 * scale, seed=2)
        self.cases = [case_of(study, row) for row in self.values]
        block = np.arange(4).repeat(SCENARIOS)
        levels = ProfileSpace(study).sample_scenarios(len(block), np.random.default_rng(1))
        self.panel, *others = map(self._panel, map(study.asking, study.question_ids))
        self.answers = answers = self.panel.answer(study.values(levels), block=block)
        self.grouped = replace(answers, groups=tuple("abc"[e % 3] for e in range(self.experts)))
        further = {
            question: own.answer_rows(answers.expert, answers.values).number.tolist()
            for question, own in zip(study.question_ids[1:], others, strict=True)
        }
        rows = answer_rows(study, self.grouped, extra=further)
        self.table = write_table(*rows, ".csv")
        api.post("/studies", content=self.text)
        people = zip(answers.expert_ids, self.grouped.groups, strict=True)
        listed = write_table(["name", "group"], list(people), ".csv")
        api.post(f"{self.path}/experts/import", content=listed)
        api.post(f"{self.path}/answers", content=self.table)
        self.decided = self.panel.choose(0, self.values[: 100 * scale], np.random.default_rng(3))
        decisions = [study.choices[choice] for choice in self.decided]
        holes = np.random.default_rng(4).random(self.values.shape) < 0.05
        self.holed = np.where(holes, np.nan, self.values)
        self.holed_cases = [case_of(study, row) for row in self.holed]
        self.files = {
            "study.yaml": self.text,
            "answers.csv": self.table,
            "answers.xlsx": write_table(*rows, ".xlsx"),
            "design.csv": write_table(*design_rows(study, Design(levels, block)), ".csv"),
            "export.csv": self._export(block),
            "one.csv": table_of_cases(study, self.values[:1]),
            "cases.csv": table_of_cases(study, self.values),
            "cases.xlsx": table_of_cases(study, self.values, ending=".xlsx"),
            "holed.csv": table_of_cases(study, self.holed),
        }
        if not study.option_names:
            self.files["decisions.csv"] = table_of_cases(
                study, self.values[: len(decisions)], decisions
            )
        folder.mkdir()
        for file, data in self.files.items():
            (folder / file).write_bytes(data)
        self.default = self.model = None

    def fit(self, **options):
        """On the server. The default fit is kept for `publish`, since it takes seconds."""
        self.fitted = self.api.job(f"{self.path}/models", options)["id"]
        self.default = self.default if options else self.fitted

    def publish(self):
        """The default model: on the server, as `model`, and as a file."""
        if self.model:
            return
        if not self.default:
            self.fit()
        self.api.post(f"{self.path}/publish", {"model": self.default})
        self.model_path = f"{self.path}/models/{self.default}"
        saved = self.api.send("GET", f"{self.model_path}/file").content
        (self.folder / "model.json").write_bytes(saved)
        self.model = read_model(saved)

    def copy(self, name):
        """The path of a new draft of the study."""
        self.api.post("/studies", self.study.document() | {"id": f"{self.id}-{name}"})
        return f"{self.path}-{name}"

    def _panel(self, study):
        """Each term moves the log-odds by about a half, in its factor's direction."""
        coding = Coding(study)
        spread = coding.profile_rows(self.values).reshape(-1, len(coding.terms)).std(axis=0)
        weights = study.kind.neutral(len(spread))
        for factor, columns in zip(self.study.factors, coding.factor_columns, strict=True):
            size = -0.5 if factor.direction == "lowers" else 0.5
            weights[columns] = size / np.where(spread[columns] > 0, spread[columns], np.inf)
        return simulate_panel(study, weights, self.experts, constant=float(study.kind.options > 1))

    def _export(self, block):
        """The answers as a survey tool gives them: a row for each expert."""
        experts = np.arange(len(self.answers.expert_ids))
        cells = np.full((len(experts), len(block)), "", dtype=object)
        cells[experts[:, None] % 4 == block] = np.array(self.study.choices)[self.answers.choice]
        header = ["record_id", *(f"scenario_{n + 1}" for n in range(len(block)))]
        return write_columns(header, [experts + 1, *cells.T], ".csv")


def table_of_cases(study, values, decisions=None, ending=".csv"):
    options, count = study.option_names, len(values)
    levels = level_columns(study, values.reshape(-1, len(study.factors)))
    columns = dict(zip(study.factor_ids, levels, strict=True))
    if options:
        columns |= {"case": np.arange(count).repeat(len(options)), "option": options * count}
    if decisions:
        columns["decision"] = decisions
    return write_columns(list(columns), list(columns.values()), ending)
