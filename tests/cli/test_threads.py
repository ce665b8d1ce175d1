import os
import subprocess
import sys

import pytest

from tests.support import study_path

SCRIPT = """
import sys
from panelwise.cli import main
assert main(["evaluate-design", sys.argv[1], "missing.csv"]) == 2
from threadpoolctl import threadpool_info
print(max(pool["num_threads"] for pool in threadpool_info()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="counts OpenBLAS's threads")
def test_a_command_does_its_linear_algebra_on_one_thread():
    env = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    command = [sys.executable, "-c", SCRIPT, study_path("nec.yaml")]
    assert subprocess.check_output(command, env=env, text=True).strip() == "1"
