"""`panelwise assess` with a rule in place of a model."""

import argparse
from typing import Any

import numpy as np

from panelwise.cli.assess import LISTED, save_records
from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import print_table, say, warn
from panelwise.cli.common.reading import about, load_table
from panelwise.files.assessed import write_results
from panelwise.files.factors import read_values, study_table
from panelwise.files.faults import Faults
from panelwise.files.tables import Table
from panelwise.presentation.language import translator
from panelwise.presentation.rules.records import decide, result_columns, way
from panelwise.presentation.rules.words import cautions, scope
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.rule import Rule
from panelwise_design import InputError
from panelwise_design.arrays import Floats


def assess_by_rule(document: Any, args: argparse.Namespace) -> None:
    if args.group:
        raise InputError("a rule is the same for every group. Assess with the model.", "--group")
    with about(args.model):
        rule = parse_rule(document)
    table, values = load_table(args.cases, lambda table: _read(rule, table))
    records, general = decide(rule, values), cautions(rule)
    speech = translator(rule.language)
    _ = speech.gettext
    if args.output is None:
        print_table(
            [_("row"), _("decision"), _("share"), _("total"), _("how"), _("note")],
            (
                (
                    row,
                    r["headline"],
                    None if r["share"] is None else speech.percent(r["share"], 1),
                    r.get("total"),
                    way(r, rule.study.factor_names),
                    " ".join(note for note in r["notes"] if note not in general),
                )
                for row, r in zip(table.row_numbers, records[:LISTED], strict=False)
            ),
        )
        if len(records) > LISTED:
            form = _("These are the first {some} of {count} cases. Write a file with -o.")
            say(form.format(some=LISTED, count=len(records)))
        form = _("`share` is how often {right} at that exit, in the cases that it learned from.")
        agreed, right = _("the panel's majority agreed"), _("the rule was right")
        say(form.format(right=agreed if rule.source == "model" else right))
        say(scope(rule))
    elif args.output.suffix.lower() == ".json":
        save_records(args.output, records, _)
    else:
        columns, rows = result_columns(rule, records), np.arange(len(table))
        save(args.output, write_results(table, rows, columns, args.output.name), _)
    for caution in general:
        warn(caution, _)


def _read(rule: Rule, table: Table) -> tuple[Table, Floats]:
    """Unlike a model, a rule takes a row whose few cues are all blank, and leaves it undecided."""
    table, faults = study_table(rule.study, table), Faults()
    values = read_values(rule.study, table, "case", faults)
    faults.check()
    table.require_rows("cases")
    return table, values
