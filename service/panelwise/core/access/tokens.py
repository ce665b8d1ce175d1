"""Secrets that the service makes itself. They are too long to guess, so a fast hash will do."""

import hashlib
import secrets


def new_token(prefix: str) -> str:
    """The prefix tells people, and scanners of leaked secrets, what kind of token it is."""
    return f"{prefix}_{secrets.token_hex(20)}"


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
