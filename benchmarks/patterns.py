"""How often patterns are reported, rightly and wrongly: `python -m benchmarks.patterns [FOLDER]`.

A folder keeps the fits from run to run.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.experts import STRUCTURES, draw_experts
from benchmarks.tables import print_header, print_row
from panelwise_analysis import FitOptions, Model
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.models.population import Population
from panelwise_design import make_design
from panelwise_design.constraints import Constraint
from tests.support import load_study, load_weights

EXPERTS, EVERYONE, CASES = 15, 1000, 2000
PATIENCE = 130
"""Sweeps after which a rough agreement of the chains will do. A default fit has more."""
WEIGHTS = {"nec": "nec-weights", "triage": "triage-bayes"}
ROWS = [("nec", kind, 40 if kind == "add up" else 10) for kind in STRUCTURES]
ROWS[1:2] = [("nec", "vetoes", 20)]
ROWS += [("triage", "add up", 10), ("triage", "vetoes", 10)]
CLEAR = 0.3
"""A veto is clear if it moves the share of its cases' answers by this much."""


def experts(name, kind, seed, count=EXPERTS):
    study = load_study(name)
    return draw_experts(study, load_weights(WEIGHTS[name], study).estimate, kind, seed, count)


@cache
def design(name, seed):
    """Every expert has a block of their own, around a common core."""
    return make_design(load_study(name), 35, blocks=EXPERTS, core=7, seed=seed)


def fitted(name, kind, seed, folder):
    path = folder and folder / f"{name}-{kind}-{seed}.json"
    if path and path.exists():
        return Model.model_validate_json(path.read_text())
    study, own = load_study(name), design(name, seed % 3)
    answers = experts(name, kind, seed).answer(study.values(own.levels), block=own.block, seed=seed)
    model = fit_bayes(study, answers).saved(study, FitOptions(), simulated=True)
    if path:
        path.write_text(model.model_dump_json())
    return model


def truths(name, kind, seed):
    """Each true veto's or interaction's factors, cases, share of holders and effect."""
    study, panel = load_study(name), experts(name, kind, seed, EVERYONE)
    cases, everyone = random_cases(study, CASES), np.arange(EVERYONE)
    levels = study.levels(study.profiles(cases))
    for p, part in enumerate(panel.parts):
        added, factors = part(levels, everyone), set()
        for f in range(levels.shape[2]):
            moved = levels.copy()
            moved[..., f] = np.roll(moved[..., f], 1, axis=0)
            factors |= {f} if (part(moved, everyone[:50]) != added[..., :50]).any() else set()
        met = added.any(axis=2)
        without = type(panel)(**vars(panel) | {"parts": panel.parts[:p] + panel.parts[p + 1 :]})
        gaps = np.abs(panel.share(cases) - without.share(cases)).reshape(CASES, -1)
        effect = gaps[:, : met.shape[1]][met].mean()
        yield factors, study.profiles(cases), met, added.any(axis=(0, 1)).mean(), effect


def recoveries(name, kind, seed, patterns):
    study = load_study(name)
    rules = [Constraint(pattern.when, study) for pattern in patterns]
    for factors, cases, met, holders, effect in truths(name, kind, seed):
        same = [(p, r) for p, r in zip(patterns, rules, strict=True) if set(r.factors) == factors]
        pattern, rule = same[0] if same else (None, None)
        share = pattern and pattern.holders
        yield {
            "clear": effect >= CLEAR,
            "found": bool(same),
            "as a veto": bool(share),
            "exactly": bool(share) and bool((rule.holds(cases) == met).all()),
            "covered": bool(share) and share.low <= holders <= share.high,
        }


def main(folder=None):
    RUN.patience = PATIENCE
    true = {}
    kinds = ("veto", "interaction", "step")
    print_header("Study", "Experts", "Panels", "With a pattern", *kinds, "Direction notes")
    for name, kind, panels in ROWS:
        models = [fitted(name, kind, seed, folder) for seed in range(panels)]
        found = [find_patterns(Population.from_draws(model)) for model in models]
        counts = [sum(p.kind == own for some in found for p in some) for own in kinds]
        alarms = sum(note.code.startswith("direction") for m in models for note in m.notes)
        print_row(name, kind, panels, sum(map(bool, found)), *counts, alarms)
        if kind in ("vetoes", "interactions"):
            true[name, kind] = [
                r for s, ps in enumerate(found) for r in recoveries(name, kind, s, ps)
            ]
    columns = ("found", "as a veto", "exactly", "covered")
    print_header("Study", "True patterns", "Count", *columns)
    for (name, kind), rows in true.items():
        parts = {kind: rows}
        if kind == "vetoes":
            parts = {
                label: [row for row in rows if row["clear"] == clear]
                for label, clear in (("clear vetoes", True), ("faint vetoes", False))
            }
        for label, own in parts.items():
            print_row(name, label, len(own), *(sum(row[c] for row in own) for c in columns))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(Path, sys.argv[1:]))
