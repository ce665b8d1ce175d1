"""Who may do what. `Caller.may` decides it, for routes, lists and pages alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from panelwise.core.errors import NotAllowedError
from panelwise.core.tables.accounts import Role, StudyRole

Permission = Literal["assess", "follow", "analyse", "invite", "manage", "start", "administer"]

_IN_ONE_STUDY: dict[StudyRole, set[Permission]] = {
    "lead": {"assess", "follow", "analyse", "invite", "manage"},
    "analyst": {"assess", "follow", "analyse"},
    "site_lead": {"assess", "follow", "invite"},
    "clinician": {"assess"},
}
_EVERYWHERE: dict[Role, set[Permission]] = {
    "admin": _IN_ONE_STUDY["lead"] | {"start", "administer"},
    "clinician": {"assess"},
    "researcher": {"start"},
    "member": set(),
}
_WHO: dict[Permission, str] = {
    "assess": "the study's team",
    "follow": "those who run the study",
    "analyse": "a lead or an analyst of the study",
    "invite": "a lead or a site lead of the study",
    "manage": "a lead of the study",
    "start": "a researcher or an admin",
    "administer": "an admin",
}


@dataclass(frozen=True)
class Seat:
    """A role in one study."""

    role: StudyRole
    centre: str | None = None
    """A site lead's, or a clinician's."""


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    seats: Mapping[str, Seat] = field(default_factory=dict)
    """By study. A key for one study has a seat in that study, and nothing else."""
    tables: frozenset[str] = frozenset()
    """The tables of cases that they uploaded."""
    user_id: str | None = None
    key_id: str | None = None
    key_group: str | None = None

    def may(
        self, permission: Permission, study: str | None = None, table: str | None = None
    ) -> bool:
        """Without a study or a table of cases: whether they may do so everywhere."""
        granted = _EVERYWHERE[self.role]
        if study is not None and study in self.seats:
            granted = granted | _IN_ONE_STUDY[self.seats[study].role]
        if table in self.tables and "start" in granted:
            granted = granted | _IN_ONE_STUDY["lead"]
        return permission in granted

    def require(
        self, permission: Permission, study: str | None = None, table: str | None = None
    ) -> None:
        """The refusal is the same whether or not the study or the table exists."""
        if self.may(permission, study, table):
            return
        if self.key_id and self.seats and study not in self.seats:
            raise NotAllowedError(f"This key is limited to the study '{next(iter(self.seats))}'.")
        who = "whoever uploaded the table" if table else _WHO[permission]
        raise NotAllowedError(f"Only {who} may do this.")

    def studies(self, permission: Permission) -> list[str] | None:
        """Where they have this permission. None stands for every study."""
        if self.may(permission):
            return None
        return [study for study in self.seats if self.may(permission, study)]

    def centre(self, study: str) -> str | None:
        """The one centre whose experts they may invite. None if they are not held to one."""
        seat = self.seats.get(study)
        held = seat and seat.role == "site_lead" and not self.may("manage", study)
        return seat.centre if seat and held else None

    def group(self, study: str) -> str | None:
        """The centre or specialty for which they assess cases, unless they name another."""
        seat = self.seats.get(study)
        return self.key_group or (seat.centre if seat else None)
