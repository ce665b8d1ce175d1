"""Processor time, which other work on the machine disturbs far less than the clock."""

import time


def timed(work, repeats=1):
    """The last result, and the CPU seconds of each run."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, seconds
