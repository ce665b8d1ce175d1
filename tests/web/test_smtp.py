"""The way to the mail server: its settings, encryption, and addresses."""

from contextlib import closing

import pytest

from panelwise.core.mail.addresses import read_addresses
from panelwise.core.mail.smtp import Courier, MailServer, Message, NotSentError
from panelwise.core.settings import load_settings
from panelwise_design import InputError
from tests.mailbox import SENDER, Mailbox

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS")
NO_TLS = {"tls_context": None, "require_starttls": False, "auth_require_tls": False}


def send(url, subject="Subject", text="Text"):
    with closing(Courier(MailServer.at(url), SENDER)) as courier:
        courier.send(Message("id", ["a@example.org"], subject, text))


def test_a_certificate_must_be_trusted_and_for_this_host(mailbox, tmp_path):
    with pytest.raises(NotSentError, match="certificate is not trusted"):
        send(mailbox.url.partition("?")[0])
    with Mailbox(tmp_path, "other.example") as other, pytest.raises(NotSentError, match="mismatch"):
        send(other.url)
    assert mailbox.passwords == other.passwords == mailbox.letters == other.letters == []


def test_a_password_never_travels_in_the_clear(tmp_path):
    with Mailbox(tmp_path, **NO_TLS, auth_required=False) as plain:
        with pytest.raises(NotSentError, match="no encryption"):
            send(plain.url)
        assert plain.passwords == plain.letters == []
        send(f"smtp://127.0.0.1:{plain.port}")
        assert len(plain.letters) == 1


def test_a_server_elsewhere_needs_encryption_unless_that_is_turned_off(tmp_path, monkeypatch):
    monkeypatch.setattr(MailServer, "on_this_machine", False)
    with Mailbox(tmp_path, **NO_TLS, auth_required=False) as plain:
        with pytest.raises(NotSentError, match="no encryption"):
            send(f"smtp://127.0.0.1:{plain.port}")
        send(f"smtp://127.0.0.1:{plain.port}?tls=off")
        assert len(plain.letters) == 1


def test_tls_from_the_start_with_a_password_beyond_ascii(tmp_path):
    mailbox = Mailbox(tmp_path, secret="gehéim", **NO_TLS)
    mailbox.options["ssl_context"] = mailbox.tls
    with mailbox:
        url = mailbox.url.replace("smtp:", "smtps:")
        send(url)
        with pytest.raises(NotSentError, match="name or password") as refusal:
            send(url.replace("geh", "wrong"))
    assert (len(mailbox.letters), refusal.value.for_now) == (1, True)


@pytest.mark.parametrize("text", ["plain", "é " * 90, "word " * 300, "=?utf-8?q?a=0Ab?="])
def test_any_subject_and_text_arrive_as_written(mailbox, text):
    send(mailbox.url, text, f".\n{text}")
    [letter] = mailbox.letters
    assert (letter["Subject"], letter.get_content().splitlines()) == (text.strip(), [".", text])
    assert letter.raw.isascii()
    assert max(map(len, letter.raw.splitlines())) <= 998


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (" A.b+c@Example.ORG; ", "A.b+c@example.org"),
        ("Doe, J. <o'doe@example.org>", "o'doe@example.org"),
        ("mailto:a@bücher.example", "a@xn--bcher-kva.example"),
        ("a@example.org, b@example.org", None),
        ("a b@example.org", None),
        ("a@example..org", None),
        ("a@example.org\r\nX: y", None),
        ("=?utf-8?q?a?=@example.org", None),
        ("@example.org", None),
    ],
)
def test_an_address_is_read_as_people_paste_it(text, read):
    if read:
        assert read_addresses(text, most=1) == [read]
    else:
        with pytest.raises(InputError):
            read_addresses(text, most=1)


@pytest.mark.parametrize(
    ("url", "sender", "fault"),
    [
        ("localhost:25", SENDER, "SMTP_URL: give smtp://"),
        ("smtp://user:secret/1@localhost", SENDER, "%2F"),
        ("smtp://user:secret@localhost?tls=off", SENDER, "nor a password"),
        ("smtp://user:secret@localhost?verify=no", SENDER, "only ?ca=FILE"),
        ("smtp://localhost?ca=missing.pem", SENDER, "not there"),
        ("smtp://user:secret@mail.example.org", SENDER, "PANELWISE_PUBLIC_URL"),
        ("smtp://localhost", "", "MAIL_FROM: set both"),
        ("", SENDER, "MAIL_FROM: set both"),
        ("smtp://localhost", "Panelwise", "not an email address"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(monkeypatch, url, sender, fault):
    monkeypatch.setenv("PANELWISE_SMTP_URL", url)
    monkeypatch.setenv("PANELWISE_MAIL_FROM", sender)
    with pytest.raises(InputError) as error:
        load_settings()
    assert fault in str(error.value)
    assert "secret" not in str(error.value)
