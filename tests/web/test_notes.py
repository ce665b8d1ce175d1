import re
from string import Formatter

import numpy as np
import pytest

from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.language import translator
from panelwise.presentation.reports.card import model_card
from panelwise.presentation.rules.words import cautions
from panelwise_analysis import import_model
from panelwise_analysis.models.catalogue import CATALOGUE
from panelwise_analysis.models.notes import Note
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_design import Coding, Weights, parse_study
from panelwise_design.labels import labelled

STUDY = parse_study(
    {
        "id": "ward",
        "title": "Opname",
        "question": "Opnemen?",
        "language": "nl",
        "factors": [
            {"id": "age", "label": "Leeftijd", "levels": [40, 60, 80], "coding": "quadratic"},
            {"id": "frail", "label": "Kwetsbaar", "levels": ["Nee", "Ja"], "coding": "levels"},
        ],
        "interactions": [["age", "frail"]],
    }
)


@pytest.mark.parametrize("key", CATALOGUE)
def test_a_saved_note_is_worded_again_from_its_code_and_values(key):
    names = {name for _, name, _, _ in Formatter().parse("".join(CATALOGUE[key])) if name}
    note = Note.of(key, **dict.fromkeys(names, 2))
    saved = Note.model_validate(note.model_dump(mode="json") | {"text": "stale"})
    assert saved.code == key.partition(".")[0]
    assert translator("en").note(saved) == note.text
    assert translator("nl").note(saved) not in (note.text, "stale")


def test_values_take_the_form_of_the_language_and_stay_text():
    one = Note.of("real_decisions", count=1, weight=0.5)
    assert "1 echte beslissing, die telt als 0,5 van" in translator("nl").note(one)
    odd = Note.of("no_spread", terms=("{count} %s", "b")).of_companion()
    assert re.match(r"Over de .* voor \{count\} %s; b:", translator("nl").note(odd))


@pytest.mark.parametrize(
    "saved",
    [
        {"code": "one_class"},
        {"code": "from_a_later_version", "values": {}},
        {"code": "classes", "values": {}},
    ],
)
def test_a_note_that_the_catalogue_cannot_word_keeps_its_text(saved):
    assert translator("nl").note(Note(text="As saved.", **saved)) == "As saved."


def test_terms_are_named_by_their_factors_labels():
    names = ["age", "sd(age^2)", "frail=Nee", "class 2: frail=Ja", "age:frail=Ja", "constant"]
    assert labelled(Coding(STUDY), names) == (
        "Leeftijd",
        "Kwetsbaar: Nee",
        "Kwetsbaar: Ja",
        "Leeftijd × Kwetsbaar: Ja",
        "constant",
    )


def test_clinicians_in_a_dutch_study_read_the_notes_in_dutch():
    notes = [Note.of("few_groups"), Note.of("extreme_weights", limit=1000, factors=("Leeftijd",))]
    model = import_model(STUDY, Weights(np.array([-1.0, 0, 0, 2, 0, 0])))
    model = model.model_copy(update={"notes": notes})
    rule = rule_from_model(model, RuleOptions(method="zigzag"))
    for texts in (model_card(model).cautions, cautions(rule)):
        assert any("minder dan drie groepen" in text for text in texts)
    for texts in (Recorder(model).assess({"age": 60, "frail": "Ja"})["notes"], cautions(rule)):
        assert any("boven 1000 gevonden voor Leeftijd" in text for text in texts)
