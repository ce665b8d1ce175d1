"""What a creating call replied, kept for a day so that its repeat can get the same reply.

A reply may hold a name or a new API key. So it is encrypted with the caller's own secret, which is
stored nowhere: neither a backup nor an erasure need concern itself with receipts.
"""

import base64
import hashlib
from datetime import timedelta

from cryptography.fernet import Fernet
from sqlalchemy import delete, exc, select, update

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.tables.accounts import Receipt

_KEPT = timedelta(days=1)


class ReceiptFor:
    def __init__(self, database: Database, secret: str):
        self._database, self._digest = database, digest(f"receipt {secret}")
        self._own = Receipt.digest == self._digest
        key = hashlib.sha256(f"cipher {secret}".encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))

    def claim(self) -> bool:
        """Whether this call is the first, and so the one to do the work."""
        try:
            with self._database.write() as session:
                session.execute(delete(Receipt).where(Receipt.expires_at < now()))
                session.add(Receipt(digest=self._digest, expires_at=now() + _KEPT))
        except exc.IntegrityError:
            return False
        return True

    def release(self) -> None:
        """The call was refused, so a repeat may try again."""
        with self._database.write() as session:
            session.execute(delete(Receipt).where(self._own))

    def keep(self, reply: bytes) -> None:
        sealed = self._cipher.encrypt(reply).decode()
        with self._database.write() as session:
            session.execute(update(Receipt).where(self._own).values(reply=sealed))

    def reply(self) -> bytes | None:
        """None while the first call is at work."""
        with self._database.read() as session:
            sealed = session.scalar(select(Receipt.reply).where(self._own))
        return self._cipher.decrypt(sealed) if sealed else None
