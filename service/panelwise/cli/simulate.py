"""Let simulated experts answer a design, to try an analysis out. The answers are marked as such."""

import argparse

from panelwise.cli.common.arguments import TABLES, Parser, whole_number
from panelwise.cli.common.paths import save_table
from panelwise.cli.common.printing import say
from panelwise.cli.common.reading import load_design, load_study, load_table


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_design()
    parser.add_input("weights", "the weights around which the experts differ: term and estimate")
    parser.add_argument("--experts", type=whole_number(1, 1000), default=15, help="default: 15")
    parser.add_seed()
    parser.add_output(*TABLES, required=True)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from panelwise.files.answers import answer_rows
    from panelwise.files.weights import read_weights
    from panelwise_analysis.simulation import deal_blocks, simulate_panel

    study = load_study(args.study)
    numbered = load_design(args, study)
    weights = load_table(args.weights, lambda table: read_weights(study, table))
    panel = simulate_panel(study, weights, args.experts, seed=args.seed)
    expert, scenario = deal_blocks(args.experts, numbered.design.block)
    values = study.values(numbered.design.levels)[scenario]
    answers = panel.answer_rows(expert, values, seed=args.seed)
    numbers = np.array(numbered.numbers)[scenario].tolist()
    save_table(args.output, *answer_rows(study, answers, scenarios=numbers))
    say(f"{len(answers)} simulated answers. They describe no real panel.")
