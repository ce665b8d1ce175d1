"""Which of a study's experts a table of answers is about. In doubt, the admin is asked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from panelwise.core.database.types import Document
from panelwise.core.tables.experts import Expert
from panelwise.features.experts.attributes import same_place
from panelwise.files.answers import UNNAMED_EXPERT
from panelwise.files.labels import label_key
from panelwise.files.repeats import CENTRES
from panelwise_design.reasons import Reason

Asked = tuple[int, str]
"""A round's number, and a scenario as it is stored."""
Given = tuple[Asked, float | Reason]
"""With the answer, or why it could not be judged."""

_CONVINCING = 10
"""So many equal answers under one name are one person's."""

IF_ANOTHER = "If this is someone else, give a prefix for the table's names, such as its centre."
_ASK = f"{IF_ANOTHER} If not, say that they are the same experts (`same_experts`)."


@dataclass(frozen=True)
class Respondent:
    """One expert, as a table has them."""

    name: str
    said: Document = field(default_factory=dict)
    """Their centre or specialty, and marks such as `excluded`."""
    given: dict[int, Given] = field(default_factory=dict)
    """By the answer's position in the table."""

    @property
    def numbered(self) -> bool:
        """Whether another table may well use this name for someone else."""
        return self.name == UNNAMED_EXPERT or any(map(str.isdigit, self.name))


class Match:
    """A respondent's answers beside those stored of an expert, or of nobody if they are new.

    The nth answer to a scenario is the same answer as the nth that is stored.
    """

    def __init__(self, who: Respondent, expert: Expert | None = None, stored: Sequence[Given] = ()):
        self.who, self.expert, self.stored = who, expert, len(stored)
        self.place = expert and same_place(expert.attributes | expert.described, who.said)
        self.doubt = ""
        earlier: dict[Asked, list[int]] = defaultdict(list)
        for s, (scenario, _) in reversed(_unjudged_first(enumerate(stored))):
            earlier[scenario].append(s)
        self.new: list[int] = []
        self.contradicting: list[int] = []
        self.same: dict[int, int] = {}
        """For each of the others, its position among those stored."""
        for n, (scenario, choice) in _unjudged_first(who.given.items()):
            if not earlier.get(scenario):
                self.new.append(n)
            elif stored[s := earlier[scenario].pop()][1] != choice:
                self.contradicting.append(n)
            else:
                self.same[n] = s
        self.repeated = 0 if self.contradicting else len(who.given) - len(self.new)


def _unjudged_first(given: Iterable[tuple[int, Given]]) -> list[tuple[int, Given]]:
    """Those have no place in the order in which an expert answered."""
    return sorted(given, key=lambda own: not isinstance(own[1][1], str))


def find_namesakes(table: Sequence[Respondent], present: Iterable[Expert]) -> list[list[Expert]]:
    """For each respondent, the experts whom their name could mean."""
    called = defaultdict(list)
    for expert in present:
        names = [expert.id, *_names(expert.name, expert.described)]
        for name in {*names, *_names(expert.reference or expert.name, expert.described)}:
            called[name].append(expert)
    return [
        list(dict.fromkeys(e for name in _names(who.name, who.said) for e in called[name]))
        for who in table
    ]


def match_experts(
    table: Sequence[Respondent],
    namesakes: Sequence[Sequence[Expert]],
    stored: Mapping[str, Sequence[Given]],
    same_experts: bool,
) -> list[Match]:
    """With `same_experts`, a name that the study knows is that expert's."""
    matches, twins = [], []
    for who, own in zip(table, namesakes, strict=True):
        found = [Match(who, expert, stored.get(expert.id, ())) for expert in own]
        matches.append(match := _likeliest(who, found, same_experts))
        if found and match.expert is None:
            twins.append((match, any(other.repeated >= _CONVINCING for other in found)))
    if all(twin for _, twin in twins):
        for match, _ in twins:
            match.doubt = f"these answers are stored under another centre or specialty. {_ASK}"
    times = Counter(match.expert for match in matches)
    for match in matches:
        if match.expert and times[match.expert] > 1:
            match.doubt = f"the table has expert {match.expert.number} under two names. Use one."
    return matches


def _names(name: str, said: Document) -> list[str]:
    """A table of several centres calls an expert `North 1`, whom their own centre calls `1`."""
    return [label_key(name), *(label_key(f"{said[c]} {name}") for c in CENTRES if c in said)]


def _likeliest(who: Respondent, found: list[Match], same_experts: bool) -> Match:
    for match in found:
        if match.expert and match.expert.id == label_key(who.name):
            return match
    near = [match for match in found if match.place is not False]
    invited = [match for match in found if match.expert and match.expert.reference is None]
    possible = near or (found if same_experts else [] if who.numbered else invited)
    if not possible:
        return Match(who)
    ranks = [(bool(match.place), match.repeated) for match in possible]
    best = possible[ranks.index(max(ranks))]
    if ranks.count(max(ranks)) > 1:
        best.doubt = f"several experts have this name. Write the expert's id. {IF_ANOTHER}"
    elif not (same_experts or _is_evident(best)):
        best.doubt = f"the study has an expert of this name already. {_ASK}"
    return best


def _is_evident(match: Match) -> bool:
    """Whether the table can only mean this expert, or else adds nothing to their answers."""
    assert match.expert
    if match.place is False:
        return False
    if not match.new or match.repeated >= min(match.stored, _CONVINCING):
        return True
    return match.expert.reference is not None and bool(match.place or not match.who.numbered)
