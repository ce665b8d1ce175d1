"""What `benchmarks.doors` does at each door of each feature."""

import re
from functools import partial

from benchmarks.doors_inputs import SCENARIOS
from panelwise.files.answers import read_answers
from panelwise.files.outcomes import read_case_table
from panelwise.files.studies import read_study
from panelwise.files.tables import read_table
from panelwise.files.writing import write_table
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
from tests.installation import bearer

UNTIMED = "not timed"
"""A door onto a slow function, which another door of that feature times."""
KINDS = {
    "certainty": "sure",
    "1 to 9": "rating",
    "number": "risk",
    "choice": "action",
    "further question and knockout": "further",
}
"""Beside yes or no and pick-one, with the study of each."""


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


def importing(ending):
    def upload(i, to):
        i.api.post(f"{to}/answers", content=i.files[f"answers.{ending}"])

    return (
        "scan",
        lambda i: read_answers(i.study, read_table(i.files[f"answers.{ending}"])),
        f"import-answers study.yaml design.csv export.csv -o out.{ending}",
        (lambda i: i.copy(ending), upload),
        page(f"{{path}}-{ending}/field"),
    )


def next_round(name, amended=False):
    """From the end of a round of imported answers to the opening of the next."""

    def prepare(i):
        path = i.copy(name)
        i.api.post(f"{path}/answers", content=i.table)
        document = i.study.document() | {"id": f"{i.id}-{name}"}
        document["factors"][0]["levels"] = [50, 65, 75, 85, 95]
        return path, {"study": document} if amended else {"feedback": True}

    def draft(i, prepared):
        path, body = prepared
        i.api.post(f"{path}/rounds", body)
        made = i.api.job(f"{path}/designs", {"scenarios": SCENARIOS})
        i.api.post(f"{path}/open", {"design": made["id"]})

    return "scan", None, None, (prepare, draft), page(f"{{path}}-{name}/rounds")


def with_addresses(i):
    path = i.copy("mail")
    made = i.api.post(f"{path}/designs/import", content=i.files["design.csv"])
    i.api.post(f"{path}/open", {"design": made["id"]})
    people = [(f"expert-{e}", f"expert-{e}@example.org") for e in range(i.experts)]
    i.api.post(f"{path}/experts/import", content=write_table(["name", "email"], people, ".csv"))
    return path


def decide(i):
    i.api.patch(f"{i.path}/decisions/settings", {"enabled": True})
    for case, choice in zip(i.cases, i.decided, strict=False):
        decision = {"case": case, "decision": i.study.choices[choice], "saw_assessment": False}
        i.api.post(f"{i.path}/decisions", decision)
    assert i.api.get(f"{i.path}/decisions/candidate", params={"wait": 120})["status"] == "done"


def decision_table(i):
    i.api.patch(f"{i.path}/decisions/settings", {"enabled": True})
    header, *rows = i.files["decisions.csv"].decode().splitlines()
    return "\n".join([f"{header},saw_assessment,month", *(f"{row},no,2025-03" for row in rows)])


def upload_decisions(i, table):
    i.api.post(f"{i.path}/decisions/import", content=table, params={"alike": "others"})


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
        lambda i: i.fit(**options),
        page("{path}/results?model={fitted}"),
    )


def fitting_on_the_server(study):
    return study, UNTIMED, UNTIMED, *fitting(study)[3:]


def ready(i, group=None):
    """A recorder, and a server, that have assessed another case: the first prepares the model."""
    recorder = Recorder(i.model).for_group(group)
    recorder.assess(i.cases[-1])
    i.api.post(f"{i.path}/assessments", {"case": i.cases[-1], "group": group})
    return recorder


def assessing(study, group=None):
    def body(i):
        return {"case": i.cases[0], "group": group}

    def on_the_page(i, _):
        reply = i.api.client.post(f"{i.path}/assess", json=body(i), headers=bearer(i.api.key))
        reply.raise_for_status()

    prepare = partial(ready, group=group)
    return (
        study,
        (prepare, lambda i, recorder: recorder.assess(i.cases[0])),
        "assess model.json one.csv" + (f" --group {group}" if group else ""),
        (prepare, lambda i, _: i.api.post(f"{i.path}/assessments", body(i))),
        (prepare, on_the_page),
    )


def batch(study, holed=False):
    def in_the_library(i, recorder):
        for own in (recorder, *recorder.further.values()):
            own.assessor.assess(i.holed if holed else i.values)

    def through_the_api(i, _):
        cases = i.holed_cases if holed else i.cases
        i.api.send("POST", f"{i.path}/assessments/batch", {"cases": cases})

    command = f"assess model.json {'holed' if holed else 'cases'}.csv -o out.csv"
    return study, (ready, in_the_library), command, (ready, through_the_api), None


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
BEFORE_A_MODEL = {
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
        lambda i: plan(i.study, experts=i.experts, scenarios=SCENARIOS),
        f"plan study.yaml --experts {{experts}} --scenarios {SCENARIOS}",
        lambda i: get("{path}/plan", experts=i.experts, scenarios=SCENARIOS)(i),
        None,
    ),
    **{
        f"survey, {method}": ("scan", None, None, survey(method, False), survey(method, True))
        for method in ("efficient", "adaptive")
    },
    "mail, invitations": (
        "scan",
        None,
        None,
        (with_addresses, lambda i, path: i.api.job(f"{path}/invitations", {})),
        page("{path}-mail/field/mail"),
    ),
    "import answers": importing("csv"),
    "import answers, xlsx": importing("xlsx"),
    "round, amended": next_round("amended", amended=True),
    "round of feedback": next_round("feedback"),
    "fit, default": fitting("scan"),
    "fit, default, pick-one": fitting("bed"),
    **{f"fit, default, {kind}": fitting_on_the_server(study) for kind, study in KINDS.items()},
}
WITH_A_MODEL = {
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
    "real decisions, uploaded": ("scan", None, None, (decision_table, upload_decisions), None),
    "assess one": assessing("scan"),
    "assess one, pick-one": assessing("bed"),
    **{f"assess one, {kind}": assessing(study) for kind, study in KINDS.items()},
    "assess one, a centre's share": assessing("scan", group="a"),
    "assess a batch": batch("scan"),
    "assess a batch, pick-one": batch("bed"),
    **{f"assess a batch, {kind}": batch(study) for kind, study in KINDS.items()},
    "assess a batch, 5% unknown": batch("scan", holed=True),
    "assess a batch, xlsx": ("scan", None, "assess model.json cases.xlsx -o out.xlsx", None, None),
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
    "export answers, xlsx": ("scan", None, None, get("{path}/answers", format="xlsx"), None),
    "export to share": ("scan", None, None, get("{path}/export"), None),
    "export an archive": ("scan", None, None, get("{path}/archive"), None),
    "backup": ("scan", None, "backup copy", None, None),
}
FEATURES = BEFORE_A_MODEL | WITH_A_MODEL
