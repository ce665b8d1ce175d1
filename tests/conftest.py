import os

# Tests run in parallel, and the matrices are too small to gain from threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = ["tests.installation", "tests.mailbox"]


def pytest_runtest_setup(item):
    """Fits have short chains, unless a test is marked `full_run` or starts a real server."""
    from panelwise_analysis.bayes.posterior import RUN, RunLengths

    short = RunLengths(warm_up=24, least=36, patience=36, most=200, fold=12)
    vars(RUN).update(vars(RunLengths() if item.get_closest_marker("full_run") else short))
