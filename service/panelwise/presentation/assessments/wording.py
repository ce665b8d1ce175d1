"""The sentences of an assessment, in the study's language."""

from panelwise.presentation.language import translator
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.choices import FEWEST_CLUSTERS


class Wording:
    """Translated once for a model, so that a case only fills in numbers."""

    def __init__(self, assessor: Assessor):
        study = assessor.model.study
        t = translator(study.language)
        # Rounding must not make anything sound impossible or certain, so the ends are <1 and >99.
        self._percents = [t.percent(min(max(n, 0.1), 99.9) / 100) for n in range(101)]
        self._labels = [factor.name for factor in study.factors]
        self.choices = [study.negative, study.positive] if not study.pick_one else [*study.choices]
        if isinstance(study.options, int):
            numbered = t.gettext("Option %(number)s")
            self.choices[: study.options] = [numbered % {"number": n} for n in study.option_names]
        self._statement = (
            t.gettext(
                "The probability that a randomly chosen expert like those on this panel would "
                "choose “%(answer)s” in this case is %(share)s (95%% interval %(low)s to %(high)s)."
            )
            if assessor.has_intervals
            else t.gettext(
                "The probability that a randomly chosen expert like those on this panel would "
                "choose “%(answer)s” in this case is %(share)s."
            )
        )
        self._closing = " " + t.gettext(
            "This is what experts would advise; it is not guidance and not a prognosis."
        )
        self.model_notes = []
        if assessor.model.simulated:
            self.model_notes.append(t.gettext("The model is based on simulated answers."))
            self._closing += f" {self.model_notes[0]}"
        if not assessor.has_intervals:
            self.model_notes.append(
                t.gettext("There is no interval, because the model came without a covariance.")
            )
        if (assessor.model.fit.experts or FEWEST_CLUSTERS) < FEWEST_CLUSTERS:
            self.model_notes.append(
                t.gettext(
                    "The model rests on fewer than three experts, so it does not show how far "
                    "others would differ."
                )
            )
        if any(note.code == "no_companion" for note in assessor.model.notes):
            self.model_notes.append(
                t.gettext(
                    "The answers leave part of this model open. That part is assumed, not learnt "
                    "from the panel."
                )
            )
        self.outside = t.gettext(
            "This case is outside the study: the experts were not shown this combination."
        )
        self._averaged = t.gettext(
            "The result is averaged over what is unknown. Knowing it all could give anything from "
            "%(low)s to %(high)s."
        )
        self._reversal = (
            t.gettext("That would not change which answer is the most common."),
            t.gettext("That could change which answer is the most common."),
        )
        self._find_out = t.gettext("Most worth finding out: %(factor)s.")

    def percent(self, share: float) -> str:
        return self._percents[round(100 * share)]

    def statement(
        self, choice: int, share: float, low: float | None, high: float | None, outside: bool
    ) -> str:
        parts = {"answer": self.choices[choice], "share": self.percent(share)}
        if low is not None and high is not None:
            parts["low"], parts["high"] = self.percent(low), self.percent(high)
        return self._statement % parts + (f" {self.outside}" if outside else "") + self._closing

    def unknowns(
        self, low: float, high: float, reversible: bool, factor: int, option: int | None
    ) -> str:
        name = self._labels[factor] + ("" if option is None else f" ({self.choices[option]})")
        span = self._averaged % {"low": self.percent(low), "high": self.percent(high)}
        return f"{span} {self._reversal[reversible]} {self._find_out % {'factor': name}}"
