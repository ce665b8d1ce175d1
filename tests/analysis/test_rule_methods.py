from itertools import product

import numpy as np
import pytest

from panelwise_analysis.rules.applying import route
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import candidates, threshold_between
from panelwise_analysis.rules.documents import body_faults
from panelwise_analysis.rules.fft_search import BeamSearch
from panelwise_analysis.rules.incidence import Incidence
from panelwise_analysis.rules.methods import check_options, learn
from panelwise_analysis.rules.options import METHODS, RuleOptions
from panelwise_analysis.rules.performance import counted, entropy, measure, predict
from panelwise_analysis.rules.rule import Question, cue_uses, exits, nodes, splitting_profile
from panelwise_design import Factor, InputError
from tests.analysis.rule_cases import number_cases, shared_table, ward_cases


def fit(cases, method="fft", **options):
    return learn(cases, RuleOptions(method=method, **options))


def asked(body):
    return [use.cue for use in cue_uses(body)]


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_of_all_trees(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(3, size=(150, 4))
    cases = number_cases(x, x @ rng.normal(size=4) + rng.normal(size=150) > 0)
    found = candidates(cases, 12)
    met = found.met(cases.values)
    loss = np.array([cases.outcome, 1 - cases.outcome], dtype=np.float32)
    rows = met.astype(np.float32)
    search = BeamSearch(rows, rows, loss, np.ones(150, np.float32), found.cue, np.zeros(len(met)))
    fewest = min(
        (np.where(a, first, np.where(b, second, met)) != cases.outcome).sum(axis=1).min()
        for a, b, first, second in product(met, met, (0, 1), (0, 1))
    )
    assert search.total_loss(search.best_trees(3, width=12)[-1]) == fewest


def test_a_sharp_tree_without_noise_is_found_exactly():
    x = np.random.default_rng(0).integers(100, size=(3000, 6))
    truth = (x[:, 0] >= 85) | ((x[:, 1] >= 30) & (x[:, 2] < 45))
    cases = number_cases(x, truth)
    tree = fit(cases.subset(np.arange(1000)))
    assert sorted(asked(tree)) == ["x0", "x1", "x2"]
    assert measure(tree, cases.subset(np.arange(1000, 3000))).balanced_accuracy > 0.99


def test_a_costly_cue_gives_way_to_a_free_one_that_is_nearly_as_good():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    cases = number_cases(truth[:, None] ^ (rng.random((400, 2)) < [0.03, 0.1]), truth)
    assert asked(fit(cases)) == ["x0"]
    assert asked(fit(cases, costs={"x0": 20})) == ["x1"]


@pytest.mark.parametrize("method", ["fft", "score", "tree", "evolved"])
def test_more_weight_on_sensitivity_finds_more_positives(method):
    cases = ward_cases(300)
    low, high = (measure(fit(cases, method, sensitivity_weight=w), cases) for w in (0.15, 0.85))
    assert high.sensitivity.count > low.sensitivity.count
    assert high.specificity.count < low.specificity.count


@pytest.mark.parametrize("method", ["fft", "zigzag", "maxval", "score", "tree"])
def test_no_case_needs_more_cues_than_allowed(method):
    cases = ward_cases(800)
    free, held = (route(fit(cases, method, max_cues=k), cases.cues, cases.values) for k in (4, 2))
    assert held.asked.sum(axis=1).max() <= 2 < free.asked.sum(axis=1).max()


def binary_table():
    """Validities for yes and no: x0 0.9 and 0.6, x1 0.8 and 0.6, x2 0.55 and 0.7."""
    truth = np.arange(100) < 50
    x = np.zeros((100, 3))
    for f, (hits, alarms) in enumerate([(18, 2), (20, 5), (44, 36)]):
        x[:hits, f] = x[50 : 50 + alarms, f] = 1
    return number_cases(x, truth)


@pytest.mark.parametrize(
    ("method", "order", "ends", "profile"),
    [
        ("zigzag", ["x0", "x2", "x1"], ["yes", "no", "yes", "no"], (0, 1, 1)),
        ("maxval", ["x0", "x1", "x2"], ["yes", "yes", "no", "yes"], (0, 0, 1)),
    ],
)
def test_the_published_constructions_and_their_splitting_profiles(method, order, ends, profile):
    tree = fit(binary_table(), method)
    assert (asked(tree), [end.decision for end in exits(tree)]) == (order, ends)
    assert splitting_profile(tree, ("no", "yes")) == profile
    every = np.array(list(product((0, 1), repeat=3)))
    in_order = every[:, [int(cue[1]) for cue in order]].tolist()
    said = predict(tree, number_cases(every, [0] * 8)).predicted
    assert said.tolist() == [tuple(row) >= profile for row in in_order]


def test_the_published_constructions_put_the_median_itself_with_the_low_values():
    cases = number_cases(np.array([[1], [2], [5], [9], [30]]), [0, 1, 0, 1, 1])
    assert predict(fit(cases, "maxval"), cases).predicted.tolist() == [0, 0, 0, 1, 1]


def test_an_entropy_tree_asks_first_what_gains_most():
    # The fourteen customers of the entropy-tree lesson, by age and gender.
    age, female = (
        [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2],
        [0, 1, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 1, 1],
    )
    buys = np.array([0, 1, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1])
    cues = Factor(id="age", levels=("young", "middle", "old")), Factor(id="sex", levels=("m", "w"))
    cases = LabelledCases(cues, ("no", "yes"), np.column_stack([age, female]).astype(float), buys)
    tree = counted(fit(cases, "tree"), cases)
    assert entropy(cases.counts) == pytest.approx(0.940, abs=5e-4)
    assert asked(tree)[0] == "sex"
    assert tree.gain == pytest.approx(0.940 - (0.985 + 0.592) / 2, abs=1e-3)


def test_a_score_has_whole_points_within_its_limit_and_follows_the_true_weights():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(4000, 5))
    cases = number_cases(x, x @ [3, -2, 1, 0, 0] - 1 + rng.logistic(size=4000) > 0)
    score = fit(cases, "score")
    steps = {item.cue: item.points[1] - item.points[0] for item in score.items}
    assert list(steps) == ["x0", "x1", "x2"]
    assert np.array(list(steps.values())) / steps["x2"] == pytest.approx([3, -2, 1], abs=0.5)
    assert {p for item in fit(cases, "score", max_points=1).items for p in item.points} <= {
        -1,
        0,
        1,
    }
    for end in counted(score, cases).exits:
        if sum(end.counts):
            assert end.probability == pytest.approx(end.counts[1] / sum(end.counts), abs=0.06)


def test_a_scores_points_turn_only_where_the_cases_clearly_do():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 2))
    cases = number_cases(x, 1.5 * x[:, 0] + 1.5 * x[:, 1] ** 2 - 1.5 + rng.logistic(size=600) > 0)
    rising, turning = (np.diff(item.points) for item in fit(cases, "score").items)
    assert (rising > 0).all()
    assert turning[0] < 0 < turning[-1]


@pytest.mark.parametrize("method", ["tree", "evolved"])
def test_a_rare_class_among_three_gets_its_own_rule(method):
    x = np.random.default_rng(0).random((1200, 3))
    outcome = np.where(x[:, 0] > 0.95, 2, x[:, 1] > 0.5)
    cases = number_cases(x, outcome, ("a", "b", "rare"))
    found = measure(fit(cases.subset(np.arange(400)), method), cases.subset(np.arange(400, 1200)))
    assert min(one.estimate for one in found.recall) > 0.9


def test_a_tree_never_splits_on_whether_a_cue_is_blank():
    blank = np.arange(90) < 40
    # Blankness alone would tell the outcome. An unknown must go where the median goes.
    cases = number_cases(np.where(blank, np.nan, np.arange(90) % 5)[:, None], blank)
    said = predict(fit(cases, "tree"), number_cases(np.array([[np.nan], [2]]), [0, 0])).predicted
    assert said[0] == said[1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "values",
    [[[1, 1]] * 4, [[np.nan, 1], [np.nan, 2]] * 2, [[0, 1e-9], [1, 1e12], [0, 5], [1, -3]]],
)
def test_the_smallest_and_dullest_tables_still_give_a_sound_rule(method, values):
    cases = number_cases(np.array(values), [0, 0, 0, 1])
    body = fit(cases, method)
    assert not list(body_faults(body, cases.cues, cases.classes))
    assert sum(sum(end.counts) for end in exits(counted(body, cases))) == 4


@pytest.mark.parametrize("method", METHODS)
def test_the_same_seed_gives_the_same_rule(method):
    assert fit(ward_cases(), method, seed=3) == fit(ward_cases(), method, seed=3)


def test_every_question_of_a_fast_and_frugal_tree_has_an_exit():
    questions = [node for node in nodes(fit(ward_cases(300))) if isinstance(node, Question)]
    assert len(questions) > 1
    assert all("exit" in (node.yes.kind, node.no.kind) for node in questions)


@pytest.mark.parametrize(
    ("below", "above", "threshold"),
    [
        (650, 800, 700),
        (24, 26, 25),
        (3, 4, 4),
        (0.3, 0.4, 0.35),
        (-2, 2, 0),
        (1, 1 + 2e-16, 1 + 2e-16),
    ],
)
def test_a_threshold_is_a_round_number_between_its_neighbours(below, above, threshold):
    assert threshold_between(below, above) == threshold


@pytest.mark.parametrize(
    ("options", "classes", "field"),
    [
        ({"method": "score", "costs": {"age": 1}}, 2, "costs"),
        ({"costs": {"agee": 1}}, 2, "costs"),
        ({"method": "zigzag", "sensitivity_weight": 0.7}, 2, "sensitivity_weight"),
        ({"method": "fft"}, 3, "method"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(options, classes, field):
    with pytest.raises(InputError) as raised:
        check_options(RuleOptions(**options), ("age",), classes)
    assert raised.value.problems[0].field == field


def test_evolved_rules_match_cart_on_the_thyroid_split():
    table = shared_table("thyroid", None)
    rule = table.rule(RuleOptions(method="evolved"), "")
    assert rule.held_out.accuracy.of == 107
    assert rule.held_out.balanced_accuracy >= 0.894


def test_sums_by_band_are_those_over_the_cases_that_meet_each_condition():
    cases = ward_cases()
    found, amounts = candidates(cases, 12), np.random.default_rng(0).normal(size=(len(cases), 3))
    assert np.isnan(cases.values).any()
    assert Incidence(found, cases.values) @ amounts == pytest.approx(
        found.met(cases.values) @ amounts
    )
