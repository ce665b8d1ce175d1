import numpy as np
import pytest

from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.models.importance import importance
from panelwise_design import Weights
from tests.analysis.made_models import nec, plain, with_classes, with_covariance, with_draws
from tests.support import make_study

A, B, C = ({"id": name, "levels": ["x", "y"]} for name in "abc")


def test_the_published_weights_give_the_papers_shares():
    ranked = sorted(plain(*nec()).importance, key=lambda row: -row.share)
    assert (ranked[3].factor, round(ranked[3].share, 3)) == ("parental_preference", 0.130)
    assert round(sum(row.share for row in ranked[:5]), 3) == 0.728
    assert ranked[0].low is None


def test_imported_standard_errors_fill_the_table_but_give_no_covariance():
    model = import_model(make_study(A), Weights(np.array([0.0, 1.96]), np.array([1.0, 1.0])))
    assert (model.weights[1].low, model.weights[1].p) == pytest.approx((0, 0.05), abs=1e-4)
    assert model.covariance is None
    assert [note.code for note in model.notes] == ["no_covariance"]


def test_a_factor_that_acts_only_in_an_interaction_is_important():
    exclusive_or = [0, 2, 2, 1, -4]
    model = plain(make_study(A, B, C, interactions=[["a", "b"]]), exclusive_or)
    assert [row.share for row in model.importance] == pytest.approx([1 / 3] * 3)


def test_schools_that_weigh_a_factor_oppositely_do_not_cancel():
    model = with_classes(make_study(A, B), [0.5, 0.5], [[0, 3, 1], [0, -3, 1]])
    assert importance(model)[0].share == pytest.approx(0.75)


def test_all_weights_zero_share_equally():
    assert [row.share for row in plain(make_study(A, B), [1, 0, 0]).importance] == [0.5, 0.5]


def test_the_interval_starts_at_zero_where_a_factor_may_have_no_effect():
    study, weights = make_study(A, B, C), np.array([0, 2, 0.15, 0.3])
    covariance = with_covariance(study, weights, 0.01 * np.eye(4), df=14)
    for model in (covariance, with_draws(study, weights, np.zeros(4), error=0.1)):
        strong, doubtful, weak = importance(model)
        assert doubtful.low == 0 < doubtful.share < doubtful.high
        assert 0 < weak.low < weak.share < weak.high < strong.low


def test_intervals_cover_a_many_levelled_factor_of_no_effect_and_a_real_one():
    study = make_study({"id": "a", "levels": list("pqrst")}, B, C)
    truth, rng, covered = np.array([0, 0, 0, 0, 0, 2, 1]), np.random.default_rng(0), []
    for _ in range(200):
        rows = importance(with_covariance(study, rng.normal(truth, 0.15), 0.15**2 * np.eye(7)))
        covered.append([rows[0].low == 0, rows[2].low <= 1 / 3 <= rows[2].high])
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_a_skewed_weight_that_is_clear_of_zero_has_an_importance_that_is_too():
    model = with_draws(make_study(A, B), np.array([0, 2, 0.4]), np.zeros(3), draws=400)
    mean = np.array(model.draws.mean)
    mean[:, 0, 2] = np.random.default_rng(0).lognormal(-1.2, 0.8, 400)
    assert mean[:, 0, 2].mean() < 1.96 * mean[:, 0, 2].std()
    draws = model.draws.model_copy(update={"mean": mean.tolist()})
    assert importance(model.model_copy(update={"draws": draws}))[1].low > 0.02
