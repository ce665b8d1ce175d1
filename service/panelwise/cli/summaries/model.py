"""A model, saved or told."""

from pathlib import Path

from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import SIMULATED, number, percent, print_table, say, warn
from panelwise.files.models import write_model
from panelwise_analysis.models.model import Model, Weight


def deliver_model(model: Model, output: Path | None) -> None:
    if output is None:
        _print_model(model)
    else:
        save(output, write_model(model))
    notes = {note.code: note.text for note in model.notes}
    if model.simulated:
        notes.setdefault("simulated", SIMULATED)
    for text in dict.fromkeys([*notes.values(), *(note.text for note in model.notes)]):
        (say if output is None else warn)(text)


def _print_model(model: Model) -> None:
    fit = model.fit
    say(model.study.title)
    source = "" if fit.n is None else f", on {fit.n} answers by {fit.experts} expert(s)"
    say(f"Model: {model.model}. Estimator: {model.estimator}{source}.")
    say()
    whose = "the population" if model.weights_of == "population" else "a typical expert"
    say(f"Weights of {whose}, in log-odds, with 95% intervals")
    _print_weights(model.weights)
    if model.differences:
        say("How experts differ")
        _print_weights(model.differences)
    if model.ml:
        say(f"Weights of the population, by {model.ml.estimator}, without priors")
        _print_weights(model.ml.weights)
    names = model.study.factor_names
    print_table(
        ["factor", "importance", "low", "high"],
        (
            (names.get(row.factor, row.factor), *map(percent, (row.share, row.low, row.high)))
            for row in sorted(model.importance, key=lambda row: -row.share)
        ),
    )
    whose = " (without priors)" if model.ml else ""
    held_out = fit.held_out
    how = " (approximate)" if held_out and held_out.approximate else ""
    where = " on random scenarios" if fit.adaptive else ""
    figures = {
        "log-likelihood": number(fit.log_likelihood, 1),
        "log-likelihood at equal shares": number(fit.null_log_likelihood, 1),
        f"McFadden's rho2{where}": number(fit.rho2),
        "adjusted rho2": number(fit.adjusted_rho2),
        f"rho2 against the constants alone{where}": number(fit.rho2_constant),
        f"AIC{whose}": number(fit.aic, 1),
        f"BIC{whose}": number(fit.bic, 1),
        f"hit rate{where}": percent(fit.hit_rate),
        "mean absolute deviation (in sample)": percent(fit.mean_absolute_deviation),
        "expected error on new cases": percent(fit.expected_error),
        f"log-loss on held-out {fit.cluster or 'expert'}s{how}": number(
            held_out.log_loss if held_out else None
        ),
    }
    if known := [figure for figure in figures.items() if figure[1]]:
        print_table(["fit", "value"], known)
    if bayes := model.bayes:
        say(
            f"The chains converged: R-hat {bayes.r_hat:.3f}, at least {bayes.effective_draws} "
            "effective draws of each weight. The priors are stated in the report and in model.json."
        )


def _print_weights(weights: list[Weight]) -> None:
    print_table(
        ["term", "estimate", "se", "low", "high", "odds ratio", "p"],
        (
            (
                w.term,
                *map(number, (w.estimate, w.se, w.low, w.high, w.odds_ratio)),
                "<0.001" if w.p is not None and w.p < 0.001 else number(w.p),
            )
            for w in weights
        ),
    )
