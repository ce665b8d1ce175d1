"""What pages, the pocket card and the terminal say about a rule. It needs no server."""

from typing import Any, NamedTuple

from panelwise.presentation.language import translator
from panelwise.presentation.rules.stamps import Stamp, stamp_line
from panelwise.presentation.rules.totals import chance_heading, total_rows
from panelwise.presentation.rules.tree_picture import card_picture, tree_picture
from panelwise.presentation.rules.words import (
    Wording,
    about_exits,
    about_unknowns,
    asked,
    cautions,
    method_name,
    origins,
    protocol_first,
    reach,
    scope,
)
from panelwise.presentation.templating import inline_styles, render
from panelwise_analysis.rules.applying import paths
from panelwise_analysis.rules.rule import Rate, Rule, Score, exits

_SHEET = 250
"""The millimetres between the margins that both A4 and Letter have."""


class Figure(NamedTuple):
    name: str
    value: str
    note: str = ""


class ExitRow(NamedTuple):
    way: str
    decision: str
    counts: list[int]
    held_out: list[int] | None


def figures(rule: Rule) -> list[Figure]:
    """On held-out cases, where the rule has them."""
    speech, found = translator(rule.language), rule.held_out or rule.training
    _ = speech.gettext

    def figure(name: str, rate: Rate | None) -> Figure:
        if rate is None:
            return Figure(name, "–", _("no cases"))
        # Random cases can be had in any number, so an interval from them would mean nothing.
        interval = f"{speech.percent(rate.low)} – {speech.percent(rate.high)}"
        return Figure(name, speech.percent(rate.estimate), interval * (rule.source == "table"))

    if rule.source == "model":
        listed = [figure(_("Agreement"), found.accuracy)]
    elif found.balanced_accuracy is None:
        listed = [figure(_("Balanced accuracy"), None)]
    else:
        listed = [Figure(_("Balanced accuracy"), speech.percent(found.balanced_accuracy))]
    if len(rule.classes) == 2:
        listed += [
            figure(_("Sensitivity"), found.sensitivity),
            figure(_("Specificity"), found.specificity),
            figure(_("Positive predictive value"), found.ppv),
            figure(_("Negative predictive value"), found.npv),
        ]
    else:
        for name, recall, precision in zip(
            rule.classes, found.recall, found.precision, strict=True
        ):
            listed.append(figure(f"{_('Sensitivity')}: {name}", recall))
            listed.append(figure(f"{_('Positive predictive value')}: {name}", precision))
    if found.auc is not None:
        listed.append(Figure("AUC", speech.number(found.auc, 2)))
    return [*listed, Figure(_("Cues used"), speech.number(found.cues_used, 1))]


def basis(rule: Rule) -> str:
    """Which cases the figures are from."""
    speech = translator(rule.language)
    _, count = speech.gettext, (rule.held_out or rule.training).accuracy.of
    form = {
        "random cases": _("Against the panel's majority, on {count} other random cases."),
        "test cases": _("On {count} held-out cases, with 95% intervals."),
        "cross-validation": _("By cross-validation on {count} cases, with 95% intervals."),
        None: _("On the {count} cases that the tree was built on. None were held out."),
    }[rule.held_out_by]
    name = Wording.of(rule).decision(rule.classes[-1])
    positive = _("Positive is {positive}.").format(positive=f"‘{name}’")
    said = [form.format(count=speech.number(count)), *[positive] * (len(rule.classes) == 2)]
    settled = [_("Cases that the protocol settles are left out.")] * bool(rule.knockouts)
    return " ".join(said + settled)


def loss(rule: Rule) -> list[str]:
    """What the rule loses against the panel, in sentences."""
    if rule.loss is None:
        return []
    speech, lost = translator(rule.language), rule.loss
    _, percent = speech.gettext, speech.percent
    said = [
        _(
            "On average {rule} of the experts would advise as this rule does; {best} would advise "
            "as the full model does."
        ).format(rule=percent(lost.experts_with_rule), best=percent(lost.experts_with_majority))
    ]
    if clear := lost.agreement_when_clear:
        form = _(
            "In {clear} of the cases at least four in five experts would agree. The rule goes "
            "against them in {wrong} of those."
        )
        said.append(form.format(clear=percent(lost.clear_cases), wrong=percent(1 - clear.estimate)))
    return [*said, _("Real patients are not random cases, so agreement on a ward may differ.")]


def exit_rows(rule: Rule) -> list[ExitRow]:
    wording, ends = Wording.of(rule), exits(rule.body)
    if isinstance(rule.body, Score):
        groups = [(row.total, row.exits) for row in total_rows(rule)]
    else:
        # A table's blanks are counted at these exits. A model's cases have none.
        blanks = rule.source == "table"
        groups = [
            (wording.question(*path[-1], unknown=blanks) if path else "–", range(e, e + 1))
            for e, path in enumerate(paths(rule.body))
        ]
    rows = []
    for way, group in groups:
        own = [ends[e] for e in group]
        counts = list(map(sum, zip(*(end.counts for end in own), strict=True)))
        others = list(map(sum, zip(*(end.held_out or () for end in own), strict=True)))
        rows.append(ExitRow(way, wording.speech.answer(own[0].decision), counts, others or None))
    return rows


def rule_context(rule: Rule, stamp: Stamp | None = None) -> dict[str, Any]:
    """For the templates in `rules/`."""
    is_score = isinstance(rule.body, Score)
    view: dict[str, Any] = {
        "rule": rule,
        "name": method_name(rule.method, rule.language),
        "asked": asked(rule),
        "stamp": stamp_line(rule, stamp),
        "draft": stamp is not None and stamp.draft,
        "wording": Wording.of(rule),
        "words": Wording.of(rule).lines(rule.body, rule.classes),
        "protocol": protocol_first(rule),
        "terms": " ".join([*about_unknowns(rule), about_exits(rule)]).strip(),
        "reach": reach(rule),
        "cautions": cautions(rule),
        "origins": origins(rule),
        "scope": scope(rule),
        "figures": figures(rule),
        "basis": basis(rule),
        "loss": loss(rule),
        "classes": list(map(translator(rule.language).answer, rule.classes)),
        "exits": exit_rows(rule),
        "totals": total_rows(rule) if is_score else None,
        "chance_heading": chance_heading(rule),
        "wide": None if is_score else tree_picture(rule),
        "narrow": None if is_score else tree_picture(rule, 340),
        "on_card": None if is_score else card_picture(rule),
    }
    return view | {"long": _card_height(view) > _SHEET}


def _card_height(view: dict[str, Any]) -> float:
    """In millimetres, on the safe side: in the widest of the usual fonts."""
    texts = [view["rule"].title, view["stamp"], view["reach"], view["terms"], view["basis"]]
    texts += [view["asked"], view["scope"], *view["protocol"], *view["cautions"]]
    lines = sum(1 + len(text) / 52 for text in texts if text) + len(view["figures"]) / 2
    if picture := view["on_card"]:
        return float(25 + 3.8 * lines + 95 * picture.height / picture.width)
    rows = sum(3.5 + len(view["wording"].bands(item)) for item in view["rule"].body.items)
    return float(50 + 3.8 * lines + 2.1 * rows + 1.4 * len(view["totals"]))


def card_html(rule: Rule, stamp: Stamp | None = None) -> str:
    """The pocket card as one file that needs nothing else."""
    view, styles = rule_context(rule, stamp), inline_styles("rules")
    return render("rules/card_file.html", language=rule.language, view=view, styles=styles)
