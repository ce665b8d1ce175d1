"""Who may do what. `Caller.may` decides it, for routes, lists and pages alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from panelwise.core.errors import NotAllowedError
from panelwise.core.tables.accounts import Role, StudyRole

Permission = Literal["assess", "analyse", "invite", "manage", "start", "administer"]

_IN_ONE_STUDY: dict[StudyRole, set[Permission]] = {
    "lead": {"assess", "analyse", "invite", "manage"},
    "analyst": {"assess", "analyse"},
    "site_lead": {"assess", "invite"},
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
    """A site lead's."""


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    seats: Mapping[str, Seat] = field(default_factory=dict)
    """By study. A key for one study has a seat in that study, and nothing else."""
    user_id: str | None = None
    key_id: str | None = None

    def may(self, permission: Permission, study: str | None = None) -> bool:
        """Without a study: whether they may do so in the whole installation."""
        seat = self.seats.get(study or "")
        in_study = seat is not None and permission in _IN_ONE_STUDY[seat.role]
        return in_study or permission in _EVERYWHERE[self.role]

    def require(self, permission: Permission, study: str | None = None) -> None:
        """The refusal is the same whether or not the study exists."""
        if self.may(permission, study):
            return
        if self.key_id and self.seats and study not in self.seats:
            raise NotAllowedError(f"This key is limited to the study '{next(iter(self.seats))}'.")
        raise NotAllowedError(f"Only {_WHO[permission]} may do this.")

    def studies(self, permission: Permission) -> list[str] | None:
        """Where they have this permission. None stands for every study."""
        if self.may(permission):
            return None
        return [study for study in self.seats if self.may(permission, study)]

    def centre(self, study: str) -> str | None:
        """The one centre whose experts they may invite. None if they are not held to one."""
        seat = self.seats.get(study)
        return seat.centre if seat and not self.may("manage", study) else None

    @property
    def is_admin(self) -> bool:
        return self.role == "admin" or any(seat.role == "lead" for seat in self.seats.values())
