"""A rule in words, in its study's language."""

from itertools import pairwise

from panelwise.presentation.assessments.protocol import ProtocolWording
from panelwise.presentation.language import translator
from panelwise_analysis.rules.applying import paths
from panelwise_analysis.rules.conditions import opposite
from panelwise_analysis.rules.rule import Body, Condition, Exit, Item, Question, Rule, Score, exits
from panelwise_design import Factor
from panelwise_design.cells import YES_NO_WORDS


def meaning(level: str) -> bool | None:
    """Whether a level is a word for yes or for no."""
    return (YES_NO_WORDS | {"0": False, "1": True}).get(level.casefold())


class Wording:
    def __init__(self, cues: tuple[Factor, ...], language: str = "en", outcome: str = ""):
        self.cues, self.speech = {cue.id: cue for cue in cues}, translator(language)
        self.gettext, self.outcome = self.speech.gettext, outcome

    @classmethod
    def of(cls, rule: Rule) -> "Wording":
        return cls(rule.cues, rule.language, rule.outcome)

    def decision(self, name: str) -> str:
        """A bare 1 or yes does not say of what, so it gets the outcome's name."""
        bare = name.removeprefix("not ")
        if self.outcome and (bare.isdigit() or meaning(bare) is not None):
            return f"{self.outcome} = {name}"
        return self.speech.answer(name)

    def points(self, points: int) -> str:
        return self.speech.number(points, signed=True)

    def amount(self, cue: Factor, number: float) -> str:
        return self.speech.level(number, cue.unit)

    def condition(self, condition: Condition, *, unknown: bool = True) -> str:
        cue = self.cues[condition.cue]
        others = [name for name in cue.level_names if name not in condition.levels]
        if condition.threshold is not None:
            sign = "<" if condition.test == "<" else "≥"
            text = f"{cue.name} {sign} {self.amount(cue, condition.threshold)}"
        elif len(others) == 1 and len(condition.levels) > 2:
            text = self.gettext("{cue} is not {levels}").format(cue=cue.name, levels=others[0])
        else:
            levels = self.gettext(" or ").join(condition.levels)
            text = self.gettext("{cue} is {levels}").format(cue=cue.name, levels=levels)
        if unknown and condition.if_unknown:
            word = self.speech.unknown(cue.levels)
            return self.gettext("{condition} (or {unknown})").format(condition=text, unknown=word)
        return text

    def question(self, question: Question, answer: bool = True, *, unknown: bool = True) -> str:
        """What is true of a case that gives this answer."""
        if answer:
            parts = [self.condition(c, unknown=unknown) for c in question.conditions]
            return self.gettext(" and ").join(parts)
        denied = [
            opposite(c, self.cues[c.cue]).model_copy(update={"if_unknown": not c.if_unknown})
            for c in question.conditions
        ]
        text = self.gettext(" or ").join(self.condition(c, unknown=unknown) for c in denied)
        return f"({text})" if denied[1:] else text

    def bands(self, item: Item) -> list[tuple[str, int]]:
        """Each band, or each group of levels, and its points."""
        cue = self.cues[item.cue]
        if not cue.numeric:
            groups: dict[int, list[str]] = {}
            for name, points in zip(cue.level_names, item.points, strict=True):
                groups.setdefault(points, []).append(name)
            return [(self.gettext(" or ").join(names), p) for p, names in sorted(groups.items())]
        between = [
            self.gettext("{low} to < {high}").format(
                low=self.speech.number(low), high=self.amount(cue, high)
            )
            for low, high in pairwise(item.cuts)
        ]
        ends = f"< {self.amount(cue, item.cuts[0])}", f"≥ {self.amount(cue, item.cuts[-1])}"
        return list(zip([ends[0], *between, ends[1]], item.points, strict=True))

    def lines(self, body: Body, classes: tuple[str, ...]) -> list[str]:
        if isinstance(body, Score):
            return self._score_lines(body, classes)
        if isinstance(body, Exit):
            return [
                self.gettext("Always: {decision}.").format(decision=self.decision(body.decision))
            ]
        return self._chain_lines(body) or [
            self.gettext("If {conditions}: {decision}.").format(
                conditions=self.gettext(" and ").join(self.question(*step) for step in path),
                decision=self.decision(end.decision),
            )
            for path, end in zip(paths(body), exits(body), strict=True)
        ]

    def _chain_lines(self, node: Question | Exit) -> list[str]:
        """Empty unless every question has an exit."""
        lines: list[str] = []
        while isinstance(node, Question):
            answer = isinstance(node.yes, Exit)
            end, rest = (node.yes, node.no) if answer else (node.no, node.yes)
            if not isinstance(end, Exit):
                return []
            form = self.gettext("If {conditions}: {decision}.")
            if lines:
                form = self.gettext("Otherwise, if {conditions}: {decision}.")
            conditions = self.question(node, answer)
            lines.append(form.format(conditions=conditions, decision=self.decision(end.decision)))
            node = rest
        return [*lines, self._otherwise(node.decision)]

    def _otherwise(self, decision: str) -> str:
        return self.gettext("Otherwise: {decision}.").format(decision=self.decision(decision))

    def _score_lines(self, score: Score, classes: tuple[str, ...]) -> list[str]:
        lines = []
        for item in score.items:
            unknown = self.speech.unknown(self.cues[item.cue].levels)
            bands = [*self.bands(item), (unknown, item.if_unknown)]
            listed = "; ".join(f"{band}: {self.points(points)}" for band, points in bands)
            lines.append(f"{self.cues[item.cue].name} – {listed}.")
        form = self.gettext("A total of {threshold} or more: {decision}.")
        threshold = self.speech.number(score.threshold)
        return [
            *lines,
            form.format(threshold=threshold, decision=self.decision(classes[1])),
            self._otherwise(classes[0]),
        ]


def words(rule: Rule) -> list[str]:
    return [
        *protocol_first(rule),
        *Wording.of(rule).lines(rule.body, rule.classes),
        *terms_of_use(rule),
    ]


def asked(rule: Rule) -> str:
    """A title need not say what the rule's decisions are an answer to."""
    form = translator(rule.language).gettext("The panel was asked: “{question}”")
    return form.format(question=rule.question) if rule.question else ""


def protocol_first(rule: Rule) -> list[str]:
    """The knockouts, between a line that leads in and one that leads on to the rule's body."""
    if not rule.knockouts:
        return []
    _, knockouts = translator(rule.language).gettext, ProtocolWording(rule.study).every_knockout()
    return [_("The protocol comes first") + ":", *knockouts, _("In every other case") + ":"]


def terms_of_use(rule: Rule) -> list[str]:
    """On paper nothing checks a case, so the reader must know what the software would mark."""
    return [*about_unknowns(rule), *filter(None, [reach(rule)])]


def about_unknowns(rule: Rule) -> list[str]:
    _, lines = translator(rule.language).gettext, []
    if isinstance(rule.body, Question):
        lines.append(_("An unknown cue meets no condition, unless it says so."))
    if rule.cues:
        lines.append(
            _("A decision that rests on an unknown is provisional. No cue known: no decision.")
        )
    return lines


def reach(rule: Rule) -> str:
    """The range of each number: that of a table's cases, or of the studied levels."""
    wording = Wording.of(rule)
    _, ranges = wording.gettext, []
    for cue in rule.cues:
        if cue.numeric:
            low, high = float(cue.level_values.min()), float(cue.level_values.max())
            ranges.append(
                _("{cue} from {low} to {high}").format(
                    cue=cue.name, low=wording.speech.number(low), high=wording.amount(cue, high)
                )
            )
    return _("Only for: {ranges}.").format(ranges="; ".join(ranges)) if ranges else ""


def method_name(rule_method: str, language: str = "en") -> str:
    _ = translator(language).gettext
    return {
        "fft": _("Fast-and-frugal tree"),
        "zigzag": _("Zig-Zag tree"),
        "maxval": _("MaxVal tree"),
        "score": _("Point score"),
        "tree": _("Decision tree"),
        "evolved": _("Evolved rule set"),
        "hand": _("Tree built by hand"),
        "naive_bayes": "Naive Bayes",
        "logistic": "Logistic regression",
        "cart": "CART",
    }[rule_method]


def origins(rule: Rule) -> list[str]:
    """What to know of the rule's model, unless it is a plain fit to the panel's answers."""
    speech = translator(rule.language)
    _ = speech.gettext
    updated = _(
        "Its model was updated with real decisions ({count}), and is not the panel's alone."
    )
    return [
        *[_("This rule rests on simulated answers. Do not use it for patients.")] * rule.simulated,
        *[_("This rule mimics an imported model, which was fitted elsewhere.")] * rule.imported,
        *[updated.format(count=speech.number(rule.real_decisions))] * bool(rule.real_decisions),
    ]


def cautions(rule: Rule) -> list[str]:
    """What goes with the rule at every door."""
    wording = Wording.of(rule)
    _ = wording.gettext
    missed = [
        _("This rule misses most cases of ‘{name}’: it finds {share}.").format(
            name=wording.decision(name), share=wording.speech.percent(found.estimate)
        )
        for name, found in zip(rule.classes, (rule.held_out or rule.training).recall, strict=False)
        if found and found.estimate < 0.5
    ]
    return origins(rule) + missed + [wording.speech.note(note) for note in rule.notes]


def about_exits(rule: Rule) -> str:
    """Beside held-out figures, a reader would take the counts in a picture as held out too."""
    _ = translator(rule.language).gettext
    if rule.source == "model" or isinstance(rule.body, Score):
        return ""
    return _("The counts in the tree are of the cases that it learned from, so they flatter it.")


def scope(rule: Rule) -> str:
    _ = translator(rule.language).gettext
    if rule.real_decisions:
        return _("This rule mimics advice and real decisions. It is not guidance or a prognosis.")
    if rule.source == "model":
        return _("This rule mimics what a panel would advise. It is not guidance or a prognosis.")
    return _("This rule describes one table of cases. It is not guidance until it is validated.")
