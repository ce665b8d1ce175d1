"""Serve the NEC study, with simulated answers, from a database of its own."""

import argparse

from panelwise.cli.serve import add_arguments as add_arguments


def run(args: argparse.Namespace) -> None:
    from panelwise.app.demo import demo_links, prepare_demo
    from panelwise.app.processes import address_of, listen, serve
    from panelwise.core.database.schema import open_database
    from panelwise.core.settings import data_file_url, load_settings

    settings = load_settings().model_copy(update={"database_url": data_file_url("demo.sqlite3")})
    listener = listen(args.host, args.port)
    database = open_database(settings.database_url)
    prepare_demo(database, lambda step: print(step, flush=True))
    sign_in, survey = demo_links(database, address_of(listener, settings))
    database.close()
    print(
        "The demo's answers are simulated from the published weights. It is not for patient care.",
        f"Data are in {database.file}\n",
        f"Sign in:  {sign_in}",
        f"Survey:   {survey}\n",
        "The sign-in link works once. Stop with Ctrl+C.",
        sep="\n",
        flush=True,
    )
    serve(listener, settings, args.workers)
