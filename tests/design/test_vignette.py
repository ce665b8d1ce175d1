import pytest

from panelwise.presentation.scenarios import prose
from panelwise_design import InputError, parse_study
from tests.installation import CASE, SMALL

REST = " Fever: {fever}. Support: { support }."


@pytest.mark.parametrize(
    ("template", "told"),
    [
        ("Aged {age}.", "Aged 70\N{NO-BREAK SPACE}years."),
        ("A {age}-year-old.", "A 70-year-old."),
        ("A {age} year old, {age} Years.", "A 70 year old, 70 Years."),
        ("At {age} yearly {{age}}.", "At 70\N{NO-BREAK SPACE}years yearly {age}."),
    ],
)
def test_a_level_gets_its_unit_unless_the_text_gives_it(template, told):
    study = parse_study(SMALL | {"vignette": template + REST})
    assert prose(study, CASE) == f"{told} Fever: Yes. Support: None."


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{age} {aeg} {}", "{aeg} is not a factor"),
        ("{age} {ages}", "Did you mean 'age'"),
        ("An adult.", "would not see every factor. Add {age}."),
        ("{age} and {more", "the { in “{age} and {more Fever: {fe” stands alone"),
        ("{age}}", "the } in"),
    ],
)
def test_a_faulty_vignette_is_refused(template, said):
    with pytest.raises(InputError) as refusal:
        parse_study(SMALL | {"vignette": template + REST})
    assert said in str(refusal.value)
    assert {problem.field for problem in refusal.value.problems} == {"vignette"}


def test_a_factor_that_knockouts_keep_constant_may_be_left_out():
    settled = {"knockouts": [{"when": "fever == Yes", "answer": "Admit"}]}
    assert parse_study(SMALL | settled | {"vignette": "{age}, {support}"}).vignette
