"""Every feature at every door: `python -m benchmarks.doors [--cpu] [WORD ...]`.

A word picks the features whose name holds it. `--cpu` gives CPU time, for a busy machine.
"""

import os
import sys
import tempfile
import time
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.doors_features import FEATURES, UNTIMED, WITH_A_MODEL
from benchmarks.doors_inputs import Inputs
from benchmarks.processes import cpu_seconds, family, peak_megabytes, run_command
from benchmarks.tables import print_table
from tests.installation import Server
from tests.mailbox import Mailbox

SCALES = (1, 10)


def prepared(door, inputs):
    return partial(door, inputs) if callable(door) else partial(door[1], inputs, door[0](inputs))


def measure(door, inputs, pids, env):
    """Seconds, CPU seconds, and the peak megabytes of the largest process."""
    if isinstance(door, str):
        words = door.format(scale=inputs.scale, experts=inputs.experts).split()
        return run_command(*words, cwd=inputs.folder, env=env)
    work = prepared(door, inputs)

    def cpu():
        return time.process_time() if pids == [os.getpid()] else sum(map(cpu_seconds, pids))

    def used():
        return time.perf_counter(), cpu(), max(map(peak_megabytes, pids))

    before = used()
    work()
    after = used()
    return *np.subtract(after, before)[:2], after[2]


def warm_up(name, inputs):
    """Load what a feature loads on first use. A study of its own leaves no result to reuse."""
    if name.startswith("fit, default"):
        import_module("panelwise_analysis.bayes")
        inputs.publish()
    elif name in WITH_A_MODEL:
        inputs.publish()
    library, _, *served = FEATURES[name][1:]
    for door in served[1:] if name.startswith("fit, default") else (library, *served):
        if door:
            prepared(door, inputs)()


def rows(names, server, folder, clock):
    api = server.api()

    @cache
    def inputs_of(study, scale, use="timed"):
        return Inputs(study, scale, api, folder / f"{use}-{study}-{scale}")

    for name in names:
        study, *doors = FEATURES[name]
        warm_up(name, inputs_of("bed" if study == "bed" else "scan", 1, "warm"))
        sizes, times, memory = [inputs_of(study, scale) for scale in SCALES], [], []
        for inputs in sizes if name in WITH_A_MODEL else ():
            inputs.publish()
        for n, door in enumerate(doors):
            if door in (None, UNTIMED):
                times.append(door or "–")
                memory.append(door or "–")
                continue
            pids = family(server.process.pid) if n else [os.getpid()]
            found = [measure(door, inputs, pids, server.env) for inputs in sizes]
            times.append(" → ".join(shown(one[clock]) for one in found))
            memory.append(" → ".join(f"{one[2]:.0f}" for one in found))
        yield [name, *times, *memory[1:3]]


def shown(seconds):
    return f"{seconds:.{2 + (seconds < 0.1) + (seconds < 0.001)}f}"


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--cpu"]
    names = [name for name in FEATURES if any(word in name for word in words or [""])]
    if not names:
        sys.exit(f"The features are: {'; '.join(FEATURES)}.")
    # An installed package has its bytecode, and does not compile itself for every command.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with (
        threadpool_limits(1, "blas"),
        tempfile.TemporaryDirectory() as scratch,
        Mailbox(Path(scratch)) as mailbox,
        Server(
            f"sqlite:///{scratch}/panelwise.sqlite3", Path(scratch, "log"), env=mailbox.env
        ) as server,
    ):
        header = ["Feature", "Library", "Command", "API", "Page", "Command, MB", "Server, MB"]
        print_table(header, rows(names, server, Path(scratch), int("--cpu" in sys.argv)))
