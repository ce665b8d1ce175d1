"""Read email addresses as people paste them, into a form that is safe in a header."""

import re
from typing import Annotated

from pydantic import AfterValidator

from panelwise_design import InputError
from panelwise_design.cells import shown
from panelwise_design.parts import Text

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@{_LABEL}(\.{_LABEL})*")
_NAMED = re.compile(r"[^<>@\r\n]*<([^<>]*)>")
_LONGEST = 254


def read_address(text: str) -> str:
    """The bare address in `a@b.org`, `Name <a@b.org>` or `mailto:a@b.org`."""
    bare = named[1] if (named := _NAMED.fullmatch(text.strip())) else text
    local, _, domain = bare.strip().removeprefix("mailto:").rpartition("@")
    try:
        address = f"{local}@{domain.lower().encode('idna').decode()}"
    except UnicodeError:
        address = ""
    # Mail programs decode what follows =? in a header, so it could stand for anything.
    if len(address) > _LONGEST or "=?" in address or not _ADDRESS.fullmatch(address):
        raise InputError(f"{shown(text)} is not an email address.")
    return address


def read_addresses(text: str, most: int) -> list[str]:
    """Parted by commas or semicolons. A comma in a name, as in `Doe, J. <…>`, parts nothing."""
    parts = re.findall(r"[^@]*@[^,;]*", text) or [text]
    if len(parts) > most:
        raise InputError(f"{shown(text)} holds more than one address for each person.")
    return [read_address(part.lstrip(",; ")) for part in parts]


AddressOrNone = Annotated[Text, AfterValidator(lambda text: text and read_address(text))]
"""A field of a body. Empty stands for no address."""
