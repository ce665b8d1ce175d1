"""A stored answer reads as the scenario that was shown, whatever became of the study."""

import json
import sqlite3
import struct
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from panelwise.core.database.backup import restore
from panelwise.core.database.connection import Database
from panelwise.core.tables.experts import Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import StudyVersion
from panelwise.features.experts.answers import load_answers
from panelwise.features.studies.service import get_study
from panelwise.features.studies.versions import present_round
from panelwise.features.survey.history import panel_history
from panelwise_design import parse_study
from tests.installation import SMALL, Api, new_key
from tests.support import ROOT

AGE, FEVER, SUPPORT = SMALL["factors"]
FIRST = Legend.following([], parse_study(SMALL))
SHOWN = np.array([[40, 1, 2], [55.5, 0, 1], [80, 0, 0]])


def amended(*factors):
    return parse_study(SMALL | {"factors": list(factors)})


def answers_of(database, study="ward"):
    with database.read() as session:
        return load_answers(session, get_study(session, study))


@pytest.mark.parametrize("options", [None, 3])
def test_scenarios_come_back_exactly_with_numbers_between_levels(options):
    legend = Legend.following([], parse_study(SMALL | {"options": options}))
    values = (SHOWN + np.array([[0], [1 / 3], [0]]) * [1, 0, 0]).reshape(-1, options or 1, 3)
    assert legend.read(legend.write(values)).ravel().tolist() == values.ravel().tolist()
    assert legend.read([]).shape == (0, *legend.study.scenario_shape)


def test_inserting_reordering_or_renaming_a_level_leaves_scenarios_as_shown():
    stored = FIRST.write(SHOWN)
    support = SUPPORT | {"levels": ["None", "Little", "Some", "Full"]}
    second = Legend.following([FIRST], amended(support, AGE | {"levels": [20, 40, 80]}, FEVER))
    assert second.read(stored).tolist() == [[3, 40, 1], [2, 55.5, 0], [0, 80, 0]]
    renamed = replace(FIRST, study=amended(AGE, FEVER | {"levels": ["Absent", "High"]}, SUPPORT))
    assert renamed.read(stored).tolist() == SHOWN.tolist()


def test_a_level_that_was_dropped_never_passes_for_a_later_one():
    second = Legend.following([FIRST], amended(AGE, FEVER, SUPPORT | {"levels": ["None", "Some"]}))
    third = Legend.following(
        [FIRST, second], amended(AGE, FEVER, SUPPORT | {"levels": ["None", "Some", "Nurse"]})
    )
    np.testing.assert_equal(third.read(FIRST.write(SHOWN))[:, 2], [np.nan, 1, 0])


def test_each_showing_keeps_the_wording_that_it_was_shown_in(api, database):
    api.open_study()
    me = api.using(api.invite()["token"])
    me.put(f"/survey/answers/{me.get('/survey/next')['scenario']['id']}", {"answer": "yes"})
    for _ in range(2):
        api.put("/studies/ward", SMALL | {"question": "Admit?"})
    me.get("/survey/next")
    asked = select(StudyVersion).join(Showing).order_by(Showing.position)
    with database.read() as session:
        found = [(v.number, v.document["question"]) for v in session.scalars(asked)]
    assert found == [(1, SMALL["question"]), (2, "Admit?")]


@pytest.mark.parametrize("method", ["adaptive", "efficient"])
def test_answers_say_whether_they_were_asked_adaptively_wherever_they_go(api, database, method):
    api.open_study(method=method)
    api.using(api.invite()["token"]).answer_all()
    word = "adaptive" if method == "adaptive" else "fixed"
    assert {row["design"] for row in api.get("/studies/ward/answers")["items"]} == {word}
    api.post("/studies", SMALL | {"id": "other"})
    table = api.send("GET", "/studies/ward/answers?format=csv").content
    api.post("/studies/other/answers", content=table)
    for study in ("ward", "other"):
        assert answers_of(database, study).adaptive == (method == "adaptive")


def test_the_adaptive_history_follows_every_change(api, database):
    def history():
        with database.read() as session:
            row = get_study(session, "ward")
            found = panel_history(session, row, present_round(session, row).version)
        return list(zip(found.expert.tolist(), found.choice.tolist(), strict=True))

    api.open_study(method="adaptive")
    assert history() == []
    first, _, third = (api.invite(name=name) for name in "abc")
    me = api.using(third["token"])
    showing = me.get("/survey/next")["scenario"]["id"]
    assert history() == [(3, -1)]
    for answer, choice in (("yes", 1), ("no", 0)):
        me.put(f"/survey/answers/{showing}", {"answer": answer})
        assert history() == [(3, choice)]
    api.using(first["token"]).get("/survey/next")
    assert history() == [(1, -1), (3, 0)]
    api.patch(f"/studies/ward/experts/{third['id']}", {"excluded": True})
    assert history() == [(1, -1)]


def test_a_released_survey_goes_on_with_its_answers_and_links(
    blank_url, client, shared_app, tmp_path
):
    with closing(sqlite3.connect(tmp_path / "old.sqlite3")) as old:
        old.executescript((ROOT / "tests/formats/1/database.sql").read_text(encoding="utf-8"))
        between = struct.pack("<3d", 55.5, 1, 2)
        old.execute("UPDATE showings SET scenario = ? WHERE position = 1", [between])
        spelt = "UPDATE experts SET attributes = ? WHERE number = ?"
        old.executemany(spelt, [(json.dumps({"Centre": "N"}), 1), (json.dumps({"centre": "S"}), 2)])
        old.execute(
            "INSERT INTO events SELECT 'e', created_at, '', 'erased expert 40', id FROM studies"
        )
        old.commit()
        given = old.execute(
            "SELECT scenario, choice FROM showings JOIN experts ON experts.id = expert_id "
            "WHERE choice IS NOT NULL AND NOT pilot AND NOT excluded "
            "ORDER BY experts.number, position"
        ).fetchall()
        token, waiting = old.execute(
            "SELECT token, showings.id FROM showings JOIN experts ON experts.id = expert_id "
            "WHERE choice IS NULL"
        ).fetchone()
    restore(tmp_path / "old.sqlite3", blank_url)
    shared_app.state.database = database = Database(blank_url)
    answers = answers_of(database)
    assert answers.values.tobytes() == b"".join(scenario for scenario, _ in given)
    assert answers.choice.tolist() == [choice for _, choice in given]
    api = Api(client, new_key(blank_url))
    assert api.using(token).answer_all()[0]["id"] == waiting
    assert api.get("/studies/ward/experts")["items"][1]["attributes"] == {"Centre": "S"}
    assert api.invite()["number"] == 41
