"""Hand letters to the mail server."""

import smtplib
import ssl
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from email.header import Header
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from panelwise.core.mail.addresses import read_address

_TIMEOUT_SECONDS = 60
_LONGEST_LINE = 998
_PORTS = {"smtp": 587, "smtps": 465}


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    tls_from_start: bool
    tls_off: bool
    ca: str | None
    user: str
    password: str = field(repr=False)

    @classmethod
    def at(cls, url: str) -> "MailServer":
        """No error quotes the URL, since it may hold a password."""
        try:
            parts = urlsplit(url)
            port = parts.port or _PORTS[parts.scheme]
            if parts.scheme not in _PORTS or not parts.hostname or parts.path.strip("/"):
                raise ValueError
        except (ValueError, KeyError):
            raise ValueError(
                "give smtp://USER:PASSWORD@HOST:PORT, or smtps://… for TLS from the start. "
                "Write a / ? or # in the password as %2F, %3F or %23."
            ) from None
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        ca = options.pop("ca", None)
        if options not in ({}, {"tls": "off"}):
            raise ValueError("only ?ca=FILE and ?tls=off can follow the address.")
        if options and (parts.username or parts.password or parts.scheme == "smtps"):
            raise ValueError("tls=off goes with neither smtps nor a password.")
        if ca is not None and not Path(ca).is_file():
            raise ValueError("the file after ca= is not there.")
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        return cls(parts.hostname, port, parts.scheme == "smtps", bool(options), ca, user, password)

    @property
    def on_this_machine(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host == "localhost"


@dataclass(frozen=True)
class Message:
    id: str
    """The same at each try, so that a mailbox can tell a copy."""
    to: list[str]
    subject: str
    text: str
    reply_to: str | None = None


class NotSentError(Exception):
    def __init__(self, reason: str, for_now: bool):
        super().__init__(reason)
        self.for_now = for_now
        """Whether a later try may succeed."""


class Courier:
    """One connection for many letters. Once the server cannot be reached, it is left alone."""

    def __init__(self, server: MailServer, sender: str):
        self._server, self._address = server, read_address(sender)
        self._name = sender.rpartition("<")[0].strip(' "')
        self._domain = self._address.partition("@")[2]
        self._connection: smtplib.SMTP | None = None
        self._unreachable: NotSentError | None = None

    def send(self, message: Message) -> None:
        if self._unreachable:
            raise self._unreachable
        try:
            self._connection = self._connection or self._connect()
        except OSError as error:
            self._unreachable = _explained(error, connected=False)
            raise self._unreachable from None
        try:
            refused = self._connection.sendmail(self._address, message.to, self._written(message))
        except OSError as error:
            self.close()
            raise _explained(error, connected=True) from None
        for address, (code, reply) in refused.items():
            raise NotSentError(
                f"Only one of the pair got it. {address}: {_said(code, reply)}", False
            )

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            with suppress(OSError):
                connection.quit()
            connection.close()

    def _connect(self) -> smtplib.SMTP:
        server = self._server
        checking = ssl.create_default_context(cafile=server.ca)
        where = server.host, server.port, self._domain
        connection = (
            smtplib.SMTP_SSL(*where, timeout=_TIMEOUT_SECONDS, context=checking)
            if server.tls_from_start
            else smtplib.SMTP(*where, timeout=_TIMEOUT_SECONDS)
        )
        try:
            connection.ehlo_or_helo_if_needed()
            if not server.tls_from_start and not server.tls_off:
                if connection.has_extn("starttls"):
                    connection.starttls(context=checking)
                    connection.ehlo()
                elif server.user or not server.on_this_machine:
                    raise smtplib.SMTPNotSupportedError("it offers no encryption (STARTTLS)")
            if server.user:
                _sign_in(connection, server.user, server.password)
        except OSError:
            connection.close()
            raise
        return connection

    def _written(self, message: Message) -> bytes:
        lines = message.text.splitlines()
        plain = message.text.isascii() and max(map(len, lines)) <= _LONGEST_LINE
        mime = MIMEText("\r\n".join([*lines, ""]), "plain", "us-ascii" if plain else "utf-8")
        mime["From"] = formataddr((self._name, self._address))
        mime["To"] = ", ".join(map(read_address, message.to))
        mime["Subject"] = _as_text(message.subject)
        mime["Date"] = formatdate(usegmt=True)
        mime["Message-ID"] = f"<{message.id}@{self._domain}>"
        # No out-of-office reply, which would quote the link to whoever reads the sender's box.
        mime["Auto-Submitted"] = "auto-generated"
        if message.reply_to:
            mime["Reply-To"] = read_address(message.reply_to)
        return mime.as_bytes(policy=mime.policy.clone(linesep="\r\n"))


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _as_text(subject: str) -> str:
    """Encoded, unless it is plain: else a mail program would decode what only looks encoded."""
    line = one_line(subject)
    plain = line.isascii() and "=?" not in line and len(line) < 70
    return line if plain else Header(line, "utf-8", header_name="Subject").encode()


def _sign_in(connection: smtplib.SMTP, user: str, password: str) -> None:
    if f"{user}{password}".isascii():
        connection.login(user, password)
        return
    # smtplib's own login takes ASCII only.
    given = b64encode(f"\0{user}\0{password}".encode()).decode()
    code, reply = connection.docmd("AUTH", f"PLAIN {given}")
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _explained(error: OSError, connected: bool) -> NotSentError:
    """A fault in the connection or its settings can be mended, and the letter then still goes."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, reply = next(iter(error.recipients.values()))
        return NotSentError(
            f"The mail server refused the address: {_said(code, reply)}", code < 500
        )
    if isinstance(error, smtplib.SMTPResponseException):
        what = "the letter" if connected else "the connection"
        if isinstance(error, smtplib.SMTPAuthenticationError):
            what = "Panelwise's name or password"
        reason = f"The mail server refused {what}: {_said(error.smtp_code, error.smtp_error)}"
        return NotSentError(reason, for_now=error.smtp_code < 500 or not connected)
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = f"The mail server's certificate is not trusted: {error.verify_message}"
    else:
        reason = f"The mail server cannot be used: {error.strerror or error}"
    return NotSentError(f"{one_line(reason).rstrip('.')}.", for_now=True)


def _said(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return f"{code} {one_line(text)[:200].rstrip('.')}."
