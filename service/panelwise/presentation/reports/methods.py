"""The methods paragraphs, which say only what the model and the fieldwork record."""

from collections.abc import Iterator
from importlib.metadata import version

from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise.presentation.reports.design import PRIORS
from panelwise.presentation.reports.fieldwork import DesignUsed, Fieldwork, Response
from panelwise.presentation.reports.rounds import round_sentences
from panelwise.presentation.reports.words import ESTIMATORS, counted, listed, number, percent
from panelwise.presentation.scenarios import reason_words
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.patterns import REPORTED_FROM
from panelwise_analysis.transfer.updating import UPDATED
from panelwise_design import Study


def methods(model: Model, fieldwork: Fieldwork | None = None) -> list[str]:
    asked = [*_study(model.study)]
    if fieldwork and fieldwork.rounds:
        asked += round_sentences(fieldwork)
        if fieldwork.design:
            asked.append(f"The design of round {fieldwork.design.round} was as follows.")
    if fieldwork and fieldwork.design:
        asked += _design(fieldwork.design)
    if fieldwork and fieldwork.response:
        asked += response_sentences(fieldwork.response)
    grouped_by = fieldwork.grouped_by if fieldwork else None
    analysed = [*_estimation(model, grouped_by), *_reporting(model)]
    return [" ".join(asked), " ".join(analysed)]


def _study(study: Study) -> Iterator[str]:
    answers = display_of(study).answered_with
    yield (
        "The study follows the BAIT method, a discrete choice experiment on hypothetical "
        f"scenarios. Its question was “{study.question}”, to be answered with {answers}. Scenarios "
        f"were described by {counted(len(study.factors), 'factor')}."
    )
    if study.forbid:
        yield f"The study excluded combinations of levels by {counted(len(study.forbid), 'rule')}."
    if study.knockouts:
        rules = counted(len(study.knockouts), "knockout rule")
        yield f"Cases that a protocol settles ({rules}) were neither asked nor modelled."
    if any(factor.uneven for factor in study.factors):
        yield "The expected error is that on cases drawn with the ward's frequencies of the levels."


def _design(design: DesignUsed) -> Iterator[str]:
    each = counted(design.scenarios, "scenario")
    if design.method == "adaptive":
        yield (
            f"The design was adaptive (seed {design.seed}): each expert was offered {each}, chosen "
            "to reduce the error of the panel's predictions given the answers so far."
        )
        if design.borrowed:
            yield "It started from the model of an earlier study."
        if design.common:
            yield f"Of these, all experts had {design.common} in common."
    else:
        made = {
            "efficient": f"a D-efficient design (seed {design.seed})",
            "orthogonal": f"an orthogonal design (seed {design.seed})",
            "balanced": f"a design that was balanced but not orthogonal (seed {design.seed})",
        }.get(design.method, "a design made with other software")
        blocks = f" with {design.blocks} blocks" if design.blocks > 1 else ""
        order = " in random order" if design.served else ""
        yield f"The survey offered each expert {each}{order}, from {made}{blocks}."
        if design.common:
            yield (
                f"The blocks had {counted(design.common, 'scenario')} in common, and held "
                f"{design.different} different ones in all."
            )
        if design.prior:
            yield f"Its D-error was {number(design.d_error, 3)}, {PRIORS[design.prior]}."
    if design.struck_out:
        yield f"The organisers had {counted(design.struck_out, 'scenario')} replaced beforehand."
    if design.repeats and design.served:
        yield (
            f"At the end the survey repeated {counted(design.repeats, 'scenario')}, to check "
            "consistency; the answers to repeats were analysed too."
        )


def response_sentences(response: Response, language: str = "en") -> Iterator[str]:
    t = translator(language)
    _ = t.gettext

    def told(text: str, count: int, **values: object) -> list[str]:
        words = {
            "experts": t.ngettext("%(count)s expert", "%(count)s experts", count),
            "more": t.ngettext("%(count)s more expert", "%(count)s more experts", count),
            "pilots": t.ngettext("%(count)s pilot expert", "%(count)s pilot experts", count),
            "pairs": t.ngettext("%(count)s pair", "%(count)s pairs", count),
            "times": t.ngettext("%(count)s time", "%(count)s times", count),
        }
        named = {name: t.counted(forms, count) for name, forms in words.items()}
        return [text % {**named, **values}] if count else []

    # Where all answers came from a file, the invitations that count were sent elsewhere.
    if (invited := response.invited) and (response.began or not response.imported):
        text = _(
            "Of %(experts)s invited, %(began)s answered (response rate %(rate)s) and %(finished)s "
            "finished."
        )
        if response.several_rounds:
            text = _(
                "Over all rounds, of %(experts)s invited, %(began)s answered (response rate "
                "%(rate)s) and %(finished)s finished."
            )
        rate, began, finished = percent(response.began / invited), response.began, response.finished
        yield from told(text, invited, began=began, rate=rate, finished=finished)
    why = "; ".join(f"“{reason_words(language)[r]}”: {n}" for r, n in response.unjudged.items())
    left_out = sum(count for _reason, count in response.exclusions)
    for text, count in [
        (_("%(experts)s declined to take part."), response.declined),
        (_("%(experts)s answered, and later declined to go on."), response.stopped),
        (_("%(experts)s answered through an open link."), response.self_enrolled),
        (_("The answers of %(experts)s were imported from a file."), response.imported),
        (_("Experts who answered together (%(pairs)s) count as one."), response.pairs),
        (
            _("The analysis includes the answers of %(experts)s who did not finish."),
            response.unfinished,
        ),
        (
            _("An expert could not judge a scenario %(times)s (%(why)s). Those were not analysed."),
            sum(response.unjudged.values()),
        ),
        (_("The answers of %(pilots)s were not analysed."), response.pilots),
        (_("The analysis includes the answers of %(pilots)s."), response.pilots_analysed),
        (_("The answers of %(experts)s were left out of this analysis."), left_out),
        (_("After the model was fitted, %(more)s answered."), response.later),
        (_("After the fit, the data of %(experts)s were erased."), response.erased),
    ]:
        yield from told(text, count, why=why)


def _kind(model: Model) -> str:
    logit = display_of(model.study).logit
    if model.estimator == "bayes":
        also = " and in how they use the scale" * model.study.kind.graded
        return f"a hierarchical {logit}, in which experts differ in their weights{also}"
    one = f"an {logit}" if logit[0] in "aeiou" else f"a {logit}"
    given = model.options and model.options.classes
    mixed = logit if model.study.response else "logit"
    return {
        "logit": one,
        "mixed": f"a panel mixed {mixed}, with {counted(len(model.differences), 'weight')} "
        "normally distributed over experts",
        "latent": f"a latent-class logit, with the number of classes ({len(model.classes)}) "
        + ("set in advance" if given else "chosen by BIC"),
        "nested": "a nested logit",
        "regret": "a random regret minimisation model",
        "taboo": f"{one} with a penalty for taboo trade-offs on "
        + listed([factor.name for factor in model.study.factors if factor.sacred]),
    }[model.model]


def _estimation(model: Model, grouped_by: str | None) -> Iterator[str]:
    fit, study = model.fit, model.study
    if model.estimator == "imported":
        yield f"The weights of {_kind(model)} were imported, not estimated from answers here."
        yield from filter(None, [display_of(study).model_note])
        return
    if model.imported:
        yield "The model was imported, not estimated from answers here. Its file tells the rest."
    if fit.n is not None:
        we = "Its makers" if model.imported else "We"
        simulated = "simulated " if model.simulated else ""
        how = "by Markov chain Monte Carlo" if model.bayes else f"by {ESTIMATORS[model.estimator]}"
        yield (
            f"The analysis rests on {counted(fit.n, f'{simulated}answer')} by "
            f"{counted(fit.experts, f'{simulated}expert')} to "
            f"{counted(fit.scenarios, 'distinct scenario')}. {we} estimated {_kind(model)}, {how}."
        )
    yield from filter(None, [display_of(study).model_note])
    if study.interactions:
        names = study.factor_names
        pairs = [f"{names[a]} × {names[b]}" for a, b in study.interactions]
        yield f"It included {counted(len(pairs), 'interaction')}: {listed(pairs)}."
    if model.structure:
        yield (
            "The model could add steps within a factor, interactions of two factors, vetoes that "
            "settle the answer for the experts who hold them, and a share of random answers. All "
            "results are averaged over which of these there are. A pattern is reported if its "
            "posterior probability, pooled over nearly equivalent forms, is at least "
            f"{percent(REPORTED_FROM)}."
        )
    if model.bayes:
        yield "The priors and the convergence of the chains are given below."
        if model.bayes.borrowed:
            yield "The prior drew on the model of another study."
    if model.ml:
        yield f"Beside it the ordinary logit was fitted by {ESTIMATORS[model.ml.estimator]}."
    if fit.adaptive and fit.rho2 is not None:
        yield (
            "Each expert's scenarios depended on that expert's earlier answers. That leaves the "
            "posterior valid but biases maximum likelihood, so we give no maximum-likelihood "
            "table. McFadden's ρ² is one minus the mean entropy of the predicted shares over that "
            "of equal shares, on 1,000 allowed scenarios drawn at random."
        )
    if model.separation:
        yield "Firth's method was needed because some answers were predicted perfectly."
    if fit.n is not None and (model.ml or model.estimator != "bayes"):
        yield _errors(model, grouped_by)
    yield from (note.text for note in model.notes if note.code == UPDATED)


def _errors(model: Model, grouped_by: str | None) -> str:
    subject = "Its standard errors" if model.ml else "Standard errors"
    if model.fit.cluster is None:
        return f"{subject} are classical, and describe these experts only."
    unit = "expert" if model.fit.cluster == "expert" else grouped_by or "group of experts"
    correction = "a small-sample correction"
    if model.model in ("logit", "taboo"):
        correction = "the CR2 correction and Satterthwaite degrees of freedom"
    return f"{subject} were clustered by {unit} ({model.fit.clusters} clusters), with {correction}."


def _reporting(model: Model) -> Iterator[str]:
    if held := model.fit.held_out:
        how = ", with a normal approximation of each fold's posterior" if held.approximate else ""
        unit = model.fit.cluster or "expert"
        yield f"The model was checked by {held.folds}-fold cross-validation over {unit}s{how}."
    yield "A factor's importance is its range of weights over the sum of all factors' ranges."
    yield display_of(model.study).reporting
    if model.structure:
        yield "Ranges include the learned terms, and each veto at its effect on an even case."
    seed = f" (seed of the fit: {model.options.seed})" if model.options else ""
    yield f"This report was made with Panelwise {version('panelwise')}{seed}."
