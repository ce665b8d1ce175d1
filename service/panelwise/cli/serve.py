"""Serve the pages and the API, and run designs and fits in a worker beside them."""

import argparse
import sys

from panelwise.cli.common.arguments import whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    parser.add_argument("--port", type=whole_number(0, 65535), default=8000, help="default: 8000")
    parser.add_argument(
        "--workers", type=whole_number(1, 64), default=1, metavar="N", help="web processes"
    )


def run(args: argparse.Namespace) -> None:
    from panelwise.app.processes import address_of, listen, serve
    from panelwise.core.database.schema import open_database
    from panelwise.core.settings import load_settings
    from panelwise.features.accounts import users

    settings = load_settings()
    database = open_database(settings.database_url)
    listener = listen(args.host, args.port)
    address = address_of(listener, settings)
    lines = [f"Panelwise is at {address}", f"Data are in {database.file or database.url}"]
    with database.write() as session:
        # A link is a credential: it is shown to a person, and kept out of a service's log.
        if not users.has_users(session) and sys.stdout.isatty():
            lines.append(f"Make the first admin: {users.issue_ticket(session, None, address)}")
        elif not users.has_users(session):
            lines.append("Make the first admin with: panelwise user add NAME --role admin")
    database.close()
    print(*lines, sep="\n", flush=True)
    serve(listener, settings, args.workers)
