"""A pattern is told in a clinician's words at every door."""

import io
import json

import docx
import numpy as np
import pytest

from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.reports import goodness, weights
from panelwise.presentation.reports.patterns import pattern_section
from panelwise_analysis.models.model import Linearity
from panelwise_design import parse_study
from tests.cli.commands import rows_of, run
from tests.installation import bearer
from tests.patterned import DRAWS, LOW, VETO, made_model, publish, told_model, ward_study
from tests.service import records

CASE = {"scan": "Bad", "wish": "Comfort care", "weeks": 28}
CASE |= dict.fromkeys(("lungs", "heart", "gut"), "Good")
WHEN = "Ultrasound is Bad and Wish is Comfort care"
SENTENCE = f"About 7 in 10 experts would choose “Comfort” when {WHEN}, whatever else holds."
EVIDENCE = "Of 49 such answers 42 went that way, against 26 expected without it."


def bearings(model, **changes):
    record = Recorder(model).assess(CASE | changes)
    return [(one["kind"], one["applies"]) for one in record.get("patterns", [])]


def test_an_assessment_names_the_patterns_that_bear_on_it_and_no_others():
    model = told_model()
    assert bearings(model) == [("veto", "fully")]
    assert bearings(model, wish=None) == [("veto", "possibly")]
    assert bearings(model, wish=None, scan=None) == bearings(model, wish=None, scan="Fair") == []
    assert bearings(model, scan="Fair", weeks=24, lungs="Weak") == [("interaction", "fully")]
    assert bearings(model, scan="Fair", weeks=25, lungs="Weak") == [("interaction", "partly")]
    assert bearings(model, scan="Fair", weeks=26, lungs="Weak") == []
    protocol = [{"when": "gut == Good and heart == Good", "answer": "yes"}]
    assert bearings(told_model(knockouts=protocol)) == []


def test_an_assessment_says_when_a_pattern_is_not_sure():
    veto = {"scan": LOW, "wish": LOW}, False, 0.9 * (np.arange(DRAWS) % 4 > 0)
    (one,) = Recorder(made_model(ward_study(), vetoes=[veto])).assess(CASE)["patterns"]
    assert one["words"].endswith("The pattern is 75% likely to be real.")


def test_a_pattern_is_told_in_dutch_and_of_the_option_that_meets_it():
    assert (
        Recorder(told_model(language="nl"))
        .assess(CASE)["notes"][0]
        .startswith(
            "Hier geldt een patroon. Ongeveer 7 op de 10 experts zouden, ongeacht de rest, voor "
            "“Comfort” kiezen als geldt: Ultrasound is Bad en Wish is Comfort care."
        )
    )
    (one,) = Recorder(told_model(options=2)).assess([CASE | {"scan": "Good"}, CASE])["patterns"]
    assert one["option"] == "2"
    assert one["words"].startswith(
        f"Option 2: A pattern applies. About 7 in 10 experts would not pick an option where {WHEN}"
    )


def test_the_api_the_pages_the_report_and_the_card_tell_it(api, signed_in):
    path, model = publish(api, told_model())
    record = api.post(f"{path}/assessments", {"case": CASE})
    assert record["patterns"][0]["when"] == VETO
    assert f"A pattern applies. {SENTENCE} {EVIDENCE}" in record["notes"]
    browser = signed_in().client
    results, card = (browser.get(f"{path}/{page}").text for page in ("results", "card"))
    report = api.send("GET", f"{path}/models/{model}/report").text
    word = api.send("GET", f"{path}/models/{model}/report?format=docx").content
    assert all(SENTENCE in text for text in (results, card, report))
    assert SENTENCE in docx.Document(io.BytesIO(word)).element.xml
    assert "49 answers by 15 experts met it, and 42 went its way" in results
    assert "pooled over nearly equivalent forms" in report


def test_the_command_line_tells_it_in_print_and_in_a_table(tmp_path):
    model, cases, out = (tmp_path / name for name in ("m.json", "c.csv", "out.csv"))
    model.write_text(json.dumps(told_model().model_dump(mode="json")))
    rows = [CASE, CASE.values(), (CASE | {"scan": "Good"}).values()]
    cases.write_text("\n".join(",".join(map(str, row)) for row in rows))
    assert SENTENCE in " ".join(run("assess", model, cases).out.split())
    run("assess", model, cases, "-o", out)
    assert [SENTENCE in row["note"] for row in rows_of(out)] == [True, False]


def test_a_patient_record_card_tells_it(api, client):
    study, veto = parse_study(records.STUDY), {"sex": np.eye(2)[1], "scan": np.eye(2)[1]}
    publish(api, made_model(study, [-4, 0.004, 0.5, 0, 0.4], vetoes=[(veto, False, 0.99)]))
    reply = client.post("/cds-services/nec", json=records.call(), headers=bearer(api.key))
    wanted = "Nearly all experts would choose “Comfort care” when sex is Girl and Scan is Good"
    assert wanted in reply.json()["cards"][0]["detail"]


def test_no_pattern_and_notable_random_answering_are_said():
    careful, random = (
        pattern_section(made_model(ward_study(), lapse=lapse)).blocks[0].text
        for lapse in (0.005, 0.12)
    )
    assert careful.startswith("No veto, interaction or step was found")
    assert "at random" not in careful
    assert "about 12% of the answers to be given at random" in random


def test_the_chart_of_levels_and_the_test_of_a_coding_show_a_learned_step():
    step = ({"scan": np.array([0.5, 0.0, 0.5])}, -2.0)
    model = made_model(ward_study(), np.eye(7)[1], [step])
    scan = weights.weight_figures(model)[0].draw.args[0][0]
    assert [row.value for row in scan.rows] == pytest.approx([2, 2])
    tested = model.model_copy(update={"linearity": [Linearity(factor="scan", coding="steps")]})
    assert "learned a pattern on Ultrasound" in goodness.linearity_tables(tested)[0].note
