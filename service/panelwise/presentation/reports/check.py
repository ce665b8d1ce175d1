"""In plain words: does a model predict answers that it did not see as well as it claims?"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from panelwise.core.schemas import View
from panelwise.presentation.constraints import describe
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import N_, Translator, translator
from panelwise.presentation.reports.words import number
from panelwise_analysis.fitting.claims import FEWEST_UNITS
from panelwise_analysis.models.check import Check, Verdict
from panelwise_analysis.models.model import Model

_HEADLINES = {
    "passed": N_(
        "Check passed: on answers that it had not seen, the model is as good as it claims."
    ),
    "limited": N_(
        "Check passed on the survey's own scenarios only: it cannot speak for new cases."
    ),
    "failed": N_(
        "Check failed: on answers that it had not seen, the model is worse than it claims."
    ),
    "unchecked": N_("This model could not be checked on answers that it had not seen."),
}


class CheckView(View):
    verdict: Verdict | Literal["unchecked"] = Field(
        description="`limited`: nothing was found, but all experts answered the same few scenarios."
    )
    headline: str
    reasons: list[str] = Field(description="The figures behind them are in `fit.held_out.check`.")

    @property
    def text(self) -> str:
        return " ".join([self.headline, *self.reasons])


def check_of(model: Model, language: str = "en") -> CheckView:
    t, check = translator(language), model.fit.held_out and model.fit.held_out.check
    if not check or model.imported:
        headline = t.gettext(_HEADLINES["unchecked"])
        return CheckView(verdict="unchecked", headline=headline, reasons=[_why_not(model, t)])
    reasons = [*_findings(model, check, t), *_figures(model, check, t)]
    if model.real_decisions:
        reasons.insert(0, t.gettext("This is of the model before its update with real decisions."))
    headline = t.gettext(_HEADLINES[check.verdict])
    return CheckView(verdict=check.verdict, headline=headline, reasons=reasons)


def check_headline(summary: Mapping[str, Any]) -> str:
    """From a model's summary, as lists have it."""
    return _HEADLINES["unchecked" if summary.get("imported") else summary.get("check", "unchecked")]


def _units(model: Model, count: int, t: Translator) -> str:
    if model.fit.cluster == "group":
        return t.ngettext("group", "groups", count)
    return t.ngettext("expert", "experts", count)


def _why_not(model: Model, t: Translator) -> str:
    _, fit = t.gettext, model.fit
    if model.imported or fit.experts is None:
        return _("It was imported, without the answers behind it.")
    if (units := fit.clusters or fit.experts) < FEWEST_UNITS:
        needed, present = (f"{n} {_units(model, n, t)}" for n in (FEWEST_UNITS, units))
        text = _("That takes %(needed)s or more, and it rests on %(present)s.")
        return text % {"needed": needed, "present": present}
    if any(note.code == "no_held_out" for note in model.notes):
        return _("It could not be fitted on a part of the panel.")
    return _("It was fitted by an earlier version. Fit it again.")


def _findings(model: Model, check: Check, t: Translator) -> Iterator[str]:
    _ = t.gettext
    if check.overconfident:
        yield _("It is surer than it should be.")
    if miss := check.miss:
        display = display_of(model.study, t.language)
        what = miss.choice or (model.study.kind.graded and display.accepted)
        yield _(
            "It is off where %(words)s. There it gave %(answer)s a chance of %(predicted)s, but it "
            "was chosen %(observed)s of the time (%(count)s times asked)."
        ) % {
            "words": describe(miss.when, model.study, t.language).words,
            "answer": f"“{what}”" if what else display.favoured,
            "predicted": t.percent(miss.predicted),
            "observed": t.percent(miss.observed),
            "count": miss.n,
        }
    if check.verdict == "failed" and model.estimator == "bayes":
        yield _("Ask more experts before you rely on it.")
    elif check.verdict == "failed":
        yield _("Try the default model.")
    if check.few_scenarios:
        yield _(
            "The experts shared just %(count)s scenarios, and so few could not have shown a veto "
            "that applies to other cases."
        ) % {"count": model.fit.scenarios}


def _figures(model: Model, check: Check, t: Translator) -> Iterator[str]:
    _, held, parts = t.gettext, model.fit.held_out, ("claimed", "reached", "low", "high")
    hits = {part: t.percent(getattr(check.hit_rate, part)) for part in parts}
    yield _(
        "For %(units)s left out of the fit, it expected its likeliest answer to be given "
        "%(claimed)s of the time, and that happened %(reached)s of the time (95%% interval %(low)s "
        "to %(high)s)."
    ) % (hits | {"units": _units(model, FEWEST_UNITS, t)})
    yield from filter(None, [display_of(model.study, t.language).counted])
    yield _(
        "It claimed a log-loss of %(claimed)s and reached %(reached)s (%(low)s to %(high)s; lower "
        "is better)."
    ) % {part: number(getattr(check.log_loss, part), language=t.language) for part in parts}
    if held and held.calibration_slope is not None:
        slope = number(held.calibration_slope, language=t.language)
        yield _("Its calibration slope is %(slope)s (1 is right).") % {"slope": slope}
