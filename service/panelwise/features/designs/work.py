"""The job that makes a design."""

import numpy as np

from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.features.designs.stored import StoredDesign, design_outcome, fixed_design
from panelwise_analysis.adaptive import start_adaptive
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.models.model import parse_model
from panelwise_design.designs import make_design, replace_scenario


def make(task: Task) -> Outcome:
    asked = StoredDesign(task.inputs)
    study, settings, prior = asked.study, asked.settings, asked.prior
    if settings.method == "adaptive":
        source = parse_model(task.inputs["start_from"]) if "start_from" in task.inputs else None
        adaptive = start_adaptive(
            study,
            settings.scenarios,
            common=settings.common,
            prior=source or (import_model(study, prior) if prior else None),
            seed=settings.seed,
        )
        return Outcome(adaptive.model_dump(), summary={"common": len(adaptive.common)})
    if replacing := task.inputs.get("replacing"):
        design = replace_scenario(
            study,
            fixed_design(replacing),
            replacing["scenario"] - 1,
            prior=prior,
            seed=replacing["seed"],
            avoid=[np.array(levels) for levels in task.inputs["struck_out"]],
        )
    else:
        design = make_design(
            study,
            settings.scenarios,
            blocks=settings.blocks,
            method=settings.method,
            prior=prior,
            seed=settings.seed,
            progress=task.progress,
        )
    return design_outcome(study, design, prior)
