"""A real SMTP server on loopback. For a real Panelwise: `Server(url, log, env=mailbox.env)`."""

import email
import email.policy
import re
import ssl
from urllib.parse import quote

import pytest

from tests.postgres import free_port

PUBLIC_URL = "http://panel.example.org"
SENDER = "Panelwise <panel@example.org>"
USER, SECRET = "panel", "p@ss/word"


class Mailbox:
    """Takes mail only after STARTTLS and a password, unless `options` for aiosmtpd say otherwise.

    `letters` holds what came in. `refusing` gives the reply for a recipient, and `on_letter` is
    called before each letter is acknowledged.
    """

    def __init__(self, folder, certified="127.0.0.1", secret=SECRET, **options):
        import trustme

        self.letters, self.passwords, self.refusing, self.on_letter = [], [], {}, lambda: None
        self.port, self.secret, self.ca = free_port(), secret, folder / "mail-ca.pem"
        authority, self.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert(certified).configure_cert(self.tls)
        strict = {"tls_context": self.tls, "require_starttls": True, "auth_required": True}
        self.options = strict | {"authenticator": self._sign_in} | options

    @property
    def url(self):
        account = f"{USER}:{quote(self.secret, safe='')}"
        return f"smtp://{account}@127.0.0.1:{self.port}?ca={quote(str(self.ca))}"

    @property
    def env(self):
        return {"PANELWISE_SMTP_URL": self.url, "PANELWISE_MAIL_FROM": SENDER}

    def settings(self, **more):
        from panelwise.core.settings import Settings

        return Settings(smtp_url=self.url, mail_from=SENDER, public_url=PUBLIC_URL, **more)

    def to(self, address):
        """The letters that were delivered there, oldest first."""
        return [letter for letter in self.letters if address in letter.recipients]

    def wait_for(self, address, count=1):
        """The letter that makes `count` to this address."""
        from tests.drills import until

        until(lambda: len(self.to(address)) >= count)
        return self.to(address)[count - 1]

    def start(self):
        from aiosmtpd.controller import Controller

        where = {"hostname": "127.0.0.1", "port": self.port, "server_hostname": "mailbox"}
        self._controller = Controller(self, ready_timeout=60, **where, **self.options)
        self._controller.start()
        return self

    def stop(self, *_):
        self._controller.stop(no_assert=True)

    __enter__, __exit__ = start, stop

    def _sign_in(self, server, session, envelope, mechanism, given):
        from aiosmtpd.smtp import AuthResult

        self.passwords.append(given.password)
        right = (given.login.decode(), given.password.decode()) == (USER, self.secret)
        return AuthResult(success=right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusing:
            envelope.rcpt_tos.append(address)
        return self.refusing.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        letter.recipients, letter.raw = envelope.rcpt_tos, envelope.content
        letter.encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.letters.append(letter)
        self.on_letter()
        return "250 OK"


def link_in(letter, page="survey"):
    """The link to `/survey`, `/decline` or `/welcome`."""
    return re.search(rf"http\S+/{page}#\w+", letter.get_content())[0]


@pytest.fixture
def mailbox(tmp_path):
    with Mailbox(tmp_path) as mailbox:
        yield mailbox
