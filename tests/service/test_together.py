import asyncio

import pytest

from panelwise.features.assessments.published import load_published
from panelwise.presentation.assessments.cases import case_of
from panelwise_analysis.data.cases import random_cases


def test_cases_that_arrive_together_each_get_their_own_assessment(api, database):
    api.fitted_study()
    published = load_published(database, "ward")
    study, together = published.model.study, published.together
    cases = random_cases(study, 12)

    async def at_once():
        waiting = [together.assess(case[None]) for case in cases]
        waiting.pop().cancel()
        return await asyncio.gather(*waiting)

    for case, record in zip(cases[:-1], asyncio.run(at_once()), strict=True):
        alone = published.recorder.assess(case_of(study, case))
        assert record["statement"] == alone["statement"]
        assert record["factors"] == [pytest.approx(factor) for factor in alone["factors"]]
        assert record["low"] == pytest.approx(alone["low"], abs=1e-12)
