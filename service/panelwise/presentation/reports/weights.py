"""A model's weights and importances: the paper's Table 2 and Figure 2."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from panelwise.presentation.charts.intervals import (
    Estimate,
    EstimateGroup,
    importance_chart,
    weights_chart,
)
from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports import words
from panelwise.presentation.reports.content import Block, Figure, Table
from panelwise.presentation.reports.words import interval, level_text, number, p_value
from panelwise_analysis.models.model import Model, Weight
from panelwise_analysis.models.population import Population, structure_of
from panelwise_analysis.models.sampling import critical_value
from panelwise_design import Coding, Study
from panelwise_design.arrays import Floats
from panelwise_design.protocol import asked_factors

_ROWS_ON_A_PAGE = 60


def ranked(model: Model) -> list[Estimate]:
    """Each factor's importance, the largest first."""
    names = model.study.factor_names
    rows = [Estimate(names[i.factor], i.share, i.low, i.high) for i in model.importance]
    return sorted(rows, key=lambda row: -row.value)


def importance_figure(model: Model) -> Figure:
    rows = ranked(model)
    note = "A factor's range of weights over the sum of all ranges, so it depends on the levels "
    note += "that were studied."
    if model.structure:
        note += " Learned steps, interactions and vetoes count too."
    if model.study.knockouts:
        note += " It is the importance in the cases that no protocol settles."
    if fixed := [f.name for f in asked_factors(model.study) if len(f.levels) == 1]:
        note += f" The knockouts leave one level of {words.listed(fixed)}, hence 0%."
    if rows[0].low is not None:
        note += " Lines are 95% intervals; one that starts at zero means that the factor may have "
        note += "no effect."
    table = importance_table(model)
    return Figure(table.title, partial(importance_chart, rows), note, table)


def importance_table(model: Model) -> Table:
    rows = [
        (row.label, *(words.percent(share, 1) for share in (row.value, row.low, row.high)))
        for row in ranked(model)
    ]
    columns = ["Factor", "Importance", "95% interval from", "to"]
    return Table("Relative importance of the factors", columns, rows, (1, 2, 3)).filled()


def whose(model: Model) -> str:
    if model.estimator == "imported":
        return "imported weights"
    if len(model.classes) > 1:
        return "weights averaged over the classes"
    return f"weights of {'the' if model.weights_of == 'population' else 'a'} {model.weights_of}"


class _Set(NamedTuple):
    """One set of weights. In a choice each answer but the first has one."""

    place: int
    ending: str
    """Of its terms."""
    title: str
    direction: str


def _sets(study: Study) -> Iterator[_Set]:
    names = study.kind.aim_names
    for w, ending in enumerate(study.kind.weight_sets):
        title, favoured, rather = "", display_of(study).favoured, ""
        if ending:
            favoured, rather = f"“{names[w + 1]}”", f" against “{names[0]}”"
            title = f": {favoured}{rather}"
        note = f"Weights are in log-odds; a positive one makes {favoured} more likely{rather}."
        yield _Set(w, ending, title, note)


def weight_figures(model: Model, parts: int | None = None) -> list[Figure]:
    """On one scale, in parts of about equal length; by default as many as it takes pages."""
    sets = [(own, list(_level_weights(model, own.place))) for own in _sets(model.study)]
    rows = [row for _, groups in sets for group in groups for row in group.rows]
    ends = [end for row in rows for end in (0, row.value, *row.reach)]
    parts = parts and math.ceil(parts / len(sets))
    span = min(ends), max(ends)
    return [figure for own in sets for figure in _figures(model, *own, span, parts)]


def _figures(
    model: Model,
    own: _Set,
    groups: list[EstimateGroup],
    span: tuple[float, float],
    parts: int | None,
) -> list[Figure]:
    lengths = np.array([len(group.rows) + 2 for group in groups])
    parts = parts or math.ceil(lengths.sum() / _ROWS_ON_A_PAGE)
    part_of = (lengths.cumsum() - lengths / 2) * parts // lengths.sum()
    note = f"Each level against the factor's first. {own.direction}"
    if any(weight.low is not None for weight in model.weights):
        note += " Lines are 95% intervals."
    if model.study.interactions:
        note += " Interactions come on top of these: see the table of weights."
    if model.structure:
        note += " Learned steps are included. Learned interactions and vetoes come on top."
    figures = []
    for part in np.unique(part_of):
        ending = own.title + (" (continued)" if part else "")
        shown = [group for group, at in zip(groups, part_of, strict=True) if at == part]
        table = _levels_table(f"Each level against the first{ending}", shown)
        title = whose(model).capitalize() + ending
        figures.append(Figure(title, partial(weights_chart, shown, span), note, table))
    return figures


def _levels_table(title: str, groups: Sequence[EstimateGroup]) -> Table:
    rows = []
    for group in groups:
        rows.append([group.title, group.note, "0", ""])
        rows += [
            ["", row.label, number(row.value), interval(row.low, row.high)] for row in group.rows
        ]
    return Table(title, ["Factor", "Level", "Weight", "95% interval"], rows, (2, 3)).filled()


def _level_weights(model: Model, w: int) -> Iterator[EstimateGroup]:
    """Weights per gram and per step share no scale, but differences between levels do."""
    coding = Coding(model.study)
    learned = structure_of(model)
    for f, (factor, table, columns) in enumerate(
        zip(coding.factors, coding.tables, coding.factor_columns, strict=True)
    ):
        if len(table) == 1:
            continue
        labels = [level_text(factor, level) for level in factor.levels]
        columns = slice(columns.start + w, columns.stop, coding.sets)
        contrasts = zip(labels[1:], table[1:] - table[0], strict=True)
        rows = [_combined(model, columns, label, contrast) for label, contrast in contrasts]
        if learned and table.shape[1] < len(table) - 1:
            assert model.draws
            drawn = np.array(model.draws.mean)[:, 0, columns] @ table.T
            aims = coding.kind.aims
            terms = (
                learned.between(coding.per_answer.study, aims[w + 1] - aims[0])
                if aims[1:].size
                else learned
            )
            drawn += terms.effects(f).main[:, 0]
            rows = [
                Estimate(label, own.mean(), *np.quantile(own, [0.025, 0.975]))
                for label, own in zip(labels[1:], (drawn[:, 1:] - drawn[:, :1]).T, strict=True)
            ]
        yield EstimateGroup(factor.name, labels[0], rows)


def _combined(model: Model, columns: slice, label: str, contrast: Floats) -> Estimate:
    own = model.weights[columns]
    value = float(contrast @ [weight.estimate for weight in own])
    if np.count_nonzero(contrast) == 1:
        k = int(np.abs(contrast).argmax())
        low, high = own[k].low, own[k].high
        if low is None or high is None:
            return Estimate(label, value)
        return Estimate(label, value, *sorted([contrast[k] * low, contrast[k] * high]))
    if model.covariance:
        variance = contrast @ np.array(model.covariance.matrix)[columns, columns] @ contrast
        margin = critical_value(model.covariance.df) * math.sqrt(max(variance, 0))
        return Estimate(label, value, value - margin, value + margin)
    if model.draws:
        versions = Population.from_draws(model)
        drawn = (versions.share * (versions.mean[..., columns] @ contrast)).sum(axis=1)
        return Estimate(label, value, *np.quantile(drawn, [0.025, 0.975]))
    return Estimate(label, value)


def weight_tables(model: Model) -> list[Block]:
    study, notes = model.study, [display_of(model.study).model_note]
    if model.weights_of == "typical expert":
        notes.append(
            "A typical expert's weights are not the population's: averaging over experts who "
            "differ flattens every effect."
        )
    if model.estimator == "bayes":
        notes.append(
            "These are posterior means with credible intervals, so there are no p-values. The "
            "priors draw them towards zero, most where answers are few."
        )
    if model.structure:
        notes.append(
            "The model also learns steps, interactions and vetoes. The table is averaged over the "
            "first two and leaves out vetoes, so an assessment cannot be worked out from it alone."
        )
    if model.model == "nested":
        notes.append("A nest's λ is 1 in the logit, and its p-value tests that.")
    if model.model == "regret":
        notes.append("With more than two options, a weight acts through comparisons in pairs.")
    tables = [
        _table(
            whose(model).capitalize(),
            study,
            own,
            model.weights,
            " ".join(filter(None, [own.direction, *notes * (own.place == 0)])),
        )
        for own in _sets(study)
    ]
    if model.ml:
        title = f"Weights of the population, by {words.ESTIMATORS[model.ml.estimator]}"
        note = (
            "The ordinary logit on the same answers, without priors, as journals expect it. "
            f"Log-likelihood {number(model.ml.log_likelihood, 1)}; McFadden's ρ² "
            f"{number(model.ml.rho2)}. Assessments do not use it."
        )
        tables += [_table(title, study, own, model.ml.weights, note) for own in _sets(study)]
    return [*tables, *_differences(model)]


def _table(title: str, study: Study, own: _Set, weights: Sequence[Weight], note: str) -> Table:
    labels, coding = words.term_labels(study), Coding(study).per_answer
    cuts = coding.terms[coding.constants] if study.kind.graded else ()
    references = {
        coding.terms[columns.start]: level_text(factor, factor.levels[0])
        for factor, columns in zip(coding.factors, coding.factor_columns, strict=True)
        if factor.coding == "levels" and len(factor.levels) > 1
    }
    rows, last = [], None
    for w in weights:
        if (term := w.term.removesuffix(own.ending)) + own.ending != w.term:
            continue
        name, part = labels.get(term) or ("Nest (λ)", term.partition("=")[2])
        odds = None if term in cuts else w.odds_ratio
        if term in references:
            rows.append([name, references[term], "0", "", "", "", ""])
            last = name
        digits = words.decimals(w.estimate, w.se, w.high)
        rows.append(
            [
                "" if name == last else name,
                part,
                number(w.estimate, digits),
                number(w.se, digits),
                interval(w.low, w.high, digits - 1),
                "<0.01" if (odds or 1) < 0.01 else number(odds, digits - 1),
                p_value(w.p),
            ]
        )
        last = name
    columns = ["Factor", "Level", "Weight", "SE", "95% interval", "Odds ratio", "p"]
    return Table(title + own.title, columns, rows, range(2, 7), note).filled()


def _differences(model: Model) -> Iterator[Table]:
    labels = {"constant": "The level of their answers"} | words.term_names(model.study)
    rows, last = [], None
    for w in model.differences:
        name, _, term = w.term.partition(": ")
        if w.term.startswith("sd("):
            name, term = "standard deviation", w.term[3:-1]
        digits = words.decimals(w.estimate, w.se, w.high) - 1
        figures = number(w.estimate, digits), interval(w.low, w.high, digits)
        label = labels.get(term, "Share of the experts" if term == "share" else term)
        rows.append(["" if name == last else name.capitalize(), label, *figures])
        last = name
    if rows:
        note = "About two in three experts have a weight within one standard deviation of the "
        note += "typical one."
        if len(model.classes) > 1:
            note = "A class is a school of thought: experts who weigh the factors alike."
        columns = ["Figure", "Term", "Estimate", "95% interval"]
        yield Table("How experts differ", columns, rows, (2, 3), note)
    if len(model.class_counts) > 1:
        yield Table(
            "Numbers of classes that were tried",
            ["Classes", "Log-likelihood", "BIC"],
            [
                [str(c.classes), number(c.log_likelihood, 1), number(c.bic, 1)]
                for c in model.class_counts
            ],
            (1, 2),
            "A lower BIC is better.",
        )
