import numpy as np
import pytest

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.fitting.imported import check_suits, import_model
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.transfer.other_panel import score_model
from panelwise_design import InputError, Weights
from tests.analysis.graded_panels import NUMBER, SCALE, true_weights
from tests.support import make_study


def ward(positive="Admit", negative="Send home", direction="unknown", unit="years"):
    fever = {"id": "fever", "levels": ["Low", "High"], "direction": direction}
    age = {"id": "age", "levels": [40, 80], "unit": unit, "direction": direction}
    return make_study(fever, age, positive=positive, negative=negative)


WEIGHTS = Weights(np.array([-1.0, 2.0, 0.5]), np.full(3, 0.1))
MODEL = import_model(ward(), WEIGHTS)


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        (ward("Send home", "Admit"), "other way round"),
        (ward("Discharge", "ADMIT"), "other way round"),
        (ward("Naar huis", "Opnemen", "lowers"), "other way round"),
        (ward("Discharge", "Keep in", "unknown"), "If they mean the same"),
        (ward(unit="months"), "age in years, and the study in months"),
    ],
)
def test_a_model_whose_numbers_would_mean_something_else_is_refused(study, cause):
    with pytest.raises(InputError, match=cause):
        check_suits(MODEL, study)
    check_suits(MODEL, ward("Opnemen", "Naar huis", "raises", "jaar"))


def test_weights_that_go_against_every_direction_say_so():
    assert import_model(ward(direction="lowers"), WEIGHTS).notes[0].code == "against_directions"
    assert len(import_model(ward(direction="raises"), WEIGHTS).notes) == 1


def test_a_prior_from_a_study_with_the_opposite_yes_is_turned_round():
    same, opposite = (
        borrow(EffectBasis(study), MODEL)["fever"][0].mean
        for study in (ward(), ward("Send home", "Admit"))
    )
    assert abs(same[0]) > 0.5
    assert opposite == pytest.approx(-same)


def test_answers_to_the_opposite_question_are_scored_the_right_way_round():
    values = np.array([[0, 40], [1, 40], [0, 80], [1, 80]] * 3, dtype=float)
    admit, expert = np.array([0, 1, 0, 1, 0, 1, 1, 1, 0, 0, 1, 1]), np.repeat([0, 1, 2], 4)
    same, opposite = (
        score_model(MODEL, Answers(values, choice, expert, ("a", "b", "c")), study).scores
        for choice, study in ((admit, ward()), (1 - admit, ward("send home", "admit")))
    )
    assert opposite.log_loss == same.log_loss


def test_a_saved_model_with_crossed_cuts_or_of_another_unit_is_refused():
    document = import_model(SCALE, Weights(true_weights(SCALE))).model_dump()
    document["classes"][0]["mean"][0] = 1.0
    with pytest.raises(InputError, match="cuts are out of order"):
        parse_model(document)
    in_days = NUMBER.response.model_copy(update={"unit": "days"})
    model = import_model(NUMBER, Weights(true_weights(NUMBER)))
    with pytest.raises(InputError, match="answers in %, and the study in days"):
        check_suits(model, NUMBER.model_copy(update={"response": in_days}))
