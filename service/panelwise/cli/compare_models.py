"""Compare kinds of model on the same answers: by rho2, by BIC, and on held-out experts."""

import argparse

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import save_result
from panelwise.cli.common.printing import print_table, say, show_progress, warn, warn_if_simulated
from panelwise.cli.common.reading import asked, load_answers, load_study
from panelwise.cli.fit import KINDS


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_question()
    parser.add_answers()
    parser.add_argument(
        "--models",
        nargs="+",
        choices=(*KINDS, "bayes"),
        help="default: bayes, the default model, and each kind that the study supports",
    )
    parser.add_seed()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    from panelwise.presentation.reports.words import model_name, number
    from panelwise_analysis.fitting.comparison import compare_models
    from panelwise_analysis.models.options import FitOptions

    study = asked(args, load_study(args.study))
    candidates = [
        FitOptions(estimator="bayes", seed=args.seed)
        if kind == "bayes"
        else FitOptions(model=kind, estimator="ml", seed=args.seed)
        for kind in args.models or ()
    ]
    answers = load_answers(args, study)
    result = compare_models(study, answers, candidates, seed=args.seed, progress=show_progress)
    names = [model_name(m.options.model, m.estimator) for m in result.models]
    if args.output:
        save_result(args.output, result)
    else:
        print_table(
            ["model", "parameters", "rho2", "BIC", "held-out log-loss", "behind the best", "se"],
            (
                (
                    *(name, m.parameters, number(m.rho2, 3), number(m.bic, 1)),
                    number(m.held_out.log_loss if m.held_out else None, 3),
                    *(number(m.behind_best, 4), number(m.behind_best_se, 4)),
                )
                for name, m in zip(names, result.models, strict=True)
            ),
        )
    if result.best_by_bic is not None:
        say(f"Best account of these answers, by BIC: {names[result.best_by_bic]}.")
    if result.best_held_out is not None:
        say(f"Best prediction for a new expert, up to noise: {names[result.best_held_out]}.")
        close = [
            name
            for n, (name, m) in enumerate(zip(names, result.models, strict=True))
            if n != result.best_held_out and m.is_about_as_good
        ]
        if close:
            say(f"About as good, within two standard errors: {'; '.join(close)}.")
    for name, model in zip(names, result.models, strict=True):
        if model.reason:
            warn(f"{name}: {model.reason}")
    warn_if_simulated(result.simulated)
