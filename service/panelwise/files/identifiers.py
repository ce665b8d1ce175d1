"""Columns that say who a patient is. They are neither stored nor learnt from, unless asked for."""

import re

import numpy as np

from panelwise.files.tables import name_key
from panelwise_design.arrays import Floats

_WORDS = {
    *("id", "uid", "uuid", "pid", "identifier", "mrn", "bsn", "ssn", "rownames"),
    *("surname", "achternaam", "voornaam", "initials", "initialen", "voorletters"),
    *("dob", "email", "phone", "telephone", "telefoon", "postcode", "address", "adres"),
}
_SUBJECT = (
    "pati[eë]nte?n?|pat|pt|study|studie|hospital|hosp|ziekenhuis|nhs|case|casus|record|subject|subj|"
    "participant|deelnemer|person|client|admission|opname|dossier|chart|encounter|episode|sample|"
    "serial|volg|row|burgerservice|socialsecurity|insurance|polis|randomi[sz]ati(?:on|e)"
)
_NUMBER_OF_SUBJECT = re.compile(rf"(?:{_SUBJECT})+(?:id|nr|no|num|number|nummer|#|code|key)\d*")
_WHOLE_NAME = re.compile(
    r"(?:pati[eë]nt|pt|first|last|full|family|given)?(?:name|naam)|unnamed:0"
    r"|.*(?:dateofbirth|birthdate|geboortedatum|emailaddress|zipcode|postalcode).*"
)
_IF_DISTINCT = {"nr", "no", "number", "nummer", "row", "case", "patient", "record", "code", "#"}
_ENOUGH_ROWS = 20


def named_as_identifier(name: str, all_distinct: bool) -> bool:
    """`PatientID`, `Patientnummer` and `Hospital number` are; `opioid` and `Lesion number` not."""
    words = name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:300])).split() or [""]
    endings = ["".join(words[start:]) for start in range(len(words))]
    return bool(
        _WORDS & {*words, endings[0]}
        or _WHOLE_NAME.fullmatch(endings[0])
        or any(map(_NUMBER_OF_SUBJECT.fullmatch, endings))
        or (all_distinct and words[-1] in _IF_DISTINCT)
    )


def look_like_identifiers(numbers: Floats) -> bool:
    """Whole numbers that count the rows, or long ones that hardly repeat, under whatever name."""
    known = numbers[~np.isnan(numbers)]
    if len(known) <= _ENOUGH_ROWS or (known % 1).any():
        return False
    distinct = np.unique(known)
    shuffled = np.array_equal(np.sort(known), np.arange(len(known)) + 1)
    counts_rows = shuffled or (np.diff(known) == 1).all()
    # A platelet count is as long, but ends in zeros.
    is_long = distinct[0] >= 100_000 and (distinct % 10).any() and len(distinct) > len(known) / 2
    return bool(counts_rows or is_long)
