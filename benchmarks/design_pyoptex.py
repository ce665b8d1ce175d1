"""One D-optimal design by pyoptex, for benchmarks/design.py. It imports nothing of Panelwise.

Reads {"levels": [counts], "runs": N, "seed": S}; writes {"rows": levels, "seconds": CPU time}.
"""

import contextlib
import json
import sys
import time

from pyoptex._seed import set_seed
from pyoptex.doe.fixed_structure import (
    Factor,
    create_fixed_structure_design,
    create_parameters,
    default_fn,
)
from pyoptex.doe.fixed_structure.metric import Dopt
from pyoptex.utils.model import model2Y2X, partial_rsm_names


def main():
    task = json.load(sys.stdin)
    set_seed(task["seed"])
    factors = [
        Factor(f"f{f}", type="categorical", levels=[str(level) for level in range(count)])
        for f, count in enumerate(task["levels"])
    ]
    model = partial_rsm_names({factor.name: "lin" for factor in factors})
    parameters = create_parameters(
        factors, default_fn(factors, Dopt(), model2Y2X(model, factors)), task["runs"]
    )
    start = time.process_time()
    with contextlib.redirect_stdout(sys.stderr):
        design, _ = create_fixed_structure_design(parameters)
    seconds = time.process_time() - start
    json.dump({"rows": design.astype(int).to_numpy().tolist(), "seconds": seconds}, sys.stdout)


if __name__ == "__main__":
    main()
