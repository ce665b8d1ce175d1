"""CPU time of the `bayes` fit, the adaptive chooser and the planner, on the NEC study.

python -m benchmarks.accuracy_speed [A PYTHON THAT HAS NUMPYRO]
"""

import sys
import time
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_panels import HEADLINE, NEC
from benchmarks.accuracy_trials import Trial
from benchmarks.peer_pipe import Peer
from benchmarks.tables import print_table
from panelwise_analysis.adaptive import History, choose_next, learn, start_adaptive
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.planning.sizes import plan, present_precision


def timed(name, call, arguments):
    times = []
    for argument in arguments:
        start = time.process_time()
        call(argument)
        times.append(1000 * (time.process_time() - start))
    return [name, str(len(times)), *(f"{t:,.0f} ms" for t in np.quantile(times, [0.5, 0.95]))]


def answers_of(experts, seed=0):
    return Trial(replace(HEADLINE, experts=experts), seed).fixed(35)


def rows():
    yield timed("`start_adaptive`, first use of the study", lambda n: start_adaptive(NEC, n), [35])
    design = start_adaptive(NEC, 35)
    for experts in (15, 200, 1000):
        answers = answers_of(experts)
        history = History(answers.values, answers.choice, answers.expert)
        shown = NEC.levels(answers.values[:20])
        own = History(answers.values[:20], answers.choice[:20], answers.expert[:20])
        after = f"after {experts:,} × 35 answers"
        kept = learn(NEC, design, history) if history.lasts else None
        step = partial(choose_next, NEC, design, own if kept else history, 0, earlier=kept)
        yield timed(f"`choose_next` {after}", step, [shown[:n] for n in range(7, 21)] * 3)
        if kept:
            name = f"`learn` {after}, once in {history.lasts} steps"
            yield timed(name, partial(learn, NEC, design), [history] * 10)
    yield timed("`plan` with a target", lambda target: plan(NEC, target=target), [0.04] * 5)
    yield timed("`present_precision`", lambda a: present_precision(NEC, a), [answers_of(200)] * 5)
    for experts, runs in ((15, 4), (1000, 1)):
        panels = [answers_of(experts, seed) for seed in range(runs)]
        yield timed(f"`fit` of {experts} × 35, with `ml` beside it", lambda a: fit(NEC, a), panels)


def beside_numpyro(python):
    answers = answers_of(15)
    x = EffectBasis(NEC).rows(answers.values)[:, 0]
    seconds = Peer("peer_others.py", python)(
        "hierarchical_logit", x, answers.choice, answers.expert
    )
    return ["NumPyro's plain hierarchical logit, 15 × 35", "1", *[f"{1000 * seconds:,.0f} ms"] * 2]


if __name__ == "__main__":
    with threadpool_limits(1):
        every = chain(rows(), map(beside_numpyro, sys.argv[1:]))
        print_table(["What", "Runs", "Median", "95th percentile"], every)
