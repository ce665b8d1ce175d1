"""Short chains, for tests in which the sampler's precision is not the point.

`python -m tests.short_chains` is the `panelwise` command with them, in its worker too.
"""

from dataclasses import replace

from panelwise_analysis.bayes.posterior import RUN, RunLengths

SHORT = RunLengths(warm_up=24, least=36, patience=36, most=200, further=False, fold=12)
SHORTEST = replace(SHORT, most=48)
"""These end whether or not the chains agree closely."""


def use(lengths):
    vars(RUN).update(vars(lengths))


if __name__ in ("__main__", "__mp_main__"):
    use(SHORTEST)
if __name__ == "__main__":
    from panelwise.cli import main

    raise SystemExit(main())
