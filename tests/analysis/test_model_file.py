"""A model file that cannot be trusted is refused by its field."""

import json

import pytest

from panelwise_analysis.models.model import parse_model
from panelwise_design import InputError
from tests.analysis.answer_sets import fitted
from tests.analysis.known_panels import known_panel


@pytest.fixture(scope="module")
def saved():
    panel = known_panel("mixed, yes/no", 6)
    return fitted(panel.study, panel.answers, "mixed").model_dump_json()


@pytest.mark.parametrize(
    ("damage", "field"),
    [
        (lambda m: m.update(format=3), "format"),
        (lambda m: m.update(format=0), "format"),
        (lambda m: m.pop("weights"), "weights"),
        (lambda m: m["weights"].pop(), "weights"),
        (lambda m: m["weights"][0].update(estimate=float("nan")), "weights[0].estimate"),
        (lambda m: m["study"]["factors"].pop(), "terms"),
        (lambda m: m["study"]["factors"].reverse(), "terms"),
        (lambda m: m["study"].update(forbid=["z > 1"]), "study.forbid[0]"),
        (lambda m: m.update(model="taboo"), "model"),
        (lambda m: m.update(model="regret"), "model"),
        (lambda m: m.update(classes=[]), "classes"),
        (lambda m: m["classes"][0]["mean"].pop(), "classes"),
        (lambda m: m["classes"][0].update(share=0.5), "classes"),
        (lambda m: m["classes"][0].update(spread=[-1.0]), "classes"),
        (lambda m: m.update(spread_entries=[[0, 9]]), "spread_entries"),
        (lambda m: m["draws"]["mean"][3][0].pop(), "draws"),
        (lambda m: m.update(draws={"share": [], "mean": [], "spread": []}), "draws"),
        (lambda m: m.update(covariance={"matrix": [[1.0]]}), "covariance"),
        (lambda m: m["importance"][0].update(factor="z"), "importance"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_its_field(saved, damage, field):
    document = json.loads(saved)
    damage(document)
    with pytest.raises(InputError) as error:
        parse_model(document)
    assert error.value.problems[0].field == field


@pytest.mark.parametrize("document", [None, [], "model", {"id": "a study"}])
def test_another_kind_of_file_is_not_a_model(document):
    with pytest.raises(InputError, match="not a Panelwise model"):
        parse_model(document)
