import numpy as np

from panelwise_analysis.panel.unjudged import find_unjudged
from panelwise_design import ProfileSpace
from tests.support import load_study

NEC = load_study("nec")
EXPERT = np.arange(12).repeat(25)


def found(levels, unjudged):
    findings = find_unjudged(NEC, NEC.values(levels), EXPERT, unjudged)
    return [[own.levels for own in finding.combinations] for finding in findings]


def drawn(seed, count=300):
    rng = np.random.default_rng(seed)
    return ProfileSpace(NEC).sample_scenarios(count, rng), rng


def test_a_pair_and_a_level_are_found_among_chance_refusals():
    levels, rng = drawn(0)
    impossible = (levels[:, 1] == 0) & (levels[:, 2] == 2)
    unjudged = impossible | (levels[:, 4] == 1) | (rng.random(300) < 0.03)
    assert found(levels, unjudged) == [[((4, 1),)], [((1, 0), (2, 2))]]


def test_an_expert_who_refuses_much_points_at_nothing():
    levels, rng = drawn(1)
    levels[EXPERT < 2, 4] = 1
    assert found(levels, rng.random(300) < np.where(EXPERT < 2, 0.8, 0.03)) == []


def test_the_pairs_of_one_refused_scenario_cannot_be_told_apart():
    levels = np.tile(drawn(2, 25)[0], (12, 1))
    (pairs,) = found(levels, np.arange(300) % 25 == 0)
    assert len(pairs) > 1
    assert all(levels[0, f] == level for pair in pairs for f, level in pair)
