"""Help with a study that is still being written. Nothing here is stored."""

from collections.abc import Mapping

import numpy as np

from panelwise.examples import example_studies
from panelwise.features.studies.schemas import StudyCheck
from panelwise.files.markdown import as_html
from panelwise.presentation.constraints import describe_constraints, describe_knockouts
from panelwise.presentation.language import translator
from panelwise_design import Coding, InputError, ProfileSpace, Study, limits, parse_study
from panelwise_design.coding import count_terms
from panelwise_design.feasibility import fewest_scenarios
from panelwise_design.strictness import check_rules


def starting_consent(language: str) -> str:
    """True of every study, so that it does no harm if it goes out unchanged."""
    return translator(language).gettext(
        "You are asked for your judgement on a series of hypothetical cases. "
        "There are no right or wrong answers.\n\n"
        "Taking part is voluntary. You can pause or stop at any time, and you can ask the "
        "organiser to erase your answers.\n\n"
        "Your answers, comments and answering times are stored with your name, where only the "
        "study's team and the admins can see them. They are used to make a model of the panel's "
        "judgement, which may be used for decision support. Results and answers may be published "
        "without your name."
    )


def nine_ends(language: str) -> tuple[str, str]:
    """The words for 1 and 9 on the RAND/UCLA scale."""
    _ = translator(language).gettext
    return _("Extremely inappropriate"), _("Extremely appropriate")


def button_words(language: str) -> dict[str, str]:
    """What the buttons of a yes-or-no question are made of."""
    _ = translator(language).gettext
    return {
        "no": _("No"),
        "yes": _("Yes"),
        "surely no": _("Surely no"),
        "probably no": _("Probably no"),
        "probably yes": _("Probably yes"),
        "surely yes": _("Surely yes"),
        "surely": _("Surely: %(answer)s"),
        "probably": _("Probably: %(answer)s"),
    }


def starting_examples() -> list[Study]:
    """The examples, each ready to field: with a consent text, and a name for every factor."""
    ready = []
    for study in example_studies().values():
        document = study.document()
        document.setdefault("consent", starting_consent(study.language))
        for factor in document["factors"]:
            factor.setdefault("label", factor["id"].replace("_", " ").capitalize())
        ready.append(parse_study(document))
    return ready


def check_study(document: Mapping[str, object], seed: int) -> StudyCheck:
    texts = {key: str(document.get(key) or "") for key in ("introduction", "consent")}
    html = {key: str(as_html(text[: limits.TEXT_LENGTH])) for key, text in texts.items()}
    try:
        study = parse_study(document)
        check_rules(study)
        scenario = ProfileSpace(study).sample_scenarios(1, np.random.default_rng(seed))
    except InputError as error:
        return StudyCheck(problems=list(error.problems), html=html)
    return StudyCheck(
        problems=[],
        html=html,
        weights=count_terms(study),
        fewest_scenarios=fewest_scenarios(Coding(study)),
        scenario=scenario.reshape(-1, len(study.factors)).tolist(),
        constraints=describe_constraints(study),
        knockouts=describe_knockouts(study),
    )
