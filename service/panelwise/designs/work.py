"""The job that makes a design."""

import numpy as np

from panelwise.designs.stored import StoredDesign, design_outcome, fixed_design
from panelwise.jobs.kinds import Outcome, Task
from panelwise.survey.choosing import preview_values
from panelwise_design.designs import make_design, replace_scenario


def make(task: Task) -> Outcome:
    asked = StoredDesign(task.inputs)
    study, settings, prior = asked.study, asked.settings, asked.prior
    if settings.method == "adaptive":
        # Only the settings are stored, once it is known that a first expert can be served.
        preview_values(asked)
        return Outcome({})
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
