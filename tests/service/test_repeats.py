"""A creating call that is sent again with its Idempotency-Key creates nothing more."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select, update

from panelwise.core.tables.accounts import Receipt
from panelwise.files.studies import write_study
from panelwise.web import repeats
from panelwise_design import parse_study
from tests.installation import SMALL, new_key

ONCE = {"Idempotency-Key": "3f0c5d1e9a7b4c26"}
NEW_STUDY = "/studies?rename=true"


def test_calls_sent_at_once_make_one_study(api):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: api.post(NEW_STUDY, SMALL, headers=ONCE), range(4)))
    assert made == [made[0]] * 4
    assert api.get("/studies")["total"] == 1


def test_a_repeated_upload_and_a_repeated_job_get_their_first_replies(api):
    file = {"file": ("ward.yaml", write_study(parse_study(SMALL)))}
    assert {api.post(NEW_STUDY, files=file, headers=ONCE)["id"] for _ in range(2)} == {"ward"}
    path, body = "/studies/ward/designs", {"scenarios": 8}
    first, second = (api.send("POST", path, body, 202, ONCE) for _ in range(2))
    assert first.headers["Location"] == second.headers["Location"]
    assert api.get(path)["total"] == 1


def test_a_key_stands_for_one_request_of_one_caller(api, database_url):
    api.post(NEW_STUDY, SMALL | {"factors": []}, headers=ONCE, expect=422)
    api.post(NEW_STUDY, SMALL, headers=ONCE, expect=201)
    refused = api.post(NEW_STUDY, SMALL | {"title": "Another"}, headers=ONCE, expect=422)
    assert "another request" in refused["detail"]
    assert api.using(new_key(database_url)).post(NEW_STUDY, SMALL, headers=ONCE)["id"] == "ward-2"
    api.using(None).post(NEW_STUDY, SMALL, headers=ONCE, expect=401)
    api.post(NEW_STUDY, SMALL, headers={"Idempotency-Key": "1"}, expect=422)


def test_a_receipt_does_not_show_the_reply(api, database):
    made = api.post("/keys", {"scope": "assess"}, headers=ONCE)
    assert api.post("/keys", {"scope": "assess"}, headers=ONCE) == made
    with database.read() as session:
        assert made["key"] not in session.scalars(select(Receipt.reply)).one()


def test_a_call_that_was_cut_off_is_not_done_again_unasked(api, database, monkeypatch):
    monkeypatch.setattr(repeats, "WAIT_SECONDS", 0)
    api.post(NEW_STUDY, SMALL, headers=ONCE)
    with database.write() as session:
        session.execute(update(Receipt).values(reply=None))
    api.post(NEW_STUDY, SMALL, headers=ONCE, expect=409)
    assert api.get("/studies")["total"] == 1
