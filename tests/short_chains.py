"""Short chains, for tests in which the sampler's precision is not the point."""

from dataclasses import replace

from panelwise_analysis.bayes.posterior import RUN, RunLengths

SHORT = RunLengths(warm_up=24, least=36, patience=36, most=200, further=False, fold=12)
SHORTEST = replace(SHORT, most=48)
"""These end whether or not the chains agree closely."""


def use(lengths):
    vars(RUN).update(vars(lengths))
