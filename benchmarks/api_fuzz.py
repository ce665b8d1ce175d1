"""schemathesis against `panelwise serve`, on both databases: `python -m benchmarks.api_fuzz`."""

import argparse
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks.tables import print_table
from tests.fuzzing import fuzz
from tests.installation import Server
from tests.postgres import Postgres


@contextmanager
def empty_database(kind, folder):
    if kind == "SQLite":
        yield f"sqlite:///{folder}/panelwise.sqlite3"
    else:
        with Postgres() as postgres:
            yield postgres.new_database()


def run(kind, examples, seed, faults):
    with tempfile.TemporaryDirectory() as folder, empty_database(kind, folder) as url:
        with Server(url, Path(folder, "server.log")) as server:
            outcome = fuzz(server.api(), examples, seed)
        faults += [f"{kind}, {': '.join(key)}\n{text}" for key, text in outcome.faults.items()]
        # A job that fails through a fault shows in the log alone.
        if "Traceback" in server.output:
            faults.append(f"{kind}, the server's log:\n{server.output}")
    for call, reply in outcome.refused_examples.items():
        print(f"{kind} refused the example of {call}: {reply}")
    statuses = sum(outcome.statuses.values(), Counter())
    classes = Counter(status // 100 for status in statuses.elements())
    counts = len(outcome.statuses), statuses.total(), classes[2], statuses[404], classes[5]
    return [kind, *map(str, counts), str(len(outcome.faults))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    examples = "valid requests for each call, and as many invalid ones"
    parser.add_argument("--sqlite", type=int, default=25, help=examples)
    parser.add_argument("--postgresql", type=int, default=10, help="the same; 0 leaves it out")
    parser.add_argument("--seed", type=int, default=0)
    args, faults = parser.parse_args(), []
    sizes = {"SQLite": args.sqlite, "PostgreSQL": args.postgresql}
    rows = [run(kind, size, args.seed, faults) for kind, size in sizes.items() if size]
    print_table(["Database", "Calls", "Requests", "2xx", "404", "5xx", "Faults"], rows)
    raise SystemExit("\n\n".join(faults) or 0)


if __name__ == "__main__":
    main()
