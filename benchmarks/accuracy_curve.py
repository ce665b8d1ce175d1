"""The error-against-answers curve, as SVG."""

import io

import matplotlib
import numpy as np
from matplotlib.figure import Figure

_STYLES = {"adaptive": ("#0072b2", "o"), "fixed": ("#009e73", "D"), "paper": ("#d55e00", "s")}


def draw_curve(arms, names, file_format="svg"):
    figure = Figure(figsize=(6.4, 4.0), layout="constrained")
    axes = figure.subplots()
    for protocol, (colour, marker) in _STYLES.items():
        answers = [each for kind, each in arms if kind == protocol]
        errors = np.array([[100 * s.error for s in arms[protocol, each]] for each in answers])
        means, se = errors.mean(axis=1), errors.std(axis=1, ddof=1) / np.sqrt(errors.shape[1])
        label = names[protocol].replace("`", "")
        axes.errorbar(answers, means, 1.96 * se, color=colour, marker=marker, label=label)
        for point in zip(answers, means, strict=True):
            shift = {"xytext": (7, 3), "textcoords": "offset points"}
            axes.annotate(f"{point[1]:.1f}", point, color=colour, **shift)
    axes.set(
        title=f"Simulation: {errors.shape[1]} panels of 15 simulated experts, NEC study",
        xlabel="Answers per expert",
        ylabel="Error on new cases (points, with 95% interval)",
        xticks=sorted({each for _, each in arms}),
        xlim=(10, 38),
        ylim=(0, None),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "panelwise", "svg.fonttype": "none"}):
        figure.savefig(picture, format=file_format, metadata={"Date": None})
    return picture.getvalue()
