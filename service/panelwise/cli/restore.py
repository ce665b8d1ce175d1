"""Fill the empty database that PANELWISE_DATABASE_URL names from a backup."""

import argparse
import sys

from panelwise.cli.common.arguments import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_input("file", "a file from `panelwise backup`")


def run(args: argparse.Namespace) -> None:
    from panelwise.core.database.backup import restore
    from panelwise.core.settings import load_settings

    print(f"Restored {restore(args.file, load_settings().database_url):,} rows.", file=sys.stderr)
