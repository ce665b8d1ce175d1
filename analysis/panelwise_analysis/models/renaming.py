"""A model after the wording of its study was corrected. No number changes."""

from panelwise_analysis.models.model import Model, Weight
from panelwise_design import Coding, Study
from panelwise_design.renaming import renamed_rule, renames
from panelwise_design.study import Level


def in_words_of(model: Model, study: Study) -> Model:
    """`study` differs from the model's own in wording only, the names of levels included."""
    old, names = model.study, renames(model.study.factors, study)
    if not names and old.choices == study.choices:
        return model.model_copy(update={"study": study})
    terms = dict(zip(Coding(old).terms, Coding(study).terms, strict=True))
    terms[f"constant@{old.choices[0]}"] = f"constant@{study.choices[0]}"
    terms |= {f"{id}={was}": f"{id}={now}" for id in names for was, now in names[id].items()}
    terms |= {f"sd({was})": f"sd({now})" for was, now in terms.items()}
    aims = dict(zip(old.kind.aim_names, study.kind.aim_names, strict=True))

    def term(name: str) -> str:
        owner, colon, own = name.partition(": ")
        return terms.get(name) or owner + colon + terms.get(own, own)

    def weights(rows: list[Weight]) -> list[Weight]:
        return [row.model_copy(update={"term": term(row.term)}) for row in rows]

    def profile(levels: dict[str, Level]) -> dict[str, Level]:
        return {id: names.get(id, {}).get(str(level), level) for id, level in levels.items()}

    changes: dict[str, object] = {
        "study": study,
        "terms": list(map(term, model.terms)),
        "weights": weights(model.weights),
        "differences": weights(model.differences),
        "patterns": [
            one.model_copy(
                update={"when": renamed_rule(one.when, old, names), "choice": aims[one.choice]}
            )
            for one in model.patterns
        ],
        "scenarios": [
            one.model_copy(update={"profiles": list(map(profile, one.profiles))})
            for one in model.scenarios
        ],
    }
    if (held := model.fit.held_out) and (check := held.check) and (miss := check.miss):
        for grade in range(len(old.choices)):
            aims[f"≥ {old.kind.lowest_of(grade)}"] = f"≥ {study.kind.lowest_of(grade)}"
        choice = aims.get(miss.choice, miss.choice)
        worded = {"when": renamed_rule(miss.when, old, names), "choice": choice}
        check = check.model_copy(update={"miss": miss.model_copy(update=worded)})
        held = held.model_copy(update={"check": check})
        changes["fit"] = model.fit.model_copy(update={"held_out": held})
    if ml := model.ml:
        changes["ml"] = ml.model_copy(update={"weights": weights(ml.weights)})
    if found := model.separation:
        own = {key: list(map(term, getattr(found, key))) for key in ("terms", "levels")}
        changes["separation"] = found.model_copy(update=own)
    if (options := model.options) and options.random:
        changes["options"] = options.model_copy(update={"random": tuple(map(term, options.random))})
    return model.model_copy(update=changes)
