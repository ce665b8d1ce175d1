"""How the published models did on real decisions."""

from itertools import groupby

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.tables.decisions import DecisionRow
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.decisions.schemas import ModelCheck, Month, Validation
from panelwise.features.decisions.service import (
    all_decisions,
    counted,
    place_of,
    places_in,
    settings_of,
)
from panelwise.features.models.service import assessed_study
from panelwise_analysis.fitting.scores import Scores, score
from panelwise_analysis.transfer.drift import drift
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints


def validation_of(session: Session, row: StudyRow) -> Validation:
    study, recorded = assessed_study(session, row), all_decisions(session, row.id)
    # A study can get other answers after decisions were recorded.
    used = counted(recorded, settings_of(session, row))
    used = [decision for decision in used if place_of(study, decision) is not None]
    under: dict[str | None, list[DecisionRow]] = {}
    for decision in used:
        under.setdefault(decision.model_id, []).append(decision)
    in_force = select(ModelRow).where(ModelRow.id.in_(under)).order_by(ModelRow.created_at.desc())
    models, current = session.scalars(in_force).all(), under.get(row.model_id)
    return Validation(
        recorded=len(recorded),
        used=len(used),
        settled=sum(decision.settled for decision in recorded),
        simulated=any(model.summary.get("simulated") for model in models),
        scores=_scores(study, used) if used else None,
        models=[
            ModelCheck(
                model=model.id,
                made=model.created_at.date(),
                real_decisions=model.summary.get("real_decisions") or 0,
                scores=_scores(study, under[model.id]),
            )
            for model in models
        ],
        months=[
            _month(month, _scores(study, list(own)))
            for month, own in groupby(used, lambda decision: decision.month)
        ],
        drift=drift(*_arrays(study, current), study) if current else None,
    )


def _arrays(study: Study, decisions: list[DecisionRow]) -> tuple[Floats, Ints]:
    shares, choice = np.zeros((len(decisions), len(study.decided.choices))), []
    for n, decision in enumerate(decisions):
        place = places_in(study, decision)
        shares[n, list(place.values())] = list(decision.shares.values())
        choice.append(place_of(study, decision))
    return shares, np.array(choice)


def _scores(study: Study, decisions: list[DecisionRow]) -> Scores:
    return score(study, *_arrays(study, decisions))


def _month(month: str, scores: Scores) -> Month:
    return Month(
        month=month,
        n=scores.n,
        brier=scores.brier.value,
        accuracy=scores.accuracy.value,
        predicted_share=scores.predicted_share,
        observed_share=scores.observed_share.value if scores.observed_share else None,
    )
