"""Invitations and reminders, against a real SMTP server."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from sqlalchemy import select

from panelwise.app.processes import keep_worker
from panelwise.app.work import all_kinds
from panelwise.core.mail import outbox
from panelwise.core.settings import Settings
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.mail import Letter
from panelwise.features.mail.invitations import remind
from tests.drills import until
from tests.installation import ON_POSTGRES, SMALL, QuickServer, bearer
from tests.mailbox import PUBLIC_URL, link_in
from tests.web.reading import page_text

WARD = "/studies/ward"
SEND = f"{WARD}/invitations"


def panel(api, names="ab", document=SMALL):
    api.open_study(document, scenarios=5)
    return [
        api.invite(name=f"expert-{name}", attributes={"E-mail": f"{name}@example.org"})
        for name in names
    ]


def sent(mailbox):
    """Each letter's recipient and the first word of its subject."""
    return [f"{x.recipients[0][0]} {x['Subject'].partition(':')[0]}" for x in mailbox.letters]


def latest(api):
    return [expert["mail"] for expert in api.get(f"{WARD}/experts")["items"]]


def let_pass(database, **time):
    with database.write() as session:
        for letter in session.scalars(select(Letter)):
            for key in ("created_at", "ended_at", "retry_at"):
                setattr(letter, key, (at := getattr(letter, key)) and at - timedelta(**time))


def test_each_expert_gets_their_own_link_and_only_the_unfinished_a_reminder(api, mail):
    a, b, excluded, revoked = panel(api, "abcd")
    api.patch(f"{WARD}/experts/{excluded['id']}", {"excluded": True})
    api.delete(f"{WARD}/experts/{revoked['id']}/link")
    assert api.job(SEND, headers={"Host": "elsewhere.example"})["sent"] == 2
    assert [link_in(x) for x in mail.letters] == [
        f"{PUBLIC_URL}/survey#{e['token']}" for e in (a, b)
    ]
    assert all(letter.encrypted for letter in mail.letters)
    assert "Dear expert-a," in mail.letters[0].get_content()

    api.using(a["token"]).answer_all()
    own = api.using(b["token"])
    own.put(f"/survey/answers/{own.get('/survey/next')['scenario']['id']}", {"answer": "no"})
    assert api.job(SEND, {"experts": [a["id"], b["id"]]})["summary"]["left_out"] == 1
    assert sent(mail) == ["a Invitation", "b Invitation", "b Reminder"]
    assert "1 of 5" in mail.letters[2].get_content()
    api.post(SEND, {"experts": ["missing"]}, expect=422)
    api.post(f"{WARD}/close")
    api.post(SEND, expect=409)


def test_a_second_click_sends_nothing_whether_or_not_the_first_has_gone(api, mail, database):
    panel(api)
    with ThreadPoolExecutor() as threads:
        jobs = list(threads.map(lambda _: api.post(SEND), range(3)))
    assert sorted(job["summary"]["letters"] for job in jobs) == [0, 0, 2]
    api.run_jobs()
    assert api.job(SEND)["summary"] == {"letters": 0, "already": 2, "left_out": 0}
    api.invite(name="expert-c", attributes={"email": "c@example.org"})
    api.job(SEND, {"only": "uninvited"})
    let_pass(database, minutes=2)
    api.job(SEND, {"only": "invited"})
    assert sent(mail) == [f"{x} {what}" for what in ("Invitation", "Reminder") for x in "abc"]


def test_the_schedule_reminds_the_invited_who_have_not_finished_while_it_is_open(
    api, mail, database
):
    _, finishing, declining = panel(api, "abc")
    api.job(SEND)
    api.invite(name="never-invited", attributes={"email": "d@example.org"})
    api.using(finishing["token"]).answer_all()
    api.using(declining["token"]).put("/survey/declined")

    def after(days):
        before = len(mail.letters)
        let_pass(database, days=days)
        with ThreadPoolExecutor() as workers:
            list(workers.map(remind, [database] * 2))
        api.run_jobs()
        return sent(mail)[before:]

    assert after(1) == []
    api.patch(f"{WARD}/mail", {"reminders": 2, "remind_after_days": 3})
    assert [after(1), after(1), after(2)] == [[], ["a Reminder"], []]
    api.post(f"{WARD}/close")
    assert after(5) == []
    api.post(f"{WARD}/open", {})
    assert [after(0), after(30)] == [["a Reminder"], []]


def test_each_round_invites_anew_and_sends_nothing_that_was_meant_for_the_last(api, mail):
    finished, _, declined = panel(api, "abc")
    api.job(SEND)
    api.using(finished["token"]).answer_all()
    api.using(declined["token"]).put("/survey/declined")
    api.post(SEND)
    api.post(f"{WARD}/rounds", {})
    api.post(f"{WARD}/open", {"design": api.job(f"{WARD}/designs", {"scenarios": 5})["id"]})
    assert latest(api) == [None] * 3
    api.job(SEND)
    assert sent(mail)[3:] == ["a Invitation", "b Invitation"]


def test_a_feedback_round_writes_to_those_whom_it_asks_and_the_flow_counts_who_declined(api, mail):
    experts = [api.using(expert["token"]) for expert in panel(api, "abcdefgh")]
    for n, expert in enumerate(experts[:6]):
        expert.answer_all(lambda _, n=n: "yes" if n % 2 else "no")
    one_only, never = experts[6:]
    scenario = one_only.get("/survey/next")["scenario"]
    one_only.put(f"/survey/answers/{scenario['id']}", {"answer": "yes"})
    never.put("/survey/declined")
    experts[0].put("/survey/declined")
    api.post(f"{WARD}/rounds", {"feedback": True})
    api.post(f"{WARD}/open", {"design": api.job(f"{WARD}/designs", {"scenarios": 5})["id"]})
    api.job(SEND)
    assert [letter.recipients[0][0] for letter in mail.letters] == list("bcdefg")
    for letter, scenarios in ((mail.letters[0], 5), (mail.letters[-1], 1)):
        assert f"the panel's answers. Number of scenarios: {scenarios}." in letter.get_content()
    experts[1].put("/survey/declined")
    experts[2].answer_all()

    progress = api.get(f"{WARD}/progress")
    assert (progress["experts"], progress["finished"], progress["not_asked"]) == (7, 1, 1)
    assert api.get(f"{WARD}/experts", params={"status": "not-started"})["total"] == 6
    flow = [(r["invited"], r["declined"], r["began"]) for r in api.get(f"{WARD}/rounds")]
    assert flow == [(8, 2, 7), (6, 1, 1)]
    model = api.job(f"{WARD}/models", {"estimator": "firth"})
    experts[3].put("/survey/declined")
    report = page_text(api.send("GET", f"{WARD}/models/{model['id']}/report?format=html").text)
    assert "1 expert declined to take part. 2 experts answered, and later declined" in report


def test_a_site_lead_mails_only_their_own_centre(api, mail, signed_in):
    own, other = panel(api)
    for expert, centre in ((own, "North"), (other, "South")):
        given = expert["attributes"] | {"centre": centre}
        api.patch(f"{WARD}/experts/{expert['id']}", {"attributes": given})
    site = signed_in("member")
    api.post(f"{WARD}/members", {"user": "member", "role": "site_lead", "group": "north"})
    site.post(SEND, {"experts": [other["id"]]}, expect=422)
    assert "Not yet invited to this round: 1" in page_text(
        site.client.get(f"{WARD}/field/mail").text
    )
    site.job(SEND)
    assert sent(mail) == ["a Invitation"]
    assert "Save the" not in site.client.get(f"{WARD}/field/mail").text


def test_a_letter_that_is_no_longer_called_for_stays_behind(api, mail):
    a, b, c = panel(api, "abc")
    api.post(SEND)
    api.using(a["token"]).answer_all()
    api.delete(f"{WARD}/experts/{b['id']}")
    link = api.post(f"{WARD}/experts/{c['id']}/link")["link"]
    api.run_jobs()
    assert list(map(link_in, mail.letters)) == [link]
    api.post(SEND)
    api.post(f"{WARD}/close")
    api.run_jobs()
    assert (len(mail.letters), [x["status"] for x in latest(api)]) == (1, ["withdrawn"] * 2)


def test_opening_the_link_to_decline_does_nothing_and_its_button_stops_all_mail(api, mail, client):
    [expert] = panel(api, "a")
    api.job(SEND)
    assert link_in(mail.letters[0], "decline") == f"{PUBLIC_URL}/decline#{expert['token']}"
    for path in ("/decline", "/decline/screen"):
        assert client.get(path, headers=bearer(expert["token"])).is_success
    assert api.get(f"{WARD}/experts?status=declined")["total"] == 0
    api.using(expert["token"]).put("/survey/declined")
    assert api.get(f"{WARD}/experts?status=declined")["total"] == 1
    assert api.get(f"{WARD}/experts?status=awaited")["total"] == 0
    assert api.job(SEND, {"experts": [expert["id"]]})["summary"]["left_out"] == 1
    api.using(expert["token"]).delete("/survey/declined")
    assert api.get(f"{WARD}/experts?status=awaited")["total"] == 1


def test_a_failure_shows_beside_its_expert_and_one_that_may_pass_is_tried_again(
    api, mail, database
):
    unknown, *_ = panel(api, "abc")
    api.invite(name="no-address")
    api.invite(name="bad-address", attributes={"email": "d at example.org"})
    mail.refusing = {"a@example.org": "550 No such user", "b@example.org": "451 Try later"}
    job = api.job(SEND)
    assert [job[key] for key in ("sent", "failed", "waiting")] == [1, 3, 1]
    assert [(x["status"], x["error"]) for x in latest(api)] == [
        ("failed", "The mail server refused the address: 550 No such user."),
        ("waiting", "The mail server refused the address: 451 Try later."),
        ("sent", None),
        ("failed", "This expert has no email address."),
        ("failed", "'d at example.org' is not an email address."),
    ]
    for page in ("", "/mail", f"/experts/{unknown['id']}"):
        assert "No such user" in api.client.get(f"{WARD}/field{page}", headers=bearer(api.key)).text

    mail.refusing = {}
    for pause, expected in [(0, 1), (10, 2), (1000, 2)]:
        let_pass(database, seconds=pause)
        outbox.retry(database)
        api.run_jobs()
        assert len(mail.letters) == expected
    api.patch(f"{WARD}/experts/{unknown['id']}", {"attributes": {"email": "z@example.org"}})
    api.job(SEND, {"only": "uninvited"})
    assert sent(mail) == ["c Invitation", "b Invitation", "z Invitation"]


def test_a_letter_does_not_wait_for_ever(api, mail, database):
    panel(api)
    job = api.post(SEND)
    with database.write() as session:
        stopped = session.get(Job, job["id"])
        stopped.status, stopped.error = "failed", "It was stopped."
    outbox.retry(database)
    assert [(x["status"], x["error"]) for x in latest(api)] == [("failed", "It was stopped.")] * 2
    mail.stop()
    assert api.job(SEND)["waiting"] == 2
    let_pass(database, hours=25)
    outbox.retry(database)
    api.run_jobs()
    assert all(x["status"] == "failed" and "tried for a day" in x["error"] for x in latest(api))
    mail.start()


def test_the_letters_are_in_the_studys_language_until_the_admin_rewrites_them(api, mail):
    panel(api, "a", SMALL | {"language": "nl"})
    usual = api.get(f"{WARD}/mail")
    assert usual["reminder_subject"] == "Herinnering: {title}"
    own = {"invitation_text": "Hoi {Name}, één vraag:\n{link}", "reply_to": "Lead <l@example.org>"}
    shown = api.post(f"{WARD}/mail/preview", own)["invitation"]
    assert api.get(f"{WARD}/mail") == usual
    api.patch(f"{WARD}/mail", usual | own)
    api.job(SEND)
    [letter] = mail.letters
    assert (letter["Subject"], letter["Reply-To"]) == (shown["subject"], "l@example.org")
    filled = shown["text"].replace("(naam van de expert)", "expert-a")
    token = link_in(letter).partition("#")[2]
    assert letter.get_content().splitlines() == filled.replace("…", token).splitlines()

    api.put(WARD, SMALL)
    assert api.get(f"{WARD}/mail")["reminder_subject"] == "Reminder: {title}"
    assert api.patch(f"{WARD}/mail", {"invitation_text": ""})["invitation_text"].startswith("Dear")


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ("invitation_text", "Please take part.", "{link}"),
        ("reminder_text", "{naam} {link}", "'{naam}' cannot be filled in"),
        ("reminder_subject", "For {name}", "You can use {title}."),
        ("reply_to", "l@example.org\nBcc: x@example.org", "not an email address"),
    ],
)
def test_a_template_that_would_not_work_is_refused(api, field, value, fault):
    api.post("/studies", SMALL)
    [error] = api.patch(f"{WARD}/mail", {field: value}, expect=422)["errors"]
    assert error["field"] == field
    assert fault in error["message"]


def test_users_text_stays_out_of_the_headers(api, mail):
    title = "Ward\r\nBcc: x@example.org =?utf-8?q?=0ABcc:_y@example.org?="
    api.open_study(SMALL | {"title": title}, scenarios=5)
    api.invite(name="a\nBcc: x@example.org {link}", attributes={"email": "a@example.org"})
    api.invite(name="b", attributes={"email": "b@example.org\nBcc: x@example.org"})
    api.invite(name="c", partner="d", attributes={"email": "c@example.org; D <d@example.org>"})
    api.job(SEND)
    one, pair = mail.letters
    assert (one.recipients, len(pair.recipients)) == (["a@example.org"], 2)
    assert one["Subject"] == "Invitation: " + title.replace("\r\n", " ")
    assert set(one) == set(pair)
    assert "Bcc" not in one
    assert one.get_content().splitlines()[0] == "Dear a Bcc: x@example.org {link},"
    assert pair.get_content().startswith("Dear c and d,")


def test_a_study_from_an_archive_keeps_its_letters_and_sends_none_by_itself(api, mail, database):
    panel(api)
    api.patch(f"{WARD}/mail", {"reminders": 3, "reminder_subject": "Once more"})
    mail.refusing = {"b@example.org": "451 Try later"}
    api.job(SEND)
    archive = api.send("GET", f"{WARD}/archive").content
    api.delete(WARD, params={"confirm": "ward"})
    api.post("/archives", content=archive)
    assert [letter and letter["status"] for letter in latest(api)] == ["sent", None]
    kept = api.get(f"{WARD}/mail")
    assert (kept["reminders"], kept["reminder_subject"]) == (0, "Once more")


def test_without_a_mail_server_nothing_is_offered(api):
    panel(api)
    assert "no mail" in api.post(SEND, expect=409)["detail"]
    assert "/field/mail" not in api.client.get(f"{WARD}/field", headers=bearer(api.key)).text


def test_mail_shares_its_queue_with_no_other_job():
    kinds = all_kinds(Settings())
    assert [name for name in kinds if kinds[name].lane == kinds["mailing"].lane] == ["mailing"]


def test_a_mailing_outlives_its_server_and_only_the_letter_in_hand_can_come_twice(
    api, mailbox, database_url, tmp_path
):
    """On PostgreSQL, two workers find the unfinished job."""
    panel(api, "abcdef")
    in_hand, killed = threading.Event(), threading.Event()

    def hold_the_third():
        if len(mailbox.letters) == 3:
            in_hand.set()
            killed.wait(120)

    mailbox.on_letter = hold_the_third
    with QuickServer(database_url, tmp_path / "first.log", env=mailbox.env) as first:
        first.api(api.key).post(SEND, headers={"Host": "elsewhere.example"})
        assert in_hand.wait(120)
        first.stop(signal.SIGKILL)
    killed.set()
    with ExitStack() as workers:
        for _ in range(1 + ON_POSTGRES):
            workers.enter_context(keep_worker(mailbox.settings(database_url=database_url)))
        until(lambda: all(letter["status"] == "sent" for letter in latest(api)))
    assert [letter.recipients[0][0] for letter in mailbox.letters] == list("abccdef")
    assert mailbox.letters[2]["Message-ID"] == mailbox.letters[3]["Message-ID"]
    assert link_in(mailbox.letters[0]).startswith(f"{first.url}/survey#")
    assert not [word for word in ("pwe_", "example.org", "Traceback") if word in first.output]


def test_the_pilots_of_an_earlier_round_get_mail_only_when_named(api, mail):
    _, mailed, answered = panel(api, "abc")
    for pilot in (mailed, answered):
        api.patch(f"{WARD}/experts/{pilot['id']}", {"pilot": True})
    api.using(answered["token"]).answer_all()
    assert api.job(SEND)["sent"] == 2
    api.post(f"{WARD}/rounds", {})
    api.invite(name="expert-d", pilot=True, attributes={"E-mail": "d@example.org"})
    api.post(f"{WARD}/open", {"design": api.job(f"{WARD}/designs", {"scenarios": 5})["id"]})
    assert api.get(f"{WARD}/experts?status=awaited")["total"] == 2
    api.job(SEND)
    api.job(SEND, {"experts": [mailed["id"]]})
    api.job(SEND, {"only": "invited"})
    assert "".join(letter[0] for letter in sent(mail)) == "ab" + "ad" + "b" + "abd"
