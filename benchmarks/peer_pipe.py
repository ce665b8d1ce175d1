"""Call functions in a script that runs under other packages."""

import os
import pickle
import subprocess
import sys
from pathlib import Path


class Peer:
    def __init__(self, script, python=sys.executable, path=()):
        self._process = subprocess.Popen(
            [python, Path(__file__).with_name(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))},
        )

    def __call__(self, name, *arguments):
        pickle.dump((name, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def serve(*functions):
    by_name = {function.__name__: function for function in functions}
    while sys.stdin.buffer.peek():
        name, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(by_name[name](*arguments), sys.stdout.buffer)
        sys.stdout.flush()
