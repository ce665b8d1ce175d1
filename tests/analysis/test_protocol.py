import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.rules.pictures import picture
from panelwise.presentation.rules.records import decide
from panelwise.presentation.rules.views import card_html
from panelwise_analysis import Assessor, fit, import_model
from panelwise_analysis.adaptive import History, choose_next, start_adaptive
from panelwise_analysis.assessing.completions import sample_completions
from panelwise_analysis.fitting.goodness import expected_error
from panelwise_analysis.planning.sizes import present_precision
from panelwise_analysis.rules.documents import parse_rule, rule_document
from panelwise_analysis.rules.mimicking import panel_cases, rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.other_panel import score_model
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import InputError, ProfileSpace, Weights
from tests.analysis.made_models import plain, with_covariance
from tests.protocols import CASE, DOCUMENT, WARD, WEIGHTS, settled_by_hand, ward
from tests.support import make_study

MODEL = import_model(WARD, WEIGHTS)
EVERY = np.array(list(itertools.product(*(f.level_values for f in WARD.factors))))
FREQUENCIES = [factor.get("frequencies", [1, 1, 1]) for factor in DOCUMENT["factors"]]


def share_by_hand(age, frailty, organs, family, directive):
    frail = [0, -0.7, -2.0][int(frailty)]
    return expit(4 - 0.04 * np.clip(age, 40, 80) + frail - 0.8 * (organs - 1) + 0.9 * family)


def completions_by_hand(case):
    """Each way to fill a case in that is neither forbidden nor settled, and how common it is."""
    ways = [
        zip(factor.level_values, counts, strict=True) if np.isnan(value) else [(value, 1)]
        for value, factor, counts in zip(case, WARD.factors, FREQUENCIES, strict=True)
    ]
    for way in itertools.product(*ways):
        filled, counts = zip(*way, strict=True)
        if settled_by_hand(filled) is None and not (filled[0] <= 40 and filled[1] == 2):
            yield filled, np.prod(counts)


def test_unknown_factors_are_averaged_as_a_naive_enumeration_does():
    known = [[*f.level_values, np.nan] for f in WARD.factors]
    known[0] += [25, 47.5]
    cases = np.array(list(itertools.product(*known)))
    found, compared = Assessor(MODEL).assess(cases), 0
    assert (np.isnan(found.probability) == found.rulings.settled).all()
    for case, probability in zip(cases, found.probability, strict=True):
        if ways := list(completions_by_hand(case)):
            shares = [share_by_hand(*filled) for filled, _ in ways]
            assert probability == pytest.approx(np.average(shares, weights=[w for _, w in ways]))
            compared += 1
    assert compared > 400


def test_many_unknowns_are_sampled_by_frequency_and_a_rare_level_still_bounds_the_range():
    counts = [9000, 999, 1]
    study = make_study(
        *(
            {"id": f"x{f}", "levels": [0, 1, 2], "frequencies": counts, "coding": "steps"}
            for f in range(8)
        )
    )
    slopes = np.linspace(0.3, 1.7, 8)
    grid = np.array(list(itertools.product(range(3), repeat=8)))
    shares, weights = expit(grid @ slopes - 1), np.array(counts, float)[grid].prod(axis=1)
    found = Assessor(plain(study, [-1, *slopes])).assess(np.full((1, 8), np.nan))
    assert found.probability[0] == pytest.approx(np.average(shares, weights=weights), abs=0.003)
    rarest = [np.average(shares, weights=weights * (column == 2)) for column in grid.T]
    assert found.unknowns.factor_high[0] == pytest.approx(rarest, abs=0.01)
    filled, _, part = sample_completions(study, np.array([[0, 0, 0, 0, *[np.nan] * 4]]))
    assert part @ filled[:, 4:].mean(axis=1) == pytest.approx(0.1, abs=0.02)


def test_a_settled_case_gets_the_answer_and_the_reason_and_no_share():
    record = Recorder(MODEL).assess(dict.fromkeys(CASE) | {"directive": "Refuses", "age": 95})
    assert [record[key] for key in ("probability", "low", "high", "baseline")] == [None] * 4
    assert (record["protocol"]["answer"], record["outside_study"]) == ("Withdraw", False)
    assert "If Advance directive is Refuses, the protocol says “Withdraw”." in record["statement"]
    assert record["protocol"]["reason"] == "The patient has refused."
    assert "%" not in record["statement"]


def test_an_unknown_that_could_settle_the_case_is_named_in_the_language_of_the_study():
    recorder = Recorder(import_model(ward(language="nl"), WEIGHTS))
    record = recorder.assess(CASE | {"directive": None})
    assert record["probability"] == pytest.approx(share_by_hand(70, 1, 2, 1, 0))
    assert [k["unknown"] for k in record["protocol"]["knockouts"]] == [["directive"]]
    assert "Met Advance directive erbij kan een protocol" in record["statement"]
    assert "The patient has refused" not in record["statement"]
    assert "protocol" not in recorder.assess(CASE)
    either = recorder.assess(CASE | {"age": 30, "organs": 1, "directive": None})
    assert (either["probability"], either["protocol"]["answer"]) == (None, None)
    assert "hangt af van wat onbekend is: Advance directive" in either["statement"]


def test_a_knockout_reads_a_number_as_given_and_a_gap_beside_it_is_outside_the_study():
    study = ward(knockouts=[{"when": "age <= 45 or age > 90", "answer": "no"}], forbid=[])
    cases = np.tile(EVERY[0], (5, 1))
    cases[:, 0] = [45, 50, 70, 90, 91]
    found = Assessor(plain(study, [*WEIGHTS.estimate, 0])).assess(cases)
    assert found.rulings.settled.tolist() == [True, False, False, False, True]
    assert found.outside.tolist() == [False, True, False, True, False]
    assert found.taken_as[1:4, 0].tolist() == [60, 70, 80]


@pytest.fixture(scope="module")
def answers():
    """Simulated, and some of them to settled cases."""
    allowed = EVERY[~ProfileSpace(WARD).forbidden(EVERY)]
    return simulate_panel(WARD, WEIGHTS, 6).answer(allowed)


def test_answers_to_settled_cases_are_left_out_of_a_fit_and_counted(answers):
    settled = np.array([settled_by_hand(case) is not None for case in answers.values])
    contrary = replace(answers, choice=np.where(settled, 1, answers.choice))
    model = fit(WARD, contrary)
    assert model.fit.n == (~settled).sum()
    assert f"{settled.sum()} answers to cases that a knockout settles" in model.notes[0].text
    assert model.weights == fit(WARD, answers.subset(~settled)).weights
    assert score_model(model, contrary).settled == settled.sum()
    assert (
        score_model(model, contrary).scores == score_model(model, answers.subset(~settled)).scores
    )
    with pytest.raises(InputError, match="every answer is to a case that a knockout settles"):
        fit(WARD, answers.subset(settled))


def test_real_decisions_on_settled_cases_do_not_move_a_model():
    asked = np.array([settled_by_hand(case) is None for case in EVERY])
    choice = np.arange(len(EVERY)) // 2 % 2
    assert update_model(MODEL, EVERY, choice) == update_model(MODEL, EVERY[asked], choice[asked])


def test_an_adaptive_survey_asks_no_settled_case_and_shows_every_other_level():
    design, shown = start_adaptive(WARD, 14), np.zeros((0, 5), dtype=int)
    for n in range(14):
        values = WARD.values(shown)
        history = History(values, np.arange(n) % 2, np.zeros(n, dtype=int))
        shown = np.vstack([shown, choose_next(WARD, design, history, 0, shown)])
    assert {settled_by_hand(case) for case in WARD.values(shown)} == {None}
    assert [len(set(column)) for column in shown.T] == [3, 3, 3, 2, 1]


def skewed(counts):
    first = {"id": "a", "levels": ["x", "y"], "direction": "raises", "frequencies": counts}
    return make_study(first, *({"id": name, "levels": [0, 1, 2]} for name in "bc"))


def test_the_stated_errors_are_those_on_the_wards_cases():
    """First only the weight of level y is in doubt; then only at x are the experts divided."""
    doubt = np.diag([0, 0.3, 0, 0, 0, 0]) ** 2
    rare, common = (
        expected_error(with_covariance(skewed(counts), np.zeros(6), doubt))
        for counts in ([9, 1], [1, 9])
    )
    assert common / rare == pytest.approx(9, rel=0.06)
    study, weights = skewed([1, 1]), Weights(np.array([0, 5, 0.2, 0.4, 0.2, 0.4]))
    scenarios = study.values(np.indices((2, 3, 3)).reshape(3, -1).T)
    answers = simulate_panel(study, weights, 12).answer(scenarios)
    divided, sure = (present_precision(skewed(c), answers).error for c in ([99, 1], [1, 99]))
    assert divided > 2 * sure


def test_a_rule_learns_from_the_wards_cases():
    values = panel_cases(MODEL, 8000, 0).values
    assert {settled_by_hand(case) for case in values} == {None}
    assert (values[:, 3] == 1).mean() == pytest.approx(0.8, abs=0.02)
    assert (values[:, 0] > 70).mean() == pytest.approx(0.62, abs=0.03)


@pytest.mark.parametrize("method", ["fft", "score"])
def test_a_rule_never_contradicts_a_knockout_and_says_them_first(method):
    rule = parse_rule(rule_document(rule_from_model(MODEL, RuleOptions(method=method))))
    cues = [WARD.factor_ids.index(cue.id) for cue in rule.cues]
    for case, record in zip(EVERY, decide(rule, EVERY[:, cues]), strict=True):
        assert ("protocol" in record) == (settled_by_hand(case) is not None)
        if "protocol" in record:
            assert record["decision"] == rule.classes[settled_by_hand(case)]
            assert record["share"] is None
    (hopeful,) = decide(rule, np.array([[60, 0, 1, 1, np.nan]])[:, cues])
    assert (hopeful["headline"], hopeful["settled"]) == ("Provisional: Continue", False)
    assert "The patient has refused." in card_html(rule)
    assert any("Refuses" in getattr(shape, "text", "") for shape in picture(rule).shapes)
