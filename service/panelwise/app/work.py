"""Every kind of job, and the worker's chores."""

from functools import partial

from panelwise.core.jobs.kinds import Chore, Kind, Kinds, by_name
from panelwise.core.mail import outbox
from panelwise.core.settings import Settings
from panelwise.core.tables.products import DesignRow, ModelRow, RuleRow
from panelwise.features.decisions import candidate
from panelwise.features.decisions.schemas import CandidateInputs
from panelwise.features.designs import work as designs
from panelwise.features.designs.stored import DesignInputs
from panelwise.features.mail.invitations import remind
from panelwise.features.mail.work import deliver
from panelwise.features.models import work as models
from panelwise.features.models.schemas import ComparisonInputs, FitInputs, SuggestionInputs
from panelwise.features.rounds import feedback
from panelwise.features.rounds.schemas import FeedbackInputs
from panelwise.features.rules import work as rules
from panelwise.features.rules.schemas import RuleComparisonInputs, RuleInputs

KINDS = by_name(
    Kind(DesignInputs, designs.make, result_in=DesignRow, permission="manage"),
    Kind(FeedbackInputs, feedback.make_design, result_in=DesignRow, permission="manage"),
    Kind(FitInputs, models.fit_model, result_in=ModelRow),
    Kind(RuleInputs, rules.make_rule, result_in=RuleRow),
    Kind(CandidateInputs, candidate.make_candidate),
    Kind(ComparisonInputs, models.compare, lane="long"),
    Kind(SuggestionInputs, models.suggest, lane="long"),
    Kind(RuleComparisonInputs, rules.compare, lane="long"),
)
"""Those that need no settings."""

CHORES = (Chore(outbox.retry, seconds=2), Chore(remind, seconds=60))


def all_kinds(settings: Settings) -> Kinds:
    mail = Kind(outbox.MailInputs, partial(deliver, settings), lane="mail", permission="invite")
    return KINDS | by_name(mail)
