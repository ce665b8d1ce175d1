import gc
import os

# Tests run in parallel, and the matrices are too small to gain from threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

# As in the `panelwise` command.
gc.set_threshold(20_000)

pytest_plugins = ["tests.installation", "tests.mailbox"]


def pytest_runtest_setup(item):
    """Fits have short chains, unless a test is marked `full_run`."""
    from tests.short_chains import SHORT, SHORTEST, RunLengths, use

    short = SHORT if item.path.parent.name == "analysis" else SHORTEST
    use(RunLengths(further=False) if item.get_closest_marker("full_run") else short)


def pytest_collection_finish():
    """Or else each full collection walks all that was imported."""
    gc.freeze()


def pytest_collection_modifyitems(items):
    """Browser tests mostly wait, so they go first, while other tests can use the processor."""
    from tests.installation import ON_POSTGRES

    items.sort(key=lambda item: item.path.parent.name != "browser")
    if ON_POSTGRES:
        # The others would do exactly what they do under `make test`.
        items[:] = [item for item in items if {"migrated_url", "blank_url"} & {*item.fixturenames}]
        items[:] = [item for item in items if not item.get_closest_marker("one_database")]
