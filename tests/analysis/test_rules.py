import json
import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from panelwise.presentation.charts.drawing import Box, Label
from panelwise.presentation.rules.files import document_of
from panelwise.presentation.rules.pictures import picture
from panelwise.presentation.rules.records import decide, decide_cases
from panelwise.presentation.rules.tree_picture import tree_picture
from panelwise.presentation.rules.words import words
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.rules import by_hand, comparison
from panelwise_analysis.rules.baselines import naive_bayes
from panelwise_analysis.rules.comparison import ComparisonOptions, compare
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.frequencies import natural_frequencies
from panelwise_analysis.rules.making import rule_from_cases
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import METHODS, RuleOptions
from panelwise_analysis.rules.performance import auc, rate
from panelwise_analysis.rules.rule import exits
from panelwise_design import InputError, Weights
from tests.analysis.rule_cases import number_cases, published_nec, shared_table, ward_cases
from tests.support import make_study, shared_data


@pytest.fixture(scope="module")
def nec():
    return published_nec()


@pytest.fixture(scope="module")
def ward_rules():
    cases, test = ward_cases(200), ward_cases(100, seed=1)
    return {m: rule_from_cases(cases, RuleOptions(method=m), test=test) for m in METHODS}


def own_values(rule, cues, values):
    return values[:, [[cue.id for cue in cues].index(cue.id) for cue in rule.cues]]


def follow(lines, case):
    """Decide a case by reading the words, as a person would."""

    def holds(text):
        unknown, text = text.endswith(" (or unknown)"), text.removesuffix(" (or unknown)")
        cue, test, rest = re.fullmatch(r"(\w+) (<|≥|is not|is) (.*)", text).groups()
        if case[cue] is None:
            return unknown
        if test in "<≥":
            return (case[cue] < float(rest)) == (test == "<")
        return (case[cue] in rest.split(" or ")) == (test == "is")

    if all(value is None for value in case.values()):
        assert any(line.endswith("No cue known: no decision.") for line in lines)
        return None
    for line in lines:
        conditions, decision = line.removesuffix(".").rsplit(": ", 1)
        parts = re.sub("^(Otherwise, if |If |Otherwise)", "", conditions).split(" and ")
        if all(map(holds, filter(None, parts))):
            return decision
    raise AssertionError("the words decide nothing")


@pytest.mark.parametrize("method", [m for m in METHODS if m != "score"])
def test_following_the_words_gives_the_rules_decision_for_every_case(ward_rules, method):
    rule, cases = ward_rules[method], ward_cases(150, seed=2)
    values = own_values(rule, cases.cues, cases.values)
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    for row, record in zip(values, decide(rule, values), strict=True):
        case = {
            c.id: None if np.isnan(v) else c.level_of(v)
            for c, v in zip(rule.cues, row, strict=True)
        }
        assert follow(words(rule), case) == record["decision"]


def test_a_scores_points_add_up_to_the_total_that_decides(ward_rules):
    rule, cases = ward_rules["score"], ward_cases(seed=2)
    records = decide(rule, own_values(rule, cases.cues, cases.values))
    assert {record["decision"] for record in records} == {"no", "yes"}
    for record in records:
        assert sum(item["points"] for item in record["points"]) == record["total"]
        assert (record["total"] >= record["threshold"]) == (record["decision"] == "yes")


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_rule_reads_back_the_same_and_counts_every_case(ward_rules, method):
    rule = ward_rules[method]
    assert parse_rule(json.loads(json.dumps(document_of(rule)))) == rule
    assert sum(sum(end.counts) for end in exits(rule.body)) == 200
    right = sum(end.held_out[rule.classes.index(end.decision)] for end in exits(rule.body))
    assert (right, 100) == (rule.held_out.accuracy.count, rule.held_out.accuracy.of)
    drawing = picture(rule)
    assert all(0 <= s.y <= drawing.height for s in drawing.shapes if isinstance(s, Box | Label))


@pytest.mark.parametrize(
    ("method", "damage", "message"),
    [
        ("fft", lambda d: d.update(format=3), "Update Panelwise"),
        ("fft", lambda d: d.update(cues=[]), "is not a cue"),
        ("fft", lambda d: d["body"]["yes"].update(decision="maybe"), "is not a class"),
        ("fft", lambda d: d["body"].pop("no"), "damaged"),
        ("score", lambda d: d["body"].update(threshold=d["body"]["threshold"] + 1), "disagree"),
        ("score", lambda d: d["body"]["items"][0].update(if_unknown=99), "unknown"),
    ],
)
def test_a_damaged_rule_is_refused(ward_rules, method, damage, message):
    document = document_of(ward_rules[method])
    damage(document)
    with pytest.raises(InputError, match=message):
        parse_rule(document)


@pytest.mark.parametrize("method", ["fft", "score", "tree", "evolved"])
def test_held_out_figures_show_that_a_rule_of_pure_noise_is_worthless(method):
    rng = np.random.default_rng(1)
    cases = number_cases(rng.normal(size=(80, 10)), np.arange(80) % 2)
    rule = rule_from_cases(cases, RuleOptions(method=method))
    assert rule.held_out.accuracy.of == 80
    assert rule.held_out.balanced_accuracy < min(0.62, rule.training.balanced_accuracy)
    assert "no_better_than_chance" in [note.code for note in rule.notes]


def test_the_frontier_trades_specificity_for_sensitivity_and_each_tree_can_be_made(ward_rules):
    frontier = ward_rules["fft"].frontier
    found, cleared = zip(
        *((t.training.confusion[1][1], t.training.confusion[0][0]) for t in frontier), strict=True
    )
    assert len(frontier) > 2
    assert (np.diff(found) > 0).all()
    assert (np.diff(cleared) < 0).all()
    options = RuleOptions(sensitivity_weight=frontier[-1].sensitivity_weight)
    assert (
        rule_from_cases(ward_cases(200), options, test=ward_cases(100, 1)).body == frontier[-1].body
    )


def test_intervals_and_auc_agree_with_statsmodels_and_scikit_learn():
    found = rate(13, 15)
    assert (found.low, found.high) == pytest.approx(proportion_confint(13, 15, method="wilson"))
    rng = np.random.default_rng(0)
    truth, score = rng.integers(2, size=99), rng.integers(5, size=99).astype(float)
    assert auc(truth, score) == pytest.approx(roc_auc_score(truth, score))


@pytest.mark.parametrize(("method", "least"), [("fft", 0.78), ("score", 0.92)])
def test_rules_agree_with_the_published_nec_panel_on_fresh_cases(nec, method, least):
    rule, values = (
        rule_from_model(nec, RuleOptions(method=method)),
        random_cases(nec.study, 8000, 99),
    )
    majority = Assessor(nec).assess(values).probability > 0.5
    records = decide(rule, own_values(rule, nec.study.factors, values))
    agreement = np.mean(majority == [record["decision"] == "Surgery" for record in records])
    assert agreement >= least
    assert rule.held_out.accuracy.estimate == pytest.approx(agreement, abs=0.015)
    assert rule.loss.experts_with_rule < rule.loss.experts_with_majority


def test_a_rule_refuses_a_wrong_unit_and_marks_a_case_that_the_study_excludes(nec):
    rule = rule_from_model(nec, RuleOptions())
    case = dict.fromkeys(cue.id for cue in rule.cues) | {"gestational_age": 24}
    with pytest.raises(InputError, match=r"birth_weight.*Check the unit"):
        decide_cases(rule, [case | {"birth_weight": 0.8}])
    records = decide_cases(rule, [case | {"birth_weight": 1500}, case | {"birth_weight": 800}])
    assert [record["outside"] for record in records] == [True, False]


def test_a_rule_of_simulated_answers_says_so_in_its_decisions_and_picture(nec):
    rule = rule_from_model(nec.model_copy(update={"simulated": True}), RuleOptions(method="maxval"))
    record = decide(rule, np.full((1, len(rule.cues)), np.nan))[0]
    assert record["simulated"]
    assert "simulated" in record["statement"]
    assert any("simulated" in s.text for s in picture(rule).shapes if isinstance(s, Label))


def test_a_pick_one_model_gets_a_rule_that_rates_one_option():
    wait = {"id": "wait", "levels": [1, 9], "coding": "linear"}
    study = make_study(wait, {"id": "ward", "levels": ["A", "B"]}, options=2)
    rule = rule_from_model(import_model(study, Weights(np.array([0.5, 0.0]), None)), RuleOptions())
    records = decide_cases(rule, [{"wait": 4}, {"wait": 6}])
    assert [record["decision"] for record in records] == ["Weak option", "Strong option"]
    assert rule.notes[0].code == "one_option"


def test_a_panel_that_always_says_yes_gets_no_rule():
    study = make_study({"id": "ward", "levels": ["A", "B"]})
    with pytest.raises(InputError, match="practically every"):
        rule_from_model(import_model(study, Weights(np.array([3.0, 1.0]), None)), RuleOptions())


def test_the_published_tree_of_green_and_mehr_built_by_hand_gives_its_published_counts():
    cases, published = shared_table("green_mehr").cases, shared_data("green_mehr")[1]
    tree, tallies = by_hand.stump(cases), []
    for place, cue in [("", "st_elevation"), ("n", "chest_pain"), ("ny", "one_of")]:
        condition = by_hand.best_condition(cue, by_hand.reaching(tree, place, cases))
        tree = by_hand.label(by_hand.ask(tree, place, condition, cases), place + "y", "yes")
        tallies.append(by_hand.rule_by_hand(tree, cases).training.confusion)
    names = ("st_elevation", "st_elevation_or_chest_pain", "final")
    for tally, counts in zip(
        tallies, map(published["published_trees_all_89"].get, names), strict=True
    ):
        assert tally == ((counts["tn"], counts["fp"]), (counts["fn"], counts["tp"]))
    assert tallies[-1] == ((39, 35), (0, 15))
    assert by_hand.rule_by_hand(tree, cases).splitting_profile == (0, 1, 1)
    assert (
        by_hand.rule_by_hand(by_hand.prune(tree, "n", cases), cases).training.confusion
        == tallies[0]
    )


def test_a_rule_warns_of_a_cue_that_was_often_blank():
    rule = shared_table("green_mehr").rule(RuleOptions(method="maxval"), "")
    assert ["one_of" in note.text for note in rule.notes if note.code == "often_blank"] == [True]


def test_a_picture_that_turns_a_question_round_turns_its_answers_too():
    cases = ward_cases()
    yes = by_hand.cue_as_test("fever", cases)
    condition = yes.conditions[0].model_copy(update={"levels": ("no",), "if_unknown": True})
    no = yes.model_copy(update={"conditions": (condition,), "yes": yes.no, "no": yes.yes})
    drawn = tree_picture(by_hand.rule_by_hand(no, cases))
    texts = [s.text for s in drawn.shapes if isinstance(s, Label) and " of " not in s.text]
    assert texts == ["fever is yes?", "no", "no", "yes", "yes"]


def test_a_base_rate_of_one_percent_reads_as_8_of_107():
    found = natural_frequencies(0.01, 0.8, 0.9)
    assert (found.true_positives, found.said_positive, found.population) == (8, 107, 1000)
    assert natural_frequencies(0.0005, 0.8, 0.9).true_positives == 4
    with pytest.raises(InputError, match="sensitivity"):
        natural_frequencies(0.01, 80, 0.9)


def test_the_counts_give_the_predictive_value_that_stands_beside_them():
    found = natural_frequencies(0.005, 0.9, 0.9996)
    assert (found.true_positives, found.said_positive, round(found.ppv, 2)) == (45, 49, 0.92)
    for rates in np.random.default_rng(0).beta(0.7, 0.7, (300, 3)).clip(0.01, 0.99):
        found = natural_frequencies(*rates)
        assert round(100 * found.true_positives / found.said_positive) == round(100 * found.ppv)
        assert round(100 * found.true_negatives / found.said_negative) == round(100 * found.npv)


def test_the_comparison_gives_each_method_the_same_splits_and_only_the_training_part(monkeypatch):
    seen, learn = [], comparison.learn
    monkeypatch.setattr(comparison, "learn", lambda c, o: seen.append(c.values) or learn(c, o))
    found = compare(ward_cases(100), ComparisonOptions(splits=2))
    assert [len(values) for values in seen] == [n for n in (15, 50, 90) for _ in range(12)]
    assert all(np.array_equal(seen[0], values, equal_nan=True) for values in seen[:6])
    assert not np.array_equal(seen[0], seen[6], equal_nan=True)
    assert len(found.results) == 27
    assert min(r.balanced_accuracy for r in found.results if r.method == "logistic") > 0.6


def test_medians_in_the_comparison_come_from_the_training_part():
    cases = number_cases(np.array([[1], [2], [3], [50], [60], [70], [80]]), [0, 1, 0, 1, 0, 1, 0])
    cut = comparison._at_medians(cases, np.arange(7) < 3)
    assert cut.values.ravel().tolist() == [0, 0, 1, 1, 1, 1, 1]


def test_naive_bayes_agrees_with_e1071_given_its_priors():
    table, reference = shared_table("pima"), shared_data("pima")[1]["naive_bayes"]["test"]
    training, test = table.cases.subset(~table.held_out), table.cases.subset(table.held_out)
    said = (naive_bayes(training, test.values) + np.log(training.counts)).argmax(axis=1)
    assert np.mean(said == test.outcome) == pytest.approx(reference["accuracy"], abs=0.01)
