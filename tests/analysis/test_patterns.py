"""What the model learns besides its weights is named, explained and used everywhere."""

import json
import math
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy.special import logit

from panelwise.presentation.assessments.patterns import PatternWording
from panelwise_analysis import Assessor
from panelwise_analysis.bayes.wording import direction_notes
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.models.population import Population
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.rules.mimicking import panel_cases, rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.performance import predict
from panelwise_analysis.transfer.groups import compare_groups
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import InputError
from panelwise_design.constraints import Constraint
from tests.patterned import (
    DRAWS,
    HIGH,
    LOW,
    VETO,
    made_model,
    told_model,
    vetoed,
    vetoing_panel,
    ward_answers,
    ward_study,
)
from tests.support import make_study

STUDY = ward_study()
WEIGHTS = np.array([-2.5, 0.3, 0.3, 1.0, 0.8, 0.8, 0.5])
BOTH = {"scan": LOW, "wish": LOW}
TURN = np.arange(DRAWS) / DRAWS
GRID = np.array(list(product(*(factor.level_values for factor in STUDY.factors))))


def told(model):
    return [(one.kind, one.when, one.answer) for one in model.patterns]


@pytest.mark.parametrize(("changes", "answer"), [({}, "no"), ({"options": 2}, "avoid")])
def test_a_veto_is_found_with_its_holders_and_the_answers_behind_it(changes, answer):
    study, answers, model = vetoing_panel(**changes)
    assert told(model) == [("veto", VETO, answer)]
    veto, meets = model.patterns[0], vetoed(study.profiles(answers.values))
    assert veto.holders.low < 0.75 < veto.holders.high
    rows = meets.sum(axis=1) == 1
    agreeing = answers.choice == 0 if answer == "no" else ~meets[np.arange(800), answers.choice]
    assert (veto.evidence.answers, veto.evidence.agreeing) == (rows.sum(), agreeing[rows].sum())
    assert veto.evidence.expected < 0.8 * veto.evidence.agreeing
    assert parse_model(json.loads(model.model_dump_json())).patterns == model.patterns


def test_answers_of_fewer_than_five_experts_are_not_counted_out():
    _, answers, model = vetoing_panel()
    few = answers.subset(answers.expert < 4)
    assert find_patterns(Population.from_draws(model), few)[0].evidence is None


def test_forms_of_one_veto_are_pooled_and_a_doubtful_one_is_not_told():
    model = made_model(
        STUDY,
        WEIGHTS,
        terms=[(BOTH, -4.0 * (TURN >= 0.7) * (TURN < 0.9))],
        vetoes=[
            (BOTH, False, 0.7 * (TURN < 0.4)),
            ({"scan": 1 - HIGH, "wish": LOW}, False, 0.7 * (TURN >= 0.4) * (TURN < 0.7)),
            ({"gut": HIGH}, True, 0.9 * (TURN < 0.5)),
        ],
    )
    assert told(model) == [("veto", VETO, "no")]
    assert (model.patterns[0].probability, model.patterns[0].holders.estimate) == (0.9, 0.7)
    (sentence,) = PatternWording(STUDY, model.patterns).sentences
    assert "a strong leaning that other factors can outweigh (20% likely)" in sentence


def test_opposite_conditions_are_one_interaction_and_a_bend_is_a_step():
    terms = [
        ({"weeks": LOW, "lungs": LOW}, -3.0 * (TURN < 0.5)),
        ({"weeks": 1 - LOW, "lungs": LOW}, 3.0 * (TURN >= 0.5)),
        ({"heart": np.array([1, -2, 1]) / 6}, -2.0),
    ]
    model = made_model(STUDY, WEIGHTS, terms)
    assert told(model) == [
        ("interaction", "weeks <= 24 and lungs == 'Weak'", "no"),
        ("step", "heart == 'Weak'", "no"),
    ]
    assert [one.size.estimate for one in model.patterns] == [3, 2]


@pytest.mark.parametrize(("slope", "sign"), [(0.1, "=="), (1.5, "!=")])
def test_an_interaction_is_turned_only_if_its_factors_outweigh_it(slope, sign):
    model = made_model(STUDY, [0, 0, 0, 0, slope, slope, 0], [({"lungs": LOW, "heart": LOW}, 3.0)])
    assert told(model) == [("interaction", f"lungs {sign} 'Weak' and heart {sign} 'Weak'", "yes")]


def test_any_level_can_be_written_in_when():
    levels = ['it\'s "so"', "a\\b", "and", "3"]
    study = make_study({"id": "a", "levels": levels}, {"id": "b", "levels": [-0.5, 1e-7, 2]})
    cases = np.array(list(product(range(4), [-0.5, 1e-7, 2])))
    for a in np.array([[1, 0, 0, 0], [0, 1, 0, 1], [1, 1, 0, 1]], dtype=float):
        model = made_model(study, vetoes=[({"a": a, "b": 1 - HIGH}, True, 0.8)])
        met = Constraint(model.patterns[0].when, study).holds(cases)
        assert met.tolist() == np.outer(a, 1 - HIGH).ravel().tolist()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m["patterns"][0].update(when="scan == 'Awful'"), "'Awful' is not a level"),
        (lambda m: m["patterns"][0].update(answer="pick"), "not a pattern that a model"),
        (lambda m: m["patterns"][0].update(kind="step"), "another pattern a size"),
        (lambda m: m["patterns"][0]["holders"].update(estimate=70), "out of range"),
        (lambda m: m["patterns"][0]["evidence"].update(agreeing=50), "contradict each other"),
        (lambda m: m["structure"]["vetoes"][0]["conditions"].update(scan=[1, 1, 1]), "some levels"),
        (lambda m: m["structure"].update(weights=[[1e308]] * DRAWS), "impossibly large"),
        (lambda m: m.pop("structure"), "structure: this is missing"),
    ],
)
def test_a_damaged_pattern_or_structure_is_refused(damage, message):
    document = told_model().model_dump(mode="json")
    parse_model(document)
    damage(document)
    with pytest.raises(InputError, match=message):
        parse_model(document)


def naive_shapley(case, worth, players):
    values = np.zeros(len(case))
    for order in permutations(players):
        rows, before = np.ones(len(GRID), dtype=bool), worth(slice(None))
        for f in order:
            rows &= GRID[:, f] == case[f]
            values[f], before = values[f] + (now := worth(rows)) - before, now
    return values / math.factorial(len(players))


def test_learned_terms_contribute_their_shapley_values_also_beside_an_unknown():
    terms = [({"scan": LOW, "weeks": HIGH}, -3.0), ({"weeks": np.array([1.0, -2, 1])}, 0.4)]
    model = made_model(STUDY, WEIGHTS * [1, 1, 1, 1, 0, 0, 0], terms)
    log_odds, assessor = logit(Population.from_draws(model).predict(GRID)[:, 1]), Assessor(model)
    cases = GRID[::67]
    wanted = [naive_shapley(case, lambda rows: log_odds[rows].mean(), range(3)) for case in cases]
    assert assessor.assess(cases).contribution == pytest.approx(np.array(wanted), abs=1e-6)
    found = assessor.assess(np.array([[0, 2, np.nan, 0, 0, 0]]))
    assert found.contribution[0, 2] == 0
    assert found.baseline + found.contribution.sum() == pytest.approx(logit(found.probability))


@pytest.mark.parametrize("conditions", [BOTH, {"wish": LOW}])
@pytest.mark.parametrize("favours", [False, True])
def test_a_veto_is_shared_among_its_conditions_by_their_shapley_values(conditions, favours):
    model = made_model(STUDY, np.eye(7)[0], vetoes=[(conditions, favours, 0.8)], lapse=0.02)
    share, cases = Population.from_draws(model).predict(GRID)[:, 1], GRID[::81]
    wanted = [naive_shapley(case, lambda rows: logit(share[rows].mean()), (0, 1)) for case in cases]
    assert Assessor(model).assess(cases).contribution == pytest.approx(np.array(wanted), abs=1e-6)


def test_a_vetoed_case_shows_the_conditions_in_red_and_still_adds_up():
    cases = np.array([[0, 0, 28, 2, 2, 2], [0, 0, np.nan, 2, 2, 2], [0, np.nan, 28, 2, 2, 2]])
    found = Assessor(vetoing_panel()[2]).assess(cases)
    assert (found.contribution[:2, :2] < -1).all()
    assert (found.contribution[:, 3:] > 0.1).all()
    assert found.contribution[2, 0] < -0.5
    assert found.contribution[2, 1] == 0
    assert found.baseline + found.contribution.sum(1) == pytest.approx(logit(found.probability))
    assert np.ptp(found.baseline) < 0.5


def test_a_vetoed_option_shows_its_conditions_in_red():
    best = [28, 2, 2, 2]
    found = Assessor(vetoing_panel(options=2)[2]).assess(np.array([[[0, 0, *best], [1, 1, *best]]]))
    assert (found.contribution[0, 0, :2] < -0.7).all()
    assert found.probability[0, 0] < 0.2


def test_a_factor_that_matters_only_through_a_veto_or_a_term_is_important():
    weights, term = WEIGHTS * [1, 0, 0, 1, 1, 0, 0], ({"heart": LOW, "gut": LOW}, 3.0)
    model = made_model(STUDY, weights, [term], [(BOTH, False, 0.9)], error=0.02)
    assert all(row.share > 0.08 and row.low > 0 for row in model.importance)
    assert made_model(STUDY, weights).importance[0].share == 0


def test_doubtful_terms_do_not_put_the_importance_of_a_clear_factor_in_doubt():
    rare = [
        ({"weeks": LOW, other: LOW}, 2.0 * (np.arange(DRAWS) % 50 == k))
        for k, other in enumerate(("scan", "wish", "lungs", "heart", "gut"))
    ]
    model = made_model(STUDY, WEIGHTS * [1, 0, 1, 1, 1, 1, 1], rare, error=0.2)
    assert model.importance[2].low > 0.1
    assert model.importance[0].low == 0


def test_an_interaction_that_turns_an_average_round_is_no_reversed_direction():
    def notes(scan, terms):
        model = made_model(STUDY, [-2.5, scan, *WEIGHTS[2:]], terms, error=0.05)
        return [note.code for note in direction_notes(Population.from_draws(model))]

    assert notes(-0.4, [({"scan": HIGH - LOW, "wish": LOW}, -2.5)]) == []
    assert notes(-0.4, []) == ["direction_reversed"]


def test_unknown_factors_are_averaged_as_enumeration_does_under_rival_vetoes():
    rivals = [(BOTH, False, 0.99 * (TURN < 0.5)), ({"wish": LOW}, False, 0.99 * (TURN >= 0.5))]
    model = made_model(STUDY, WEIGHTS + np.eye(7)[0] * 2, vetoes=rivals, error=0.1)
    found = Assessor(model).assess(np.array([[0, *[np.nan] * 5]]))
    each = Population.from_draws(model).predict(GRID[:243])[:, 1]
    assert found.probability == pytest.approx(each.mean(), abs=0.005)
    unknowns, by_wish = found.unknowns, each.reshape(3, -1).mean(axis=1)
    assert (unknowns.low[0], unknowns.high[0]) == pytest.approx((each.min(), each.max()), abs=0.002)
    ends = unknowns.factor_low[0, 1], unknowns.factor_high[0, 1]
    assert ends == pytest.approx((by_wish.min(), by_wish.max()), abs=0.02)
    assert unknowns.reversible[0]
    assert unknowns.most_informative[0] == 1


def test_a_rule_mimics_the_veto_too():
    cases = panel_cases(vetoing_panel()[2], 1000, 0)
    assert not cases.outcome[vetoed(cases.values)].any()
    assert cases.outcome.mean() > 0.5


def mostly_vetoed(experts, seed=1, each=50):
    """The first of the experts get mainly good cases under the veto, and the others any."""
    values = random_cases(STUDY, 16 * each, seed)
    rows = (np.arange(len(values)) < experts * each) & (np.arange(len(values)) % 5 < 3)
    values[rows, :3] = 0, 0, 28
    return ward_answers(STUDY, np.ones(16), values, each, seed)


def test_an_expert_is_not_flagged_for_a_veto_that_the_panel_shares():
    answers = mostly_vetoed(1)
    model = made_model(STUDY, WEIGHTS, vetoes=[(BOTH, False, 0.99)])
    first = diagnose_panel(STUDY, answers, model).experts[0]
    assert not first.flags
    assert first.leniency_low < 0 < first.leniency_high
    assert first.others_yes_share == pytest.approx(first.yes_share, abs=0.1)
    assert diagnose_panel(STUDY, answers, made_model(STUDY, WEIGHTS)).experts[0].leniency_high < 0


def test_own_weights_are_not_bent_by_a_veto_and_count_it_only_if_it_is_held():
    study, answers, model = vetoing_panel()
    own = [own_weights(study, answers, model, name) for name in answers.expert_ids]
    wish = np.array([one.factors[1].own_importance for one in own]).reshape(4, 4)
    assert wish[:, 0].mean() < model.importance[1].share < wish[:, 1:].mean()
    assert abs(np.mean([one.leniency for one in own])) < 0.1


def test_groups_do_not_differ_because_one_met_a_shared_veto_more_often():
    groups = tuple("a" * 8 + "b" * 8)
    found = [compare_groups(STUDY, replace(mostly_vetoed(8, s), groups=groups)) for s in (1, 2, 3)]
    assert min(one.p for one in found) > 0.05
    a, b = np.mean([[group.yes_share for group in one.groups] for one in found], axis=0)
    assert a == pytest.approx(b, abs=0.05)


def test_a_group_that_alone_holds_a_veto_parts_from_the_other_there():
    answers = ward_answers(STUDY, np.arange(20) < 14, seed=3)
    found = compare_groups(STUDY, replace(answers, groups=tuple("a" * 14 + "b" * 6)))
    widest = found.parting[0]
    assert (widest.profiles[0]["scan"], widest.profiles[0]["wish"]) == ("Bad", "Comfort care")
    assert widest.shares[0].value < 0.1 < 0.6 < widest.shares[1].value
    assert [one.name for one in found.differences if one.p < 0.05] == ["scan", "wish"]


def decided(model, holders, count=300, together=0.0):
    holds = np.arange(count) % 10 < 10 * holders
    real = ward_answers(STUDY, holds, each=1, seed=7, together=together)
    return update_model(model, real.values, real.choice)


def test_real_decisions_move_the_holders_of_a_veto_and_keep_its_pattern_true():
    model = vetoing_panel()[2]
    fewer, more = (decided(model, holders).patterns[0] for holders in (0.3, 1.0))
    before = model.patterns[0]
    assert fewer.holders.estimate + 0.15 < before.holders.estimate < more.holders.estimate - 0.1
    assert (more.when, more.evidence) == (VETO, before.evidence)


def test_real_decisions_confirm_or_refute_what_was_in_doubt():
    size = np.random.default_rng(0).normal(0, 1.2, DRAWS)
    term, veto = ({"lungs": LOW, "heart": LOW}, size), (BOTH, False, 0.85 * (TURN < 0.4))
    model = made_model(STUDY, WEIGHTS, [term], [veto], lapse=0.01, error=0.15)
    assert not model.patterns
    confirmed = decided(model, 0.9, 600, together=4.0)
    assert told(confirmed) == [
        ("veto", VETO, "no"),
        ("interaction", "lungs != 'Weak' and heart != 'Weak'", "yes"),
    ]
    assert np.mean(decided(model, 0.0).structure.holders) < 0.02
    parse_model(confirmed.model_dump(mode="json"))


def test_a_few_decisions_move_a_veto_that_may_be_a_term_as_far_as_bayes_rule_does():
    rng, as_veto = np.random.default_rng(0), TURN < 0.6
    size = np.where(as_veto, 0, rng.normal(-2.2, 0.3, DRAWS))
    main = -size / 3
    terms = [(BOTH, size), ({"scan": LOW}, -main), ({"wish": LOW}, -main)]
    holders = as_veto * rng.normal(0.75, 0.05, DRAWS)
    model = made_model(
        STUDY, WEIGHTS + 1.5 * np.eye(7)[0], terms, [(BOTH, False, holders)], error=0.05
    )
    cases = GRID[vetoed(GRID)]
    real, choice = cases[::14], np.array([1, 0, 0, 1, 0, 1])
    draws = Population.from_draws(model)
    likelihood = draws.probabilities(real)[np.arange(6), choice].prod(axis=0)
    exact = np.average(draws.probabilities(cases)[:, 1].mean(axis=0), weights=likelihood)
    updated = Population.from_draws(update_model(model, real, choice))
    assert updated.probabilities(cases)[:, 1].mean() == pytest.approx(exact, abs=0.03)


def test_a_rule_says_where_it_does_not_follow_a_veto():
    model = made_model(STUDY, [-4, 0, 0, 2, 2, 0, 0], vetoes=[(BOTH, False, 0.9)])
    short = rule_from_model(model, RuleOptions(method="fft", max_cues=2))
    (note,) = [note for note in short.notes if note.code == "veto_not_followed"]
    assert "(Ultrasound: Bad; Wish: Comfort care)" in note.text
    cases = panel_cases(model, 4000, seed=5)
    said_yes = predict(short.body, cases).predicted[vetoed(cases.values)]
    assert note.values["percent"] == pytest.approx(100 * said_yes.mean(), abs=8)
    only_veto = made_model(STUDY, [2.0, *[0] * 6], vetoes=[(BOTH, False, 0.9)])
    assert not rule_from_model(only_veto, RuleOptions(method="fft")).notes


def test_a_suggestion_says_that_the_model_learns_it_anyway():
    found = suggest_terms(STUDY, ward_answers(STUDY, np.zeros(16), together=5.0)).suggestions[0]
    assert found.change.factors == ("lungs", "heart")
    assert found.learned.when == "lungs == 'Weak' and heart == 'Weak'"


def test_real_picks_with_unknown_factors_move_the_holders_too():
    study, _, model = vetoing_panel(options=2)
    real = ward_answers(study, np.ones(150), each=1, seed=7)
    values = real.values.copy()
    values[::3, 0, 1] = np.nan
    after = update_model(model, values, real.choice).patterns[0]
    assert after.holders.estimate > model.patterns[0].holders.estimate + 0.03
