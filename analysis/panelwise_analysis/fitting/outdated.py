"""Models that the first release fitted on adaptive answers as if they were of a fixed design."""

from panelwise_analysis.models.model import Fit, Model, Note

BIASED = Note(
    code="biased",
    text="This model is biased: it was fitted by a method that does not suit an adaptive survey. "
    "It should be fitted again.",
)
_WITHHELD = Note(
    code="figures_withheld",
    text="An earlier version fitted this model and did not allow for the adaptive survey. Its "
    "maximum-likelihood table, tests, ρ² and held-out figures were wrong and are left out. Fit "
    "again for the right figures.",
)
_COUNTS = {"n", "experts", "scenarios", "cluster", "clusters", "parameters"}


def without_pooled_figures(model: Model) -> Model:
    """It assesses as before, but has only the figures that hold, and says what to do."""
    if _WITHHELD in model.notes:
        return model
    fit = Fit(**model.fit.model_dump(include=_COUNTS), adaptive=True)
    update: dict[str, object] = {"ml": None, "linearity": [], "scenarios": [], "class_counts": []}
    if model.estimator != "bayes":
        return model.model_copy(
            update=update | {"fit": fit, "notes": [BIASED, _WITHHELD, *model.notes]}
        )
    own = [note for note in model.notes if not note.text.startswith("About the accompanying")]
    fit = fit.model_copy(update={"expected_error": model.fit.expected_error})
    return model.model_copy(
        update=update | {"fit": fit, "separation": None, "notes": [_WITHHELD, *own]}
    )
