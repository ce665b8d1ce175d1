"""Fit a model to the experts' answers."""

import argparse

from panelwise.cli.common.arguments import Parser, whole_number
from panelwise.cli.common.printing import say, show_progress, warn
from panelwise.cli.common.reading import asked, counted, load_answer_table, load_model, load_study

# As in `FitOptions`, which is too slow to import for `--help`. A test keeps them equal.
KINDS = ("logit", "mixed", "nested", "regret", "taboo", "latent")
ESTIMATORS = ("auto", "ml", "firth", "bayes")


def add_arguments(parser: Parser) -> None:
    parser.add_study()
    parser.add_answers()
    parser.add_question("all that have answers")
    parser.add_argument("--model", choices=KINDS, default="logit", help="default: logit")
    parser.add_argument(
        "--estimator",
        choices=ESTIMATORS,
        default="auto",
        help="default: bayes for the logit, ml for other kinds; adaptive answers allow only bayes",
    )
    parser.add_argument(
        "--random",
        metavar="TERM",
        action="append",
        help="mixed logit: a factor or term on which experts differ; repeat it, or use commas",
    )
    parser.add_argument(
        "--draws", type=whole_number(50, 10_000), help="mixed logit: draws for each expert"
    )
    parser.add_argument(
        "--classes", type=whole_number(1, 10), help="latent classes: how many (default: by BIC)"
    )
    parser.add_input("--prior", "another panel's model to start from", metavar="MODEL")
    parser.add_seed()
    parser.add_output(".json")


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from panelwise.cli.common.results import deliver_model
    from panelwise.files.answers import UNNAMED_EXPERT
    from panelwise.presentation.reports.check import check_of
    from panelwise_analysis.fitting.entry import fit
    from panelwise_analysis.models.notes import Note
    from panelwise_analysis.models.options import FitOptions
    from panelwise_design import Coding, InputError

    study = asked(args, load_study(args.study))
    # The model's own notes count the settled answers.
    table = load_answer_table(
        args, study, pooled=args.estimator in ("ml", "firth"), tell_settled=False
    )
    answers = counted(args, table)
    prior = args.prior and load_model(args.prior)
    chosen = {
        name: getattr(args, name) for name in ("model", "estimator", "classes", "draws", "seed")
    }
    if args.random:
        # A term may hold a comma itself.
        terms = Coding(study).terms
        lists = ([given] if given in terms else given.split(",") for given in args.random)
        chosen["random"] = tuple(name.strip() for names in lists for name in names)
    options = FitOptions(**{name: value for name, value in chosen.items() if value is not None})
    model = fit(study, answers, options, prior=prior, progress=show_progress)
    models, theirs = [model], options.for_further()
    for further in () if args.question else map(study.asking, study.question_ids[1:]):
        try:
            own = table.asking(further).counted(args.pilot)[0]
            own = own.subset(np.isin(own.expert_ids, answers.expert_ids)[own.expert])
            models.append(fit(further, own, theirs, progress=show_progress))
        except InputError as error:
            warn(f"“{further.question}” has no model: {error}")
    if answers.expert_ids == (UNNAMED_EXPERT,):
        unknown = Note.of("experts_unknown")
        models = [own.model_copy(update={"notes": [unknown, *own.notes]}) for own in models]
    deliver_model(models[0].model_copy(update={"also": models[1:]}), args.output)
    for one in models:
        check, about = check_of(one), f"“{one.study.question}” " * (len(models) > 1)
        (warn if check.verdict == "failed" else say)(about + check.text)
