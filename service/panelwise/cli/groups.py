"""Compare groups of experts, such as specialties or centres. No group under five is shown."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import show, warn, warn_if_simulated
from panelwise.cli.common.reading import asked, load_answers, load_study


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_question()
    parser.add_answers()
    parser.add_seed()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.kinds import display_of
    from panelwise.presentation.reports import groups
    from panelwise.presentation.reports.scenarios import scenario_table
    from panelwise.presentation.reports.words import percent
    from panelwise_analysis.transfer.groups import compare_groups
    from panelwise_design import InputError

    if args.group is None:
        raise InputError("name the column with each expert's centre or specialty.", "--group")
    study = asked(args, load_study(args.study))
    found = compare_groups(study, load_answers(args, study), seed=args.seed)
    warn_if_simulated(found.simulated)
    if args.output:
        if note := groups.groups_table(study, found).note:
            warn(note)
        save_result(args.output, found)
        return
    show(groups.verdict_table(found), groups.groups_table(study, found))
    show(groups.importance_table(study, found), groups.weights_table(study, found))
    for case in found.parting[:3]:
        shares = zip(found.groups, case.shares, strict=True)
        answer = display_of(study).share_of(case.choice)
        told = ", ".join(f"{group.name} {percent(share.value)}" for group, share in shares)
        note = "One of the widest gaps among random cases. Unless groups differ, it may be chance."
        show(scenario_table(f"Would choose “{answer}”: {told}", study, case.profiles, note))
