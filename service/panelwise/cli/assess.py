"""Say how the panel would judge new cases. An empty cell, or `unknown`, is an unknown factor."""

import argparse
import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from panelwise.cli.common.arguments import TABLES, Parser
from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import print_table, say, warn
from panelwise.cli.common.reading import about, asked, load, load_table

if TYPE_CHECKING:
    from panelwise.files.cases import Cases
    from panelwise.presentation.assessments.records import Recorder
    from panelwise.presentation.assessments.shapes import AnswerShare, Figure, Record, Share

_IN_FULL = 5
LISTED = 200


def add_arguments(parser: Parser) -> None:
    parser.add_input("model", "a model.json or a rule.json")
    parser.add_input(
        "cases", "a table with a column for each factor: CSV, xlsx, ods, SPSS or Stata"
    )
    parser.add_question("all that have a model")
    parser.add_argument(
        "--group", metavar="NAME", help="give this centre's or specialty's share, beside everyone's"
    )
    parser.add_output(*TABLES, ".json")


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A large table is many objects and no cycle. Looking for one takes a quarter of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_seldom_collecting()
def run(args: argparse.Namespace) -> None:
    from panelwise.files.models import read_json

    document = load(args.model, lambda data, name: read_json(data))
    if isinstance(document, dict) and "cues" in document:
        from panelwise.cli.assess_by_rule import assess_by_rule

        assess_by_rule(document, args)
    else:
        _assess_by_model(document, args)


def _assess_by_model(document: Any, args: argparse.Namespace) -> None:
    from panelwise.files.assessed import write_results
    from panelwise.files.cases import read_cases
    from panelwise.presentation.assessments.records import Recorder
    from panelwise_analysis.models.model import parse_model

    with about(args.model):
        recorder = Recorder(asked(args, parse_model(document))).for_group(args.group)
    cases = load_table(args.cases, lambda table: read_cases(recorder.study, table))
    if args.output is None:
        for own in (recorder, *recorder.further.values()):
            if recorder.further:
                say(f"\n{own.study.question}")
            _print_cases(own, cases)
        return
    assessed, _ = recorder.assessor.assess(cases.values), recorder.display.translator.gettext
    if args.output.suffix.lower() == ".json":
        save_records(args.output, recorder.records(assessed), _)
    else:
        results = write_results(cases.table, cases.rows, recorder.table(assessed), args.output.name)
        save(args.output, results, _)
    for note in recorder.no_group + recorder.wording.model_notes:
        warn(note, _)
    if assessed.outside.any():
        warn(_("Some cases are outside the study. Their results say how."), _)
    if settled := assessed.rulings.settled.sum():
        form = _("A protocol settles {count} of the cases. They have its answer, and no share.")
        warn(form.format(count=settled), _)
    if assessed.unknowns is not None:
        warn(_("Some cases have unknown factors. Their results average over those, and say so."), _)


def save_records(path: Path, records: Iterable[object], _: Callable[[str], str]) -> None:
    """A JSON list, one record on a line, that is never all in memory."""
    import orjson

    def parts() -> Iterator[bytes]:
        yield b"["
        for n, record in enumerate(records):
            yield (b",\n" if n else b"\n") + orjson.dumps(record)
        yield b"\n]\n"

    save(path, parts(), _)


def _print_cases(recorder: "Recorder", cases: "Cases") -> None:
    from panelwise.presentation.assessments.shapes import is_settled

    count, display = len(cases.values), recorder.display
    _ = display.translator.gettext
    records = list(recorder.records(recorder.assessor.assess(cases.values[:LISTED])))
    rows = [cases.table.row_numbers[r] for r in cases.rows.reshape(count, -1)[:LISTED, 0]]
    general, group = recorder.no_group + recorder.wording.model_notes, recorder.assessor.group
    for record in records:
        record["notes"] = [note for note in record["notes"] if note not in general]
    if count <= _IN_FULL:
        for row, record in zip(rows, records, strict=True):
            _print_case(recorder, row, record)
        if any(record["factors"] for record in records):
            form = _("Contributions are {scale}, against each factor's average level.")
            say(form.format(scale=display.contributions))
    else:
        form = _("{figure}, with 95% intervals")
        if group:
            form = _("{figure} in “{group}”, with 95% intervals")
        say(form.format(figure=display.leading, group=group))
        ends = _("low"), _("high")
        figures = [display.figure_heading, *ends, *[_("everyone"), *ends] * bool(group)]
        print_table(
            [_("row"), _("option"), _("answer"), _("verdict"), *figures, _("note")],
            (
                (row, *[""] * (3 + len(figures)), r["statement"])
                if is_settled(r)
                else (
                    *(row, r.get("option"), r.get("answer"), display.verdict(r)),
                    *_figures(recorder, r),
                    *(_figures(recorder, r["everyone"]) if group else ()),
                    " ".join(r["notes"]),
                )
                for row, r in zip(rows, records, strict=True)
            ),
        )
        if count > LISTED:
            say(_("These are the first {some} of {count} cases.").format(some=LISTED, count=count))
        say(_("For every case with its factors' contributions, write a file with -o."))
    for note in general:
        say(note)


def _figures(recorder: "Recorder", share: "Share | AnswerShare | Figure") -> list[str]:
    if "probability" in share:
        shares = share["probability"], share["low"], share["high"]
        return ["" if x is None else recorder.display.translator.percent(x, 1) for x in shares]
    own = share["median"], share["low"], share["high"]
    return ["" if number is None else recorder.display.figure(number) for number in own]


def _print_case(recorder: "Recorder", row: int, record: "Record") -> None:
    from panelwise.presentation.assessments.shapes import is_settled

    study, display = recorder.study, recorder.display
    speech = display.translator
    _ = speech.gettext
    say(_("Row {row}. {statement}").format(row=row, statement=record["statement"]))
    for note in record["notes"]:
        if note not in record["statement"]:
            say(note)
    say()
    if is_settled(record):
        return
    which = _("option") if study.option_names else _("answer")
    if listed := display.listed(record):
        shares = ((own.get("option", name), *_figures(recorder, own)) for name, own in listed)
        print_table([which, _("probability"), _("low"), _("high")], shares)
    explained = display.explained(record)
    marks = {"green": _("green (+)"), "red": _("red (-)"), "none": ""}
    print_table(
        [which, _("factor"), _("value"), _("contribution"), _("colour")],
        (
            (
                share.get("option", name) if explained[1:] else None,
                factor.name,
                _("unknown") if own["value"] is None else recorder.wording.value(factor, own),
                f"{own['contribution']:+z.2f}".replace(".", speech.decimal),
                marks[own["colour"]],
            )
            for name, share in explained
            for factor, own in zip(study.factors, share["factors"], strict=False)
        ),
    )
