"""A rule in words, in its study's language."""

from itertools import pairwise

from panelwise_analysis.rules.applying import paths
from panelwise_analysis.rules.conditions import opposite
from panelwise_analysis.rules.rule import Body, Condition, Exit, Item, Question, Rule, Score, exits
from panelwise_design import Factor
from panelwise_design.study import level_name

_DUTCH = {
    "{cue} is {levels}": "{cue} is {levels}",
    "{cue} is not {levels}": "{cue} is niet {levels}",
    " or ": " of ",
    " and ": " en ",
    "{condition} (or unknown)": "{condition} (of onbekend)",
    "If {conditions}: {decision}.": "Als {conditions}: {decision}.",
    "Otherwise, if {conditions}: {decision}.": "Anders, als {conditions}: {decision}.",
    "Otherwise: {decision}.": "Anders: {decision}.",
    "Always: {decision}.": "Altijd: {decision}.",
    "{low} to < {high}": "{low} tot < {high}",
    "unknown": "onbekend",
    "yes": "ja",
    "no": "nee",
    "A total of {threshold} or more: {decision}.": "Een totaal van {threshold} of meer: {decision}.",
    "An unknown cue meets no condition, unless it says so.": (
        "Een onbekend kenmerk voldoet aan geen voorwaarde, tenzij dat erbij staat."
    ),
}


class Wording:
    def __init__(self, cues: tuple[Factor, ...], language: str = "en"):
        self.cues, self.language = {cue.id: cue for cue in cues}, language

    def phrase(self, english: str, **parts: object) -> str:
        return (_DUTCH[english] if self.language == "nl" else english).format(**parts)

    def number(self, number: float) -> str:
        text = level_name(number).replace("-", "−")
        return text.replace(".", ",") if self.language == "nl" else text

    def points(self, points: int) -> str:
        return f"+{points}" if points > 0 else self.number(points)

    def amount(self, cue: Factor, number: float) -> str:
        return f"{self.number(number)} {cue.unit}".strip()

    def condition(self, condition: Condition, *, unknown: bool = True) -> str:
        cue = self.cues[condition.cue]
        others = [name for name in cue.level_names if name not in condition.levels]
        if condition.threshold is not None:
            sign = "<" if condition.test == "<" else "≥"
            text = f"{cue.name} {sign} {self.amount(cue, condition.threshold)}"
        elif len(others) == 1 and len(condition.levels) > 2:
            text = self.phrase("{cue} is not {levels}", cue=cue.name, levels=others[0])
        else:
            levels = self.phrase(" or ").join(condition.levels)
            text = self.phrase("{cue} is {levels}", cue=cue.name, levels=levels)
        if unknown and condition.if_unknown:
            return self.phrase("{condition} (or unknown)", condition=text)
        return text

    def question(self, question: Question, answer: bool = True, *, unknown: bool = True) -> str:
        """What is true of a case that gives this answer."""
        if answer:
            parts = [self.condition(c, unknown=unknown) for c in question.conditions]
            return self.phrase(" and ").join(parts)
        denied = [
            opposite(c, self.cues[c.cue]).model_copy(update={"if_unknown": not c.if_unknown})
            for c in question.conditions
        ]
        text = self.phrase(" or ").join(self.condition(c, unknown=unknown) for c in denied)
        return f"({text})" if denied[1:] else text

    def bands(self, item: Item) -> list[tuple[str, int]]:
        """Each band, or each group of levels, and its points."""
        cue = self.cues[item.cue]
        if not cue.numeric:
            groups: dict[int, list[str]] = {}
            for name, points in zip(cue.level_names, item.points, strict=True):
                groups.setdefault(points, []).append(name)
            return [(self.phrase(" or ").join(names), p) for p, names in sorted(groups.items())]
        between = [
            self.phrase("{low} to < {high}", low=self.number(low), high=self.amount(cue, high))
            for low, high in pairwise(item.cuts)
        ]
        ends = f"< {self.amount(cue, item.cuts[0])}", f"≥ {self.amount(cue, item.cuts[-1])}"
        return list(zip([ends[0], *between, ends[1]], item.points, strict=True))

    def lines(self, body: Body, classes: tuple[str, ...]) -> list[str]:
        if isinstance(body, Score):
            return self._score_lines(body, classes)
        if isinstance(body, Exit):
            return [self.phrase("Always: {decision}.", decision=body.decision)]
        return self._chain_lines(body) or [
            self.phrase(
                "If {conditions}: {decision}.",
                conditions=self.phrase(" and ").join(self.question(*step) for step in path),
                decision=end.decision,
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
            form = (
                "Otherwise, if {conditions}: {decision}."
                if lines
                else "If {conditions}: {decision}."
            )
            conditions = self.question(node, answer)
            lines.append(self.phrase(form, conditions=conditions, decision=end.decision))
            node = rest
        return [*lines, self.phrase("Otherwise: {decision}.", decision=node.decision)]

    def _score_lines(self, score: Score, classes: tuple[str, ...]) -> list[str]:
        lines = []
        for item in score.items:
            bands = [*self.bands(item), (self.phrase("unknown"), item.if_unknown)]
            listed = "; ".join(f"{band}: {self.points(points)}" for band, points in bands)
            lines.append(f"{self.cues[item.cue].name} – {listed}.")
        form, threshold = (
            "A total of {threshold} or more: {decision}.",
            self.number(score.threshold),
        )
        return [
            *lines,
            self.phrase(form, threshold=threshold, decision=classes[1]),
            self.phrase("Otherwise: {decision}.", decision=classes[0]),
        ]


def words(rule: Rule) -> list[str]:
    wording = Wording(rule.cues, rule.language)
    lines = wording.lines(rule.body, rule.classes)
    if isinstance(rule.body, Question):
        lines.append(wording.phrase("An unknown cue meets no condition, unless it says so."))
    return lines
