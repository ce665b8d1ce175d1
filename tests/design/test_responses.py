import numpy as np
import pytest

from panelwise_design import Coding, InputError, parse_study

FACTORS = [
    {"id": "age", "levels": [40, 60, 80], "coding": "linear", "direction": "lowers"},
    {"id": "frail", "levels": ["No", "Yes"]},
]
SCALE = {"kind": "scale", "answers": [1, 2, 3, 4], "yes_from": 3}
NUMBER = {"kind": "number", "low": 0, "high": 100, "unit": "%"}


def study(**keys):
    return parse_study({"id": "s", "title": "S", "question": "?", "factors": FACTORS, **keys})


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"response": {"kind": "choice", "answers": ["A", "B"]}}, "response.answers"),
        ({"response": {"kind": "choice", "answers": ["A", "B", "a"]}}, "response.answers"),
        ({"response": SCALE | {"yes_from": 1}}, "response.yes_from"),
        ({"response": SCALE | {"low": 0}}, "response.low"),
        ({"response": NUMBER | {"high": 0}}, "response.high"),
        ({"response": NUMBER | {"low": None}}, "response.low"),
        ({"response": "scale"}, "response"),
        ({"response": SCALE, "options": 2}, "response"),
        ({"also": [{"id": "Age", "question": "?"}]}, "also[0].id"),
        (
            {"also": [{"id": "a", "question": "?", "response": {"kind": "scale"}}]},
            "also[0].response.answers",
        ),
    ],
)
def test_a_faulty_response_is_refused_by_its_key(keys, field):
    with pytest.raises(InputError) as caught:
        study(**keys)
    assert [problem.field for problem in caught.value.problems] == [field]


def test_a_further_question_is_a_study_with_no_directions_and_no_settled_answer():
    whole = study(
        also=[{"id": "survival", "question": "Survival?", "response": NUMBER}],
        knockouts=[{"when": "age == 80 and frail == Yes", "answer": "No"}],
    )
    further = parse_study(whole.asking("survival").document())
    assert (further.question, further.kind.name) == ("Survival?", "number")
    assert further.factors[0].direction == "unknown"
    assert further.knockouts == whole.knockouts
    assert whole.asking("answer") is whole


@pytest.mark.parametrize(
    ("response", "constants"), [(SCALE, [-1.0, 0.2, 0.9]), (NUMBER, [0.5, 1.7])]
)
def test_ordered_answers_have_the_information_that_their_shares_imply(response, constants):
    coding = Coding(study(response=response))
    kind, weights = coding.kind, np.array([*constants, -0.01, 0.8])
    rows = coding.contrasts(np.array([[40.0, 0], [80, 1], [60, 1]]))

    def shares(weights):
        return kind.shares((rows @ weights)[..., None]).ravel()

    steps = 1e-6 * np.eye(len(weights))
    slopes = np.array([shares(weights + step) - shares(weights - step) for step in steps]) / 2e-6
    assert shares(weights).sum() == pytest.approx(3)
    found = kind.information(rows, (rows @ weights)[..., None])[0]
    assert found == pytest.approx(slopes / shares(weights) @ slopes.T, rel=1e-5)
