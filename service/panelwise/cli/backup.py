"""Copy the whole database into one new file. It is safe while the server runs."""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("file", type=Path, nargs="?", metavar="FILE", help="the file to write")
    place.add_argument("-o", "--output", type=Path, metavar="FILE", help="the same")


def run(args: argparse.Namespace) -> None:
    from panelwise.core.database.backup import back_up
    from panelwise.core.settings import load_settings
    from panelwise_design import InputError

    file: Path = args.file or args.output
    if file.exists():
        raise InputError("this file exists, and would be lost. Choose another name.", str(file))
    if not file.absolute().parent.is_dir():
        raise InputError("its folder does not exist. Make it first.", str(file))
    rows = back_up(load_settings().database_url, file)
    print(f"Wrote {file} ({rows:,} rows). Guard it as you guard the database.", file=sys.stderr)
