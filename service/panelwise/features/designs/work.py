"""The job that makes a design."""

import numpy as np

from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.features.designs.service import get_design
from panelwise.features.designs.stored import DesignInputs, StoredDesign, design_outcome
from panelwise_analysis.adaptive import start_adaptive
from panelwise_analysis.fitting.imported import import_model
from panelwise_design.designs import make_design, replace_scenario


def make(task: Task[DesignInputs]) -> Outcome:
    with task.database.read() as session:
        asked = StoredDesign(get_design(session, task.job.study_id or "", task.job.id))
    study, settings, prior = asked.study, asked.settings, asked.prior
    if settings.method == "adaptive":
        adaptive = start_adaptive(
            study,
            settings.scenarios,
            common=settings.common,
            prior=task.inputs.start_from or (import_model(study, prior) if prior else None),
            seed=settings.seed,
        )
        return Outcome(adaptive, summary={"common": len(adaptive.common)})
    if replacing := task.inputs.replacing:
        design = replace_scenario(
            study,
            replacing.design,
            replacing.scenario - 1,
            prior=prior,
            seed=replacing.seed,
            avoid=[np.array(levels) for levels in asked.struck_out],
        )
    else:
        design = make_design(
            study,
            settings.scenarios,
            blocks=settings.blocks,
            core=settings.common,
            method="orthogonal" if settings.method == "orthogonal" else "efficient",
            prior=prior,
            seed=settings.seed,
            progress=task.progress,
        )
    return design_outcome(study, design, prior)
