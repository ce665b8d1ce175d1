"""A model, saved or printed."""

from pathlib import Path

from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import say, show, warn
from panelwise.files.models import write_model
from panelwise.presentation.reports import words
from panelwise.presentation.reports.content import Paragraph
from panelwise_analysis.models.model import Model


def deliver_model(model: Model, output: Path | None) -> None:
    if output is not None:
        save(output, write_model(model))
    for own in (model, *model.also):
        question = f"“{own.study.question}” " if model.also else ""
        if output is None:
            _print_model(own, question)
        if own.groups:
            names = ", ".join(f"“{group.name}”" for group in own.groups)
            say(f"{question}These groups have a share of their own: {names}.")
        for text in words.cautions(own):
            say(text) if output is None else warn(question + text)


def _print_model(model: Model, question: str) -> None:
    from panelwise.presentation.reports import goodness, patterns, weights

    fit, name = model.fit, words.model_name(model.model, model.estimator)
    if fit.n is not None:
        name += f", on {words.counted(fit.n, 'answer')} by {words.counted(fit.experts, 'expert')}"
    say(f"{model.study.title}. {question}{name}.")
    if (learned := patterns.pattern_section(model)).blocks:
        show(Paragraph(learned.title), *learned.blocks)
    show(*weights.weight_tables(model), weights.importance_table(model), goodness.fit_table(model))
    show(*goodness.bayes_blocks(model))
