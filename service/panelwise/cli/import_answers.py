"""Turn an export of Qualtrics, REDCap or LimeSurvey into the answers table that `fit` reads."""

import argparse

from panelwise.cli.common.arguments import TABLES, Parser
from panelwise.cli.common.paths import save_table
from panelwise.cli.common.printing import print_table, say, warn
from panelwise.cli.common.reading import load_design, load_study, load_table


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_design()
    parser.add_input("export", "a row for each respondent and a column for each scenario")
    parser.add_codes()
    parser.add_argument(
        "--columns",
        help="where the scenarios are, if not in scenario_1, scenario_2, ...: "
        "a pattern ('Q{}'), a range (Q3:Q37) or a list (Q3,Q5,Q6)",
    )
    parser.add_argument(
        "--expert", metavar="COLUMN", help="what tells experts apart (default: the tool's own id)"
    )
    parser.add_argument(
        "--consent",
        metavar="COLUMN",
        help="where yes means consent (default: consent); 'elsewhere' if all gave it another way",
    )
    parser.add_group()
    parser.add_output(*TABLES)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from panelwise.files.answers import answer_rows
    from panelwise.files.survey_tools.responses import read_responses

    study = load_study(args.study)
    design = load_design(args, study)
    keys = ("yes", "no", "codes", "columns", "expert", "group", "consent")
    options = {key: getattr(args, key) for key in keys}
    responses = load_table(args.export, lambda t: read_responses(study, design, t, **options))
    answers = responses.answers
    if args.output:
        scenarios = [design.numbers[s] for s in responses.scenario]
        rows = answer_rows(study, answers, scenarios=scenarios, further=responses.further)
        save_table(args.output, *rows)
    else:
        say(f"{len(answers)} answers by {answers.experts} expert(s). Write them with -o.")
        if answers.number is None:
            counts = np.zeros((answers.experts, len(study.choices)), dtype=int)
            np.add.at(counts, (answers.expert, answers.choice), 1)
            header, tallies = study.choices, counts.tolist()
        else:
            own = (answers.number[answers.expert == e] for e in range(answers.experts))
            header = "lowest", "median", "highest"
            tallies = [[f"{n:g}" for n in np.quantile(numbers, [0, 0.5, 1])] for numbers in own]
        named = zip(answers.expert_ids, tallies, strict=True)
        print_table(["expert", *header], ((name, *tally) for name, tally in named))
    for note in responses.notes:
        warn(note)
