"""In plain words: does a model predict answers that it did not see as well as it claims?"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from panelwise.core.schemas import View
from panelwise.presentation.constraints import describe
from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports.words import counted, number, percent
from panelwise_analysis.fitting.claims import FEWEST_UNITS
from panelwise_analysis.models.check import Check, Verdict
from panelwise_analysis.models.model import Model

_HEADLINES = {
    "passed": "Check passed: on answers that it had not seen, the model is as good as it claims.",
    "limited": "Check passed on the survey's own scenarios only: it cannot speak for new cases.",
    "failed": "Check failed: on answers that it had not seen, the model is worse than it claims.",
    "unchecked": "This model could not be checked on answers that it had not seen.",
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


def check_of(model: Model) -> CheckView:
    check = model.fit.held_out and model.fit.held_out.check
    if not check or model.imported:
        return CheckView(
            verdict="unchecked", headline=_HEADLINES["unchecked"], reasons=[_why_not(model)]
        )
    reasons = [*_findings(model, check), *_figures(model, check)]
    if model.real_decisions:
        reasons.insert(0, "This is of the model before its update with real decisions.")
    return CheckView(verdict=check.verdict, headline=_HEADLINES[check.verdict], reasons=reasons)


def check_headline(summary: Mapping[str, Any]) -> str:
    """From a model's summary, as lists have it."""
    return _HEADLINES["unchecked" if summary.get("imported") else summary.get("check", "unchecked")]


def _why_not(model: Model) -> str:
    fit = model.fit
    if model.imported or fit.experts is None:
        return "It was imported, without the answers behind it."
    if (units := fit.clusters or fit.experts) < FEWEST_UNITS:
        unit = fit.cluster or "expert"
        return f"That takes {FEWEST_UNITS} {unit}s or more, and it rests on {counted(units, unit)}."
    if any(note.code == "no_held_out" for note in model.notes):
        return "It could not be fitted on a part of the panel."
    return "It was fitted by an earlier version. Fit it again."


def _findings(model: Model, check: Check) -> Iterator[str]:
    if check.overconfident:
        yield "It is surer than it should be."
    if miss := check.miss:
        where = describe(miss.when, model.study).words
        display = display_of(model.study)
        what = miss.choice or (model.study.kind.graded and display.accepted)
        yield (
            f"It is off where {where}. There it gave {f'“{what}”' if what else display.favoured} "
            "a chance "
            f"of {percent(miss.predicted)}, but it was chosen {percent(miss.observed)} of the time "
            f"({miss.n} times asked)."
        )
    if check.verdict == "failed":
        default = model.estimator == "bayes"
        yield "Ask more experts before you rely on it." if default else "Try the default model."
    if check.few_scenarios:
        yield (
            f"The experts shared just {model.fit.scenarios} scenarios, "
            "and so few could not have shown a veto that applies to other cases."
        )


def _figures(model: Model, check: Check) -> Iterator[str]:
    hits, loss, held = check.hit_rate, check.log_loss, model.fit.held_out
    yield (
        f"For {model.fit.cluster}s left out of the fit, it expected its likeliest answer to be "
        f"given {percent(hits.claimed)} of the time, and that happened {percent(hits.reached)} of "
        f"the time (95% interval {percent(hits.low)} to {percent(hits.high)})."
    )
    yield (
        f"It claimed a log-loss of {number(loss.claimed)} and reached {number(loss.reached)} "
        f"({number(loss.low)} to {number(loss.high)}; lower is better)."
    )
    if held and held.calibration_slope is not None:
        yield f"Its calibration slope is {number(held.calibration_slope)} (1 is right)."
