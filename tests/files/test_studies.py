import json

import pytest

from panelwise.files.studies import read_study, write_study
from panelwise_design import InputError
from tests.files.samples import refusal
from tests.support import load_study, study_document, study_path

NEC = study_path("nec.yaml").read_text(encoding="utf-8")
SMALL = "id: s\ntitle: T\nquestion: Q?\nfactors:\n  - id: a\n    levels: {}\n"
FORMS = {
    "clean": NEC.encode(),
    "Notepad": NEC.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows": NEC.encode("cp1252"),
    "UTF-16": NEC.encode("utf-16"),
    "tabs": NEC.replace("  ", "\t").encode(),
    "hard spaces": NEC.replace("  ", "\u00a0\u00a0").encode(),
    "tab after the key": NEC.replace("label: ", "label:\t").encode(),
    "capitals": NEC.replace("title:", "Title:").replace("coding: steps", "Coding: Steps").encode(),
    "document marks": f"%YAML 1.1\n---\n{NEC}...\n---\n".encode(),
    "JSON": json.dumps(study_document("nec")).encode(),
    "tight JSON": json.dumps(study_document("nec"), separators=",:").encode(),
    "JSON with tabs": json.dumps(study_document("nec"), indent="\t").encode("utf-16"),
    "our own": write_study(load_study("nec")).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_study_file_gives_the_same_study(form):
    assert read_study(FORMS[form]) == load_study("nec")


def test_levels_stay_the_text_that_was_typed():
    study = read_study(SMALL.format("[Yes, Off, None, NA, 1:30, 2024-01-02, 007, 0x1F]").encode())
    assert study.factors[0].levels == (
        "Yes",
        "Off",
        "None",
        "NA",
        "1:30",
        "2024-01-02",
        "007",
        "0x1F",
    )


def test_anchors_and_merges_share_keys():
    text = SMALL.format("[1, 2]").replace("- id", "- &first\n    id") + "  - <<: *first\n    id: b"
    assert [(f.id, f.levels) for f in read_study(text.encode()).factors] == [
        ("a", (1, 2)),
        ("b", (1, 2)),
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALL.format("[x, y]") + "title: U", "line 7: 'title' is also on line 2"),
        ('{"id": "a",\n"id": "b"}', "line 2: 'id' is also on line 1"),
        (SMALL.format("[x, y]").replace("Q?", "Dilemma: what now?"), "line 3: this cannot be read"),
        (SMALL.format("[x, y"), "starts on line 6"),
        (SMALL.format("[x]"), "factors[0].levels: give at least 2. (line 6)"),
        (SMALL.format(""), "(line 6)"),
        (SMALL.format("[x, y]").replace("    levels", "    levles"), "Fill it in. (line 5)"),
        (SMALL.format("[0,5, 1,5]"), "line 6: '0,5' is ambiguous"),
        (SMALL.format("[650, 1,500]"), "'1,500' is ambiguous"),
        (SMALL.format("[x, \x07]"), "line 6: this line holds a control character"),
        (SMALL.format("&me [*me]"), "no anchor"),
        (SMALL.format("[x, y]") + "---\nid: t", "second document"),
        ("", "a study is a set of keys"),
        ("a,b\n1,2", "a study is a set of keys"),
        ("[" * 100_000, "nested more than 20"),
        (BOMB, "aliases written out"),
        ("#" * 1_000_001, "larger than 1 MB"),
    ],
    ids=range(17),
)
def test_a_fault_in_a_study_file_is_told_with_its_line(text, message):
    assert message in refusal(read_study, text.encode())


@pytest.mark.parametrize(
    ("written", "levels"),
    [
        ("[-5, 0, +5]", (-5, 0, 5)),
        ("[−5, 0, 5]", (-5, 0, 5)),
        ("[1 500, 2 000]", (1500, 2000)),
        ("\n      - 0,5\n      - 1,125", (0.5, 1.125)),
        ('["0,5", 1, 2]', (0.5, 1, 2)),
        ('["-5", "0", "+5"]', ("-5", "0", "+5")),
        ('["1 500", "−2"]', ("1 500", "−2")),
        ("[0, 1, 2+]", ("0", "1", "2+")),
        ("[0, 1, 2 or more]", ("0", "1", "2 or more")),
        ("[01, 02, 10]", ("01", "02", "10")),
    ],
)
def test_levels_are_numbers_however_written_unless_they_are_meant_as_text(written, levels):
    study = read_study(SMALL.format(written).encode())
    assert study.factors[0].levels == levels
    assert read_study(write_study(study).encode()) == study


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("[500, 750, 1000 g]", "'1000 g' is not a number"),
        ("[5, 1O]", "'1O' is not a number"),
        ("[1, 2, unknown]", "'unknown' is not a number"),
        ("\n      - 1,500\n      - 2,500", "'1,500' is ambiguous"),
    ],
)
def test_levels_that_are_nearly_numbers_are_refused(written, named):
    with pytest.raises(InputError, match=rf"factors\[0\].levels: {named}"):
        read_study(SMALL.format(written).encode())
