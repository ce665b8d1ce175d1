"""The ways in which a well-formed request can be refused. `web.problems` gives them a status."""

from panelwise_design import InputError


class NotFoundError(InputError):
    """The thing that was named does not exist."""


class ConflictError(InputError):
    """The request does not fit the present state, such as answering a closed survey."""


class NoCredentialError(InputError):
    """The caller has no valid key, session or link."""


class NotAllowedError(InputError):
    """The caller is known, and may not do this."""


class MissingDataError(InputError):
    """A patient record did not send what its service needs."""


class TooManyAttemptsError(InputError):
    """The caller must wait before trying again."""


class ErasureUnfinishedError(InputError):
    """The rows are deleted, and their traces in the database's files have yet to be overwritten."""


class ProviderAwayError(InputError):
    """The sign-on provider does not answer."""
