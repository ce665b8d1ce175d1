"""What a process uses, as Linux reports it."""

import os
import re
import subprocess
import sys
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
use = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)
"""


def run_command(*words, **options):
    """The seconds, CPU seconds and peak megabytes of `panelwise WORDS`."""
    launch = [sys.executable, "-Sc", _LAUNCHER, sys.executable, "-m", "panelwise", *map(str, words)]
    done = subprocess.run(launch, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return [float(figure) for figure in done.stdout.split()]


def cpu_seconds(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def family(pid):
    """The process and its children."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(int(child) for listed in lists for child in listed.read_text().split())]


def peak_megabytes(pid):
    """Since this was last asked."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return int(peak) / 1024
