"""The model card: on one page, what a clinician should know before relying on a model."""

from panelwise.presentation.assessments.protocol import ProtocolWording
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import Translator, translator
from panelwise.presentation.reports import words
from panelwise.presentation.reports.check import check_of
from panelwise.presentation.reports.content import Block, Facts, Paragraph, Report, Section
from panelwise.presentation.reports.fieldwork import Fieldwork
from panelwise.presentation.reports.goodness import headline_statistics
from panelwise.presentation.reports.methods import response_sentences
from panelwise.presentation.reports.patterns import patterns_in_short
from panelwise.presentation.reports.weights import ranked
from panelwise.presentation.reports.words import number, percent
from panelwise_analysis.models.model import Model
from panelwise_design import Factor, Study
from panelwise_design.protocol import asked_factors

_MOST_NAMED = 14
_MOST_GROUPS = 8


def model_card(model: Model, fieldwork: Fieldwork | None = None) -> Report:
    """In the study's language."""
    t = translator(language := model.study.language)
    _ = t.gettext
    subtitle = f"{words.model_name(model.model, model.estimator, language)}."
    if fieldwork:
        state = _("published") if fieldwork.published else _("not published")
        subtitle += f" {words.model_of_day(model, fieldwork, language)}, {state}."
    fits = _("How well the model fits")
    if model.real_decisions:
        fits = _("How well the model fits before its update")
    sections = [
        Section(_("Who the panel was"), [Paragraph(_panel(model, fieldwork, t))]),
        Section(_("What was studied"), [_studied(model, t)]),
        Section(fits, [_fit(model, t)]),
        Section(
            _("Whether it is as good as it claims"), [Paragraph(check_of(model, language).text)]
        ),
        Section(
            _("Whether it was checked on real cases"),
            [Paragraph(real_case_check(model.study, fieldwork, language))],
        ),
        Section(_("What it must not be used for"), [Paragraph(limits(model, language))]),
    ]
    title = _("Model card") + f": {model.study.title}"
    cautions = words.cautions(model, language)
    return Report(title, subtitle, cautions, sections, model.simulated, language)


def limits(model: Model, language: str = "en") -> str:
    _ = translator(language).gettext
    describes = _(
        "The model describes what this panel would advise in hypothetical cases, including any "
        "bias that the panel has."
    )
    mixes = _(
        "The model mixes the panel's advice in hypothetical cases with what was really decided, "
        "including any bias in either."
    )
    rest = _(
        "It is not guidance and not a prognosis. It must not replace a clinician's judgement or a "
        "guideline, decide by a fixed cut-off, or be used to judge a clinician. It knows only the "
        "factors that were studied, within their ranges. It may not hold for other patients, other "
        "hospitals or later years."
    )
    return f"{mixes if model.real_decisions else describes} {rest}"


def _panel(model: Model, fieldwork: Fieldwork | None, t: Translator) -> str:
    _, n, experts = t.gettext, model.fit.n, model.fit.experts or 0
    if n is None:
        return _("The weights were imported. For the panel behind them, see their source.")
    who = t.ngettext("%(count)s expert", "%(count)s experts", experts)
    if model.simulated:
        who = t.ngettext("%(count)s simulated expert", "%(count)s simulated experts", experts)
    gave = _("%(experts)s gave %(answers)s.")
    if model.imported:
        gave = _("%(experts)s gave %(answers)s elsewhere, according to the imported file.")
    answers = t.counted(t.ngettext("%(count)s answer", "%(count)s answers", n), n)
    sentences = [gave % {"experts": t.counted(who, experts), "answers": answers}]
    if fieldwork and (groups := fieldwork.groups[:_MOST_GROUPS]):
        usual = {"centre": _("centre"), "specialty": _("specialty")}
        named = "; ".join(f"{usual.get(name, name)} {value} ({n})" for name, value, n in groups)
        sentences.append(
            _("Among them, in groups of five or more: %(groups)s.") % {"groups": named}
        )
    if model.groups:
        names = [group.name for group in model.groups[:_MOST_GROUPS]]
        names += [_("and others")] * (len(model.groups) > _MOST_GROUPS)
        text = _("A case can be assessed for each of these groups: %(groups)s.")
        sentences.append(text % {"groups": "; ".join(names)})
    if fieldwork and fieldwork.response:
        sentences += response_sentences(fieldwork.response, t.language)
    return " ".join(sentences)


def _with_range(factor: Factor, t: Translator) -> str:
    if not factor.numeric or len(factor.levels) == 1:
        return factor.name
    ends = {"low": factor.level_values.min(), "high": factor.level_values.max()}
    span = t.gettext("%(low)s to %(high)s") % {k: t.level(v, factor.unit) for k, v in ends.items()}
    return f"{factor.name} ({span})"


def _studied(model: Model, t: Translator) -> Block:
    _, study = t.gettext, model.study
    count, rules = len(study.factors), len(study.forbid)
    factors = [_with_range(factor, t) for factor in asked_factors(study)[:_MOST_NAMED]]
    if more := count - len(factors):
        factors.append(t.counted(_("and %(count)s more"), more))
    top = [f"{row.label} ({t.percent(row.value)})" for row in ranked(model)[:5]]
    pairs = [
        (_("Question"), f"{study.question} {display_of(study, t.language).answers_offered}"),
        (
            t.counted(t.ngettext("%(count)s factor", "%(count)s factors", count), count),
            "; ".join(factors),
        ),
        (_("Most important"), "; ".join(top)),
    ]
    if model.structure:
        pairs.append((_("Patterns"), patterns_in_short(model, t)))
    if rules:
        text = _(
            "Some combinations of levels (%(rules)s). An assessment says when a case is one of "
            "them."
        )
        counted = t.counted(t.ngettext("%(count)s rule", "%(count)s rules", rules), rules)
        pairs.append((_("Not studied"), text % {"rules": counted}))
    if study.knockouts:
        protocol = ProtocolWording(study)
        said = [*protocol.every_knockout(), _("No expert was asked such a case.")]
        pairs.append((protocol.heading, " ".join(said)))
    return Facts(pairs)


def _fit(model: Model, t: Translator) -> Block:
    _, fit = t.gettext, model.fit
    if fit.n is None:
        return Paragraph(_("This is not known here: the weights came without the answers."))
    statistics = headline_statistics(model, t.language)
    pairs = [(name, f"{value}. {says}") for name, value, says in statistics[::-1]]
    if fit.expected_error is not None:
        error = _("A new case's %(figure)s is off by about %(points)s points.") % {
            "figure": display_of(model.study, t.language).erring,
            "points": t.number(100 * fit.expected_error, 1),
        }
        pairs.insert(0, (_("Expected error"), error))
    return Facts(pairs) if pairs else Paragraph(_("This is not known until it is fitted again."))


def real_case_check(study: Study, fieldwork: Fieldwork | None, language: str = "en") -> str:
    t = translator(language)
    _ = t.gettext
    if not (real := fieldwork and fieldwork.real_cases):
        return _("No check on real cases is on record.")
    scores, n = real.scores, real.scores.n
    decisions = t.counted(t.ngettext("%(count)s real decision", "%(count)s real decisions", n), n)
    checked = _("It was checked on %(decisions)s, made without the assessment.")
    if real.seen_included:
        checked = _("It was checked on %(decisions)s, made with or without the assessment.")
    scored = _(
        "The likeliest answer was the real one in %(hits)s. The Brier score was %(brier)s, against "
        "%(reference)s for ignoring the case (lower is better)."
    ) % {
        "hits": percent(scores.accuracy.value),
        "brier": number(scores.brier.value, 3, language),
        "reference": number(scores.reference_brier, 3, language),
    }
    told = [checked % {"decisions": decisions}, scored]
    if scores.observed_share:
        text = _("“%(answer)s” was predicted in %(predicted)s and decided in %(decided)s.")
        shares = {"predicted": scores.predicted_share, "decided": scores.observed_share.value}
        answer = {"answer": display_of(study, language).yes}
        told.append(text % (answer | {name: percent(share) for name, share in shares.items()}))
    if scores.calibration_slope:
        slope = number(scores.calibration_slope.value, language=language)
        told.append(_("The calibration slope was %(slope)s (1 is right).") % {"slope": slope})
    if real.drifting:
        told.append(_("Real decisions have drifted away from the model."))
    return " ".join(told)
