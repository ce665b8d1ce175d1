"""Compare groups of experts, such as specialties or centres. No group under five is shown."""

import argparse

from panelwise.cli.common.arguments import add_answers, add_seed, add_study, load_answers
from panelwise.cli.common.paths import add_output, load_study
from panelwise.cli.common.printing import number, percent, print_table, say, warn
from panelwise.cli.summaries.transfer import print_case, save_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_answers(parser)
    add_seed(parser)
    add_output(parser, ".json")


def run(args: argparse.Namespace) -> None:
    from panelwise_analysis.transfer.groups import compare_groups
    from panelwise_design import InputError

    if args.group is None:
        raise InputError("name the column with each expert's centre or specialty.", "--group")
    study = load_study(args.study)
    found = compare_groups(study, load_answers(args, study), seed=args.seed)
    if found.simulated:
        warn("These answers are simulated.")
    if found.left_out:
        warn(f"Experts left out, in groups of fewer than five: {found.left_out}.")
    if args.output:
        save_result(args.output, found)
        return
    names, tests = [group.name for group in found.groups], {d.name: d.p for d in found.differences}
    leniency = "" if found.leniency_p is None else f"; in leniency p = {found.leniency_p:.4f}"
    say(f"Do the groups differ? p = {found.p:.4f}{leniency}; in weights p = {found.weights_p:.4f}.")
    say()
    print_table(
        ["group", "experts", "answers", f"'{study.positive}' over all cases"],
        ((g.name, g.experts, g.answers, percent(g.yes_share)) for g in found.groups),
    )
    print_table(
        ["importance", *names, "adjusted p"],
        (
            (
                factor.name,
                *(percent(g.importance[f].share) for g in found.groups),
                f"{tests[factor.id]:.4f}",
            )
            for f, factor in enumerate(study.factors)
        ),
    )
    print_table(
        ["weight (se)", *names],
        (
            (rows[0].term, *(f"{number(w.estimate)} ({number(w.se)})" for w in rows))
            for rows in zip(*(group.weights for group in found.groups), strict=True)
        ),
    )
    say("The widest gaps among random cases. Unless the first p is small, they may be chance.")
    for case in found.parting[:3]:
        shares = zip(names, case.shares, strict=True)
        say(f"'{case.choice}': {', '.join(f'{name} {percent(s.value, 0)}' for name, s in shares)}")
        print_case(study, case.profiles)
