"""A fault in a study is reported with its place and its remedy."""

import re

import pytest
from ruamel.yaml import YAML

from panelwise_design import Factor, InputError, Study, parse_study
from tests.support import ROOT, load_study, make_study

AGE = {"id": "age", "levels": [24, 26, 28]}
LUNG = {"id": "lung", "levels": ["Weak", "Fair", "Good"]}


def problems(*factors, **keys):
    with pytest.raises(InputError) as caught:
        make_study(*factors, **keys)
    return [(problem.field, problem.message) for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("changes", "field", "remedy"),
    [
        ({"id": None}, "id", "required"),
        ({"id": "birth weight"}, "id", "put the wording in the label"),
        ({"id": "Answer"}, "id", "Choose another id"),
        ({"id": "AGE"}, "id", "used twice"),
        ({"levels": ["Weak"]}, "levels", "at least 2"),
        ({"levels": list(range(51))}, "levels", "at most 50"),
        ({"levels": "Weak, Good"}, "levels", "must be a list"),
        ({"levels": ["Weak", "weak "]}, "levels", "listed twice"),
        ({"levels": [1, 1.0]}, "levels", "listed twice"),
        ({"levels": ["Weak", None]}, "levels", "Put quotes"),
        ({"levels": ["Weak", ""]}, "levels", "1 to 300"),
        ({"levels": ["Weak", "a\0"]}, "levels", "printable"),
        ({"levels": [1, float("nan")]}, "levels", "finite"),
        ({"lable": "x"}, "lable", "Did you mean 'label'"),
        ({"coding": "dummy"}, "coding", "'levels', 'steps'"),
        ({"coding": "linear"}, "coding", "(`levels`), or use equal steps (`steps`)"),
        ({"coding": "log", "levels": [0, 1]}, "coding", "above zero"),
        ({"coding": "quadratic", "levels": [0, 1]}, "coding", "three levels"),
        ({"direction": "up"}, "direction", "'raises', 'lowers'"),
        ({"accepts": [0, 1]}, "accepts", "only a numeric factor"),
        ({"accepts": [2, 9], "levels": [1, 5]}, "accepts", "1 to 5"),
        ({"accepts": 5, "levels": [1, 5]}, "accepts", "two numbers"),
        ({"sacred": True}, "sacred", "needs a direction"),
    ],
)
def test_a_fault_in_a_factor_has_its_place_and_remedy(changes, field, remedy):
    [(place, message)] = problems(AGE, LUNG | changes)
    assert place == f"factors[1].{field}"
    assert remedy in message


@pytest.mark.parametrize(
    ("keys", "field", "remedy"),
    [
        ({"id": "my study"}, "id", "letters, digits"),
        ({"title": " "}, "title", "required"),
        ({"question": None}, "question", "required"),
        ({"titel": "x"}, "titel", "Did you mean 'title'"),
        ({"negative": "yes"}, "negative", "Rename one"),
        ({"language": "Dutch"}, "language", "nl"),
        ({"factors": []}, "factors", "at least 1"),
        ({"factors": ["age"]}, "factors[0]", "id and levels"),
        ({"options": 1}, "options", "2 to 20"),
        ({"options": "many"}, "options", "number of options"),
        ({"options": ["A", "a"]}, "options", "listed twice"),
        ({"options": ["A", "B"], "opt_out": "B"}, "options", "listed twice"),
        ({"opt_out": "None"}, "opt_out", "Add options"),
        ({"interactions": [["age", "lungs"]]}, "interactions[0]", "Did you mean 'lung'"),
        ({"interactions": [["age", "age"]]}, "interactions[0]", "two different"),
        ({"interactions": [["age", "lung"], ["lung", "age"]]}, "interactions[1]", "twice"),
        ({"interactions": ["age"]}, "interactions[0]", "a pair"),
        ({"forbid": ["age > 24", "lung == 'Week'"]}, "forbid[1]", "Did you mean 'Weak'"),
        ({"nests": {"n": ["1"]}}, "nests", "Add options"),
        ({"options": ["A", "B"], "nests": {"n": ["A", "C"]}}, "nests", "'C' is not known"),
        ({"options": ["A", "B"], "nests": {"n": ["A"], "m": ["A"]}}, "nests", "two nests"),
        ({"options": 2, "nest_factor": "lungs"}, "nest_factor", "Did you mean 'lung'"),
    ],
)
def test_a_fault_in_a_study_has_its_place_and_remedy(keys, field, remedy):
    [(place, message)] = problems(AGE, LUNG, **keys)
    assert place == field
    assert remedy in message


def test_all_faults_are_reported_at_once():
    found = problems(AGE | {"sacred": True}, LUNG | {"coding": "log"}, forbid="size > 1")
    assert [place for place, _ in found] == ["factors[0].sacred", "factors[1].coding", "forbid[0]"]


def test_too_many_weights_are_refused_before_they_are_built():
    many = [{"id": name, "levels": list(range(50))} for name in "ab"]
    assert "2500 weights" in problems(*many, interactions=[["a", "b"]])[0][1]


@pytest.mark.parametrize("document", [None, "text", ["id"]])
def test_a_document_that_is_no_set_of_keys_is_refused(document):
    with pytest.raises(InputError, match="a set of keys"):
        parse_study(document)


def test_levels_keep_their_order_and_are_all_numbers_or_all_text():
    mixed, numbers = make_study(
        {"id": "a", "levels": ["Zero", 1, 2.0, True, "None"]}, {"id": "b", "levels": [3, 1.5]}
    ).factors
    assert (mixed.levels, mixed.numeric) == (("Zero", "1", "2", "true", "None"), False)
    assert (numbers.levels, numbers.numeric) == ((3, 1.5), True)


def test_a_key_left_empty_counts_as_absent():
    assert make_study(AGE | {"unit": None}, forbid=None, options=None) == make_study(AGE)


@pytest.mark.parametrize("name", ["nec", "triage"])
def test_a_study_survives_its_own_document(name):
    study = load_study(name)
    assert parse_study(study.document()) == study


def test_the_manual_names_every_key_and_its_examples_are_valid():
    manual = (ROOT / "docs/study/study-file.md").read_text(encoding="utf-8")
    assert [
        key for key in [*Study.model_fields, *Factor.model_fields] if f"`{key}`" not in manual
    ] == []
    examples = re.findall(r"```yaml\n(.*?)```", manual, flags=re.DOTALL)
    studies = [parse_study(YAML(typ="safe").load(example)) for example in examples]
    assert [study.kind.name for study in studies][:2] == ["yes_no", "pick_one"]
