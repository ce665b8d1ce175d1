"""The command line.

A command is a module with `add_arguments(parser)` and `run(args)`, listed in `COMMANDS`. Only the
chosen one is imported, and it imports what is heavy inside `run`, so that `--help` is instant.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from panelwise.cli.common.arguments import Parser
from panelwise.cli.common.paths import check_output

COMMANDS = {
    "plan": "say how many experts and scenarios a study needs",
    "design": "choose the scenarios to show the experts",
    "simulate": "let simulated experts answer a design",
    "fit": "fit a model to the experts' answers",
    "import-model": "make a model from published weights",
    "assess": "say how the panel would judge new cases",
    "compare-models": "compare kinds of model on the same answers",
    "suggest": "suggest interactions and curvature that the answers support",
    "report": "write the report for a journal, or the model card",
    "rules": "make a bedside rule from a model or a table of cases",
    "compare": "compare bedside rules with the usual classifiers on a table",
    "evaluate-design": "judge a design made elsewhere, beside one of ours",
    "export-survey": "write a design for REDCap or Qualtrics",
    "import-answers": "read an export of Qualtrics, REDCap or LimeSurvey",
    "draft-study": "draft a study file from a table of answers",
    "panel": "agreement, leniency and careless answering in a panel",
    "groups": "compare specialties or centres",
    "score": "score a model on another panel's answers",
    "decisions": "check a model on real decisions, and update it",
    "serve": "serve the pages and the API",
    "demo": "serve the NEC study, with simulated answers",
    "key": "create, list and revoke API keys",
    "user": "add a user, or reset a password",
    "member": "give users their roles in one study",
    "backup": "copy the whole database into a file",
    "restore": "fill an empty database from a backup",
}


def main(argv: Sequence[str] | None = None) -> int:
    """0: done. 2: the input cannot be used, and standard error says why."""
    words = list(sys.argv[1:] if argv is None else argv)
    # Our matrices are small: threads only wait for each other, and on a busy machine for seconds.
    # The linear algebra libraries read this when numpy is imported, also in the server's children.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    # At Python's own 700, a fifth of the time to start goes to looking for garbage in imports.
    gc.set_threshold(20_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe cannot carry every character of users' text.
            stream.reconfigure(errors="replace")
    parser = _parser(words[0] if words else "")
    try:
        args = parser.parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    return _run(args)


def _parser(chosen: str) -> Parser:
    parser = Parser(
        prog="panelwise",
        description="Decision support from experts' judgement, by the BAIT method.",
        epilog="`panelwise COMMAND --help` describes one command.",
    )
    if chosen == "--version":
        from importlib.metadata import version

        chosen = f"panelwise {version('panelwise')}"
    parser.add_argument("--version", action="version", version=chosen)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, allow_abbrev=False)
        if name == chosen:
            module = import_module(f"{__name__}.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser


def _run(args: argparse.Namespace) -> int:
    from panelwise_design import InputError
    from panelwise_design.doors import for_command

    try:
        check_output(args)
        status = args.run(args)
        sys.stdout.flush()
        return int(status or 0)
    except InputError as error:
        message = for_command(str(error), vars(args))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except KeyboardInterrupt:
        return 130
    print(f"panelwise {args.command}: error: {message}", file=sys.stderr)
    return 2
