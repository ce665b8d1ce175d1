"""Models that the first release fitted on adaptive answers as if they were of a fixed design."""

from panelwise_analysis.models.model import Fit, Model
from panelwise_analysis.models.notes import Note

BIASED = Note.of("biased")
_WITHHELD = Note.of("figures_withheld")
_COUNTS = {"n", "experts", "scenarios", "cluster", "clusters", "parameters"}


def without_pooled_figures(model: Model) -> Model:
    """It assesses as before, but has only the figures that hold, and says what to do."""
    if _WITHHELD in model.notes:
        return model
    fit = Fit(**model.fit.model_dump(include=_COUNTS), adaptive=True)
    update: dict[str, object] = {"ml": None, "linearity": [], "scenarios": [], "class_counts": []}
    if model.estimator != "bayes":
        update |= {"fit": fit, "notes": [BIASED, _WITHHELD, *model.notes]}
    else:
        own = [note for note in model.notes if not note.text.startswith("About the accompanying")]
        fit = fit.model_copy(update={"expected_error": model.fit.expected_error})
        update |= {"fit": fit, "separation": None, "notes": [_WITHHELD, *own]}
    return model.model_copy(update=update)
