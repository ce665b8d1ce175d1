import pytest

from panelwise_design.cells import CellMatcher
from panelwise_design.study import Factor
from tests.files.samples import refusal, table

WEIGHT = Factor(id="weight", unit="g", levels=(500, 1500), accepts=(0, 20_000))


def read(levels, cell, use="case", **keys):
    return CellMatcher(Factor(id="f", levels=levels, **keys), use).value(cell)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(c, 800) for c in ("800", "800.0", "800,00", "800 g", "800G", "+800", "8e2", 800, 800.0)],
        *[(c, 1500.5) for c in ("1,500.5", "1.500,5", "1 500,5 gram", "1'500.5")],
        ("1\u202f500", 1500),
        ("0,500", 0.5),
        ("1.500", 1.5),
    ],
)
def test_a_number_is_read_however_it_is_written(cell, number):
    assert CellMatcher(WEIGHT, "case").value(cell) == number


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1,500", "Write 1500 or 1.5."),
        ("1,234 g", "Write 1234 or 1.2340."),
        ("0.8 kg", "is in 'kg'. Give the number in g."),
        ("−5", "outside 0 to 20000 g"),
        ("2027-01-02", "is a date"),
        *[
            (c, "not a number")
            for c in ("nan", "inf", "1e999", "1_000", "8 00", "<500", "5-8", True)
        ],
        (float("nan"), "outside"),
        ("", "empty"),
    ],
)
def test_what_is_not_plainly_a_number_is_refused_with_the_cause(cell, cause):
    assert cause in refusal(CellMatcher(WEIGHT, "case").value, cell)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("a;b\n1,500;x\n0,25;x", 1.5),
        ("a;b\n1,500;0,25", 1.5),
        ("a;b\n1,500;x\n1,200,000;x", 1500),
        ("a;b\n1.500;x\n2.000,5;x", 1500),
        ("a;b\n1.500;x\n0.25;x", 1.5),
        ("a,b\n1.500,x", 1.5),
        ("a;b\n1.500;x", None),
        ("a;b\n1,500;x", None),
        ("a;b\n1,500;x\n2.5;x", None),
        ("a\tb\n1.500\tx\n2,5\tx", None),
    ],
)
def test_only_cells_that_can_be_read_in_one_way_settle_an_ambiguous_one(content, first):
    if first is None:
        assert "row 2, a: " in refusal(table(content).numbers, 0)
        assert "ambiguous" in refusal(table(content).numbers, 0)
    else:
        assert table(content).numbers(0)[0] == first


def test_only_cases_and_continuous_answers_may_lie_between_levels():
    assert read((1, 3), "2", "case") == read((1, 3), "2", "answer", coding="linear") == 2
    assert "not a level" in refusal(read, (1, 3), "2", "answer")
    assert "not a level" in refusal(read, (1, 3), "2", "design", coding="linear")
    assert "outside" in refusal(read, (1, 3), "4", "answer", coding="linear", accepts=(0, 9))


@pytest.mark.parametrize(
    ("levels", "cell", "position"),
    [
        (("Nee", "Ja"), "true", 1),
        (("Yes", "No"), "0", 1),
        (("Yes", "Dubious", "No"), "N", 2),
        ((0, 1), "WAAR", 1),
        (("1", "2", "3+"), "2.0", 1),
        (("< 5", "≥5"), ">=5", 1),
        (("-", "+"), "'+", 1),
        (("Parent’s wish", "Other"), "parent's  wish", 0),
    ],
)
def test_other_spellings_of_a_level_match_it(levels, cell, position):
    assert read(levels, cell) == position


@pytest.mark.parametrize(
    ("levels", "cell"), [(("Yes", "Dubious", "No"), "0"), (("F", "T"), "yes"), (("A", "B"), "1")]
)
def test_a_code_is_not_guessed_to_be_a_level(levels, cell):
    assert "not a level" in refusal(read, levels, cell)
