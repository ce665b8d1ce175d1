"""How well a model fits: each statistic with a plain line, and the checks on its assumptions."""

from collections.abc import Iterator, Sequence
from functools import partial

from panelwise.presentation.charts.shares import shares_chart
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise.presentation.reports import words
from panelwise.presentation.reports.content import MISSING, Block, Figure, Paragraph, Table
from panelwise.presentation.reports.words import counted, number, percent, points, test_result
from panelwise_analysis.bayes.posterior import R_HAT_LIMIT
from panelwise_analysis.models.model import Fit, Model
from panelwise_analysis.models.patterns import pattern_on

_DAGGER = "\N{NO-BREAK SPACE}†"
_APPROXIMATE = " For the held-out figures, each fold used a normal approximation of the posterior."
_CLOSE_CALLS = (
    " Each held-out answer was predicted from that expert's earlier answers. The scenarios were "
    "close calls, so log-loss and hit rate are worse than after a fixed design."
)


def fit_table(model: Model) -> Table:
    rows = [row for row in _statistics(model) if row[1] != MISSING]
    note = "† Of the accompanying logit without priors, not of the Bayesian model itself."
    note = note * bool(model.ml) + _about_held_out(model.fit)
    return Table.of_statistics("Fit statistics", *rows, note=note.strip())


def _about_held_out(fit: Fit) -> str:
    held = fit.held_out
    return _APPROXIMATE * held.approximate + _CLOSE_CALLS * fit.adaptive if held else ""


def headline_statistics(model: Model, language: str = "en") -> list[tuple[str, str, str]]:
    """The hit rate and ρ², if it has them: each one's name, its value and what it says."""
    if (fit := model.fit).rho2 is None:
        return []
    _ = translator(language).gettext
    hits = _("How often the likeliest answer was the one given.")
    scale = _("0 is no better than guessing evenly, and 1 predicts every answer with certainty.")
    where = ""
    if fit.adaptive:
        where = " " + _("on random scenarios")
        hits = _("How often the likeliest answer would be the one given, according to the model.")
        scale += " " + _(
            "The adaptive survey asked close calls on purpose, so this is what the model expects "
            "on scenarios drawn at random. It can be set beside a fixed design's."
        )
    return [
        (
            _("Hit rate") + where,
            percent(fit.hit_rate),
            f"{hits} {display_of(model.study, language).counted}".rstrip(),
        ),
        (_("McFadden's ρ²") + where, number(fit.rho2, language=language), scale),
    ]


def _statistics(model: Model) -> Iterator[tuple[str, str, str]]:
    fit, mark = model.fit, _DAGGER if model.ml else ""
    yield (
        "Expected error on new cases",
        points(fit.expected_error),
        f"How far a new case's {display_of(model.study).erring} is likely to be off, because the "
        "weights are uncertain. More experts and more answers lower it.",
    )
    yield (
        "Mean absolute deviation",
        points(fit.mean_absolute_deviation),
        "The average gap between predicted and observed shares. It is measured on the scenarios "
        "that the model was fitted to, so it flatters.",
    )
    yield from headline_statistics(model)
    if not fit.adaptive:
        yield (
            "ρ² on random scenarios",
            number(fit.rho2_random),
            "What the model expects on scenarios drawn at random. It does not depend on the "
            "design, so it can be set beside an adaptive study's.",
        )
    adjusted = number(fit.adjusted_rho2_constant)
    yield "Adjusted ρ²", number(fit.adjusted_rho2), "McFadden's, with a penalty for each weight."
    yield (
        "ρ² against the constants alone",
        number(fit.rho2_constant),
        "What the factors add to knowing how common each answer is. Statistical packages call "
        "this the pseudo R². "
        + ("On random scenarios." if fit.adaptive else f"Adjusted: {adjusted}."),
    )
    yield (
        "Log-likelihood",
        number(fit.log_likelihood, 1),
        "How probable the answers are under the model; nearer to zero is better. Guessing evenly "
        f"gives {number(fit.null_log_likelihood, 1)}.",
    )
    yield f"AIC{mark}", number(fit.aic, 1), "Compares models on the same answers; lower is better."
    yield f"BIC{mark}", number(fit.bic, 1), "As AIC, with a heavier penalty for each weight."
    units = f"{fit.cluster}s, not answers" if fit.cluster else "every answer as independent"
    for name, test, how in [
        ("Likelihood-ratio test", fit.likelihood_ratio, "every answer as independent"),
        ("Wald test", fit.wald, units),
    ]:
        if test:
            meaning = f"Whether the factors matter at all: {test_result(test)}. It counts {how}."
            yield f"{name}, p{mark}", words.p_value(test.p), meaning
    if held := fit.held_out:
        others = f"{fit.cluster or 'expert'}s"
        yield (
            f"Log-loss on held-out {others}",
            number(held.log_loss, 3),
            f"How well it predicts {others} left out of the fit ({held.folds} folds, standard "
            f"error {number(held.log_loss_se, 3)}); lower is better. Guessing evenly gives "
            f"{number(held.null_log_loss, 3)}.",
        )
        yield (
            f"Hit rate on held-out {others}",
            percent(held.hit_rate),
            "How often the likeliest answer was theirs.",
        )
        yield (
            "Calibration slope",
            number(held.calibration_slope),
            f"On held-out {others}. 1 is right; below 1 the percentages are too extreme.",
        )


def share_figures(model: Model) -> list[Figure]:
    figures, study = [], model.study
    of, reported = display_of(study).reported, study.kind.reported
    if model.scenarios:
        shares = [
            (predicted, observed, row.n)
            for row in model.scenarios
            for predicted, observed in [*zip(row.predicted, row.observed, strict=True)][reported]
        ]
        who = "nearly all experts" if model.fit.adaptive else "at least five experts"
        note = (
            f"The share who chose {of}, in the {counted(len(model.scenarios), 'scenario')} that "
            f"{who} answered. On the line the model is exactly right."
        )
        table = _scenario_table(model)
        figures.append(Figure(table.title, partial(shares_chart, shares), note, table))
    if (held := model.fit.held_out) and held.calibration:
        bins = [(row.predicted, row.observed, row.n) for row in held.calibration]
        note = "Answers that the fit had not seen, grouped by their predicted probability."
        if (each := len(study.choices[reported])) > 1:
            note += f" A scenario has {each} predictions, one for each answer, and each is counted."
        note += _about_held_out(model.fit)
        title = f"Calibration on held-out {model.fit.cluster or 'expert'}s"
        rows = [(percent(predicted), percent(seen), f"{n:,}") for predicted, seen, n in bins]
        table = Table(title, ["Predicted", "Observed", "Count"], rows, range(3))
        figures.append(Figure(title, partial(shares_chart, bins, joined=True), note, table))
    return figures


def _scenario_table(model: Model) -> Table:
    display, reported = display_of(model.study), model.study.kind.reported

    def listed(shares: Sequence[float]) -> str:
        return ", ".join(map(percent, shares[reported]))

    rows = [
        (str(s), f"{row.n:,}", listed(row.predicted), listed(row.observed))
        for s, row in enumerate(model.scenarios, 1)
    ]
    labels = ", ".join(f"“{label}”" for label in display.labels[reported])
    note = f"The shares are of {labels}. The scenarios are numbered as they were first answered."
    columns = ["Scenario", "Answers", "Predicted", "Observed"]
    return Table("Predicted against observed", columns, rows, (1, 2, 3), note)


def linearity_tables(model: Model) -> list[Block]:
    names = model.study.factor_names
    rows = [
        (
            names[row.factor],
            words.CODINGS[row.coding].capitalize(),
            test_result(row.test) if row.test else f"No test: {row.reason}",
        )
        for row in model.linearity
    ]
    note = "A small p-value suggests that the factor needs a weight for each level."
    if model.structure:
        note = (
            "A small p-value suggests uneven steps. This model learns those by itself, so only the "
            "ordinary logit would need a weight for each level."
        )
    if told := [
        names[r.factor]
        for r in model.linearity
        if pattern_on(model.study, model.patterns, [r.factor])
    ]:
        note += f" It has learned a pattern on {words.listed(told)}, which these tests leave out."
    columns = ["Factor", "Coding", "Against a weight for each level"]
    return [Table("Tests of the codings", columns, rows, note=note)] if rows else []


def bayes_blocks(model: Model) -> list[Block]:
    if not (bayes := model.bayes):
        return []
    convergence = (
        f"The posterior was sampled with {counted(bayes.chains, 'Markov chain')} of "
        f"{bayes.iterations} iterations, after a warm-up of {bayes.warm_up}. The largest R-hat was "
        f"{number(bayes.r_hat, 3)} (1 means that the chains agree). The smallest effective number "
        f"of draws was {bayes.effective_draws} for a weight and {bayes.effective_draws_spread} for "
        "a spread between experts."
    )
    if bayes.r_hat > R_HAT_LIMIT:
        convergence += (
            f" That R-hat is above the usual limit of {R_HAT_LIMIT}, so the chains did not agree "
            "on every weight. This happens where the answers allow rival explanations, such as a "
            "veto or a large interaction. The intervals span those that the chains found."
        )
    if bayes.seed_shift is not None:
        convergence += (
            f" Another seed would move the ends of an assessment's interval by up to about "
            f"{number(100 * bayes.seed_shift, 1)} points, in 99 of 100 cases."
        )
    blocks: list[Block] = [Paragraph(text) for text in (*bayes.priors, convergence)]
    if bayes.borrowed:
        names = model.study.factor_names
        rows = [(names.get(id_, id_), percent(chance)) for id_, chance in bayes.borrowed.items()]
        columns = ["Factor", "Probability that it is weighed as in the other study"]
        blocks.append(Table("What was carried over", columns, rows, (1,)))
    return blocks
