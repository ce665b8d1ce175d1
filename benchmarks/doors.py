"""Every feature at every door: `python -m benchmarks.doors [--cpu] [WORD ...]`.

A word picks the features whose name holds it. `--cpu` gives CPU time, for a busy machine.
"""

import os
import re
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.doors_inputs import SCENARIOS, Inputs
from benchmarks.processes import cpu_seconds, family, peak_megabytes, run_command
from benchmarks.tables import print_table
from panelwise.files.answers import read_answers
from panelwise.files.outcomes import read_case_table
from panelwise.files.studies import read_study
from panelwise.files.tables import read_table
from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.reports.formats import report_file
from panelwise.presentation.reports.journal import journal_report
from panelwise_analysis.adaptive import start_adaptive
from panelwise_analysis.fitting.comparison import compare_models
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.planning.sizes import plan
from panelwise_analysis.rules.comparison import ComparisonOptions, compare
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.transfer.groups import compare_groups
from panelwise_analysis.transfer.updating import update_model
from panelwise_design.designs import make_design
from tests.installation import Server, bearer

SCALES = (1, 10)


def get(path, **query):
    return lambda i: i.api.send("GET", path.format_map(vars(i)), params=query)


def job(path, **body):
    return lambda i: i.api.job(i.path + path, body)


def page(path):
    def show(i):
        reply = i.api.client.get(path.format_map(vars(i)), headers=bearer(i.api.key))
        reply.raise_for_status()

    return show


def survey(method, in_page):
    """One expert or ten answer everything, in a study that holds its imported answers."""

    def prepare(i):
        path = i.copy(f"{method}-{in_page}".lower())
        i.api.post(f"{path}/answers", content=i.table)
        made = i.api.job(f"{path}/designs", {"scenarios": SCENARIOS, "method": method})
        i.api.post(f"{path}/open", {"design": made["id"]})
        names = (f"expert-{e}" for e in range(i.scale))
        return [i.api.post(f"{path}/experts", {"name": name})["token"] for name in names]

    def answer(i, tokens):
        for me in map(i.api.using, tokens):
            for n in range(SCENARIOS):
                if in_page:
                    screen = me.client.get(
                        f"/survey/screen?position={n + 1}", headers=bearer(me.key)
                    )
                    shown = re.search(r'data-showing="(\w+)"', screen.text)[1]
                else:
                    shown = me.get("/survey/next")["scenario"]["id"]
                me.put(f"/survey/answers/{shown}", {"answer": i.study.choices[n % 2]})

    return prepare, answer


def decide(i):
    for case, choice in zip(i.cases, i.decided, strict=False):
        decision = {"case": case, "decision": i.study.choices[choice], "saw_assessment": False}
        i.api.post(f"{i.path}/decisions", decision)
    assert i.api.get(f"{i.path}/decisions/candidate", params={"wait": 120})["status"] == "done"


def case_table(i):
    query = {"outcome": "decision", "positive": "yes", "title": i.id}
    made = i.api.post("/case-tables", content=i.files["decisions.csv"], params=query)
    i.case_table = f"/case-tables/{made['id']}"


def own_cases(i):
    return read_case_table(read_table(i.files["decisions.csv"]), "decision", "yes").cases


def designing(study):
    return (
        study,
        lambda i: make_design(i.study, SCENARIOS, blocks=i.scale),
        f"design study.yaml --scenarios {SCENARIOS} --blocks {{scale}} -o out.csv",
        lambda i: i.api.job(f"{i.path}/designs", {"scenarios": SCENARIOS, "blocks": i.scale}),
        page("{path}/design"),
    )


def fitting(study, **options):
    words = " ".join(f"--{name} {value}" for name, value in options.items())
    return (
        study,
        lambda i: fit(i.study, i.answers, FitOptions(**options)),
        f"fit study.yaml answers.csv {words} -o out.json",
        lambda i: vars(i).update(fitted=i.api.job(f"{i.path}/models", options)["id"]),
        page("{path}/results?model={fitted}"),
    )


def assessing(study):
    return (
        study,
        lambda i: Recorder(i.model).assess(i.cases[0]),
        "assess model.json one.csv",
        lambda i: i.api.post(f"{i.path}/assessments", {"case": i.cases[0]}),
        lambda i: i.api.client.post(
            f"{i.path}/assess", json={"case": i.cases[0]}, headers=bearer(i.api.key)
        ).raise_for_status(),
    )


def batch(study):
    return (
        study,
        lambda i: Recorder(i.model).assessor.assess(i.values),
        "assess model.json cases.csv -o out.csv",
        lambda i: i.api.send("POST", f"{i.path}/assessments/batch", {"cases": i.cases}),
        None,
    )


def reporting(ending, shown=None):
    return (
        "scan",
        lambda i: report_file(journal_report(i.model), ending),
        f"report model.json -o out.{ending}",
        get("{model_path}/report", format=ending),
        shown,
    )


def ruling(method):
    return (
        "scan",
        lambda i: rule_from_model(i.model, RuleOptions(method=method)),
        f"rules model.json --method {method} -o out.json",
        lambda i: vars(i).update(rule=job("/rules", method=method)(i)["id"]),
        page("{path}/rules/{rule}"),
    )


# The study, then the library, the command line, the API and the pages. A door is None, a command's
# words, a function of the inputs, or a pair: what to prepare untimed, and what to do with that.
FEATURES = {
    "study": (
        "scan",
        lambda i: read_study(i.text),
        None,
        lambda i: i.copy("new"),
        page("{path}/define"),
    ),
    "design, efficient": designing("scan"),
    "design, pick-one": designing("bed"),
    "design, adaptive": (
        "scan",
        lambda i: start_adaptive(i.study, SCENARIOS),
        None,
        job("/designs", scenarios=SCENARIOS, method="adaptive"),
        page("{path}/design"),
    ),
    "plan": (
        "scan",
        lambda i: plan(i.study, experts=20 * i.scale, scenarios=SCENARIOS),
        f"plan study.yaml --experts {{experts}} --scenarios {SCENARIOS}",
        lambda i: get("{path}/plan", experts=20 * i.scale, scenarios=SCENARIOS)(i),
        None,
    ),
    **{
        f"survey, {method}": ("scan", None, None, survey(method, False), survey(method, True))
        for method in ("efficient", "adaptive")
    },
    "import answers": (
        "scan",
        lambda i: read_answers(i.study, read_table(i.table)),
        "import-answers study.yaml design.csv export.csv -o out.csv",
        (lambda i: i.copy("import"), lambda i, to: i.api.post(f"{to}/answers", content=i.table)),
        page("{path}-import/field"),
    ),
    "fit, default": fitting("scan"),
    "fit, default, pick-one": fitting("bed"),
    **{f"fit, {name}": fitting("scan", estimator=name) for name in ("ml", "firth")},
    **{f"fit, {name}": fitting("scan", model=name) for name in ("mixed", "latent")},
    **{f"fit, {name}": fitting("bed", model=name) for name in ("nested", "regret", "taboo")},
    "compare models": (
        "scan",
        lambda i: compare_models(i.study, i.answers),
        "compare-models study.yaml answers.csv",
        job("/comparisons"),
        page("{path}/results/models"),
    ),
    "suggest": (
        "scan",
        lambda i: suggest_terms(i.study, i.answers),
        "suggest study.yaml answers.csv",
        job("/suggestions"),
        page("{path}/results/models"),
    ),
    "panel": (
        "scan",
        lambda i: diagnose_panel(i.study, i.answers, i.model),
        "panel model.json answers.csv",
        get("{model_path}/panel"),
        page("{path}/results/panel"),
    ),
    "groups": (
        "scan",
        lambda i: compare_groups(i.study, i.grouped),
        "groups study.yaml answers.csv --group group",
        get("{path}/groups", group="group"),
        page("{path}/groups?group=group"),
    ),
    "real decisions": (
        "scan",
        lambda i: update_model(i.model, i.values[: len(i.decided)], i.decided, 1.0),
        "decisions model.json decisions.csv -o out.json",
        decide,
        page("{path}/decisions"),
    ),
    "assess one": assessing("scan"),
    "assess one, pick-one": assessing("bed"),
    "assess a batch": batch("scan"),
    "assess a batch, pick-one": batch("bed"),
    **{f"rules, {method}": ruling(method) for method in ("fft", "score", "tree", "evolved")},
    "rules, compared on a table": (
        "scan",
        (own_cases, lambda i, cases: compare(cases, ComparisonOptions(splits=5))),
        "compare decisions.csv --outcome decision --positive yes --splits 5",
        (case_table, lambda i, _: i.api.job(f"{i.case_table}/comparisons", {"splits": 5})),
        page("{case_table}/comparison"),
    ),
    "report, HTML": reporting("html", page("{path}/results/report")),
    "report, Word": reporting("docx"),
    "export for REDCap": (
        "scan",
        None,
        "export-survey study.yaml design.csv --to redcap -o out.csv",
        (
            lambda i: i.api.post(f"{i.path}/designs/import", content=i.files["design.csv"]),
            lambda i, made: get(f"{i.path}/designs/{made['id']}/export", tool="redcap")(i),
        ),
        None,
    ),
    "export to share": ("scan", None, None, get("{path}/export"), None),
    "export an archive": ("scan", None, None, get("{path}/archive"), None),
    "backup": ("scan", None, "backup copy", None, None),
}


def measure(door, inputs, pids, env):
    """Seconds, CPU seconds, and the peak megabytes of the largest process."""
    if isinstance(door, str):
        words = door.format(scale=inputs.scale, experts=20 * inputs.scale).split()
        return run_command(*words, cwd=inputs.folder, env=env)
    work = partial(door, inputs) if callable(door) else partial(door[1], inputs, door[0](inputs))

    def used():
        return time.perf_counter(), sum(map(cpu_seconds, pids)), max(map(peak_megabytes, pids))

    before = used()
    work()
    after = used()
    return *np.subtract(after, before)[:2], after[2]


def rows(names, server, folder, clock):
    api = server.api()
    inputs_of = cache(lambda study, scale: Inputs(study, scale, api, folder / f"{study}{scale}"))
    for name in names:
        study, *doors = FEATURES[name]
        sizes, times, memory = [inputs_of(study, scale) for scale in SCALES], [], []
        for n, door in enumerate(doors):
            pids = family(server.process.pid) if n else [os.getpid()]
            found = [measure(door, inputs, pids, server.env) for inputs in sizes if door]
            times.append(" → ".join(f"{one[clock]:.{2 + (one[clock] < 0.1)}f}" for one in found))
            memory.append(" → ".join(f"{one[2]:.0f}" for one in found))
        yield [name, *(cell or "–" for cell in times + memory[1:3])]


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--cpu"]
    names = [name for name in FEATURES if any(word in name for word in words or [""])]
    if not names:
        sys.exit(f"The features are: {'; '.join(FEATURES)}.")
    # An installed package has its bytecode, and does not compile itself for every command.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with (
        threadpool_limits(1, "blas"),
        tempfile.TemporaryDirectory() as scratch,
        Server(f"sqlite:///{scratch}/panelwise.sqlite3", Path(scratch, "log")) as server,
    ):
        header = ["Feature", "Library", "Command", "API", "Page", "Command, MB", "Server, MB"]
        print_table(header, rows(names, server, Path(scratch), int("--cpu" in sys.argv)))
