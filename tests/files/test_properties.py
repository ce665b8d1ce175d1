"""Seeded: every run tries the same examples."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from panelwise.files.answers import read_answers
from panelwise.files.studies import read_study, write_study
from panelwise.files.writing import write_table
from panelwise_design import InputError
from panelwise_design.notation import Notation
from tests.files.samples import ANSWERS, STUDY, ods, table, text, xlsx
from tests.support import make_study

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
cells = st.text("abé–€ ,;\t\"'\n=+-1.|", max_size=6).map(str.strip)
grids = st.integers(2, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width).filter(any), max_size=5)
)


def names(rows):
    return [f"column {c}" for c in "abcd"[: len(rows[0]) if rows else 2]]


def rows_of(read):
    return [list(row) for row in zip(*read.columns, strict=True)]


@seeded
@given(grids, st.sampled_from(["t.csv", "t.tsv"]))
def test_any_text_that_we_write_reads_back(rows, name):
    back = table(write_table(names(rows), rows, name))
    assert (list(back.header), rows_of(back)) == (names(rows), rows)


@seeded
@given(
    grids,
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.integers(0, 3),
)
def test_any_table_is_read_in_any_dialect_with_its_row_numbers(rows, separator, encoding, blanks):
    # An apostrophe in front is how a file guards a formula.
    rows = [[cell.replace("'", "a") for cell in row] for row in rows]
    above = [["Title"], *[[]] * blanks] if blanks else []
    read = table(text([*above, names(rows), *rows], separator).encode(encoding))
    assert rows_of(read) == rows
    assert list(read.row_numbers) == [len(above) + 2 + r for r in range(len(rows))]


@seeded
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_reads_the_same_in_every_notation(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert Notation().number(written) == cents / 100


def damaged(*originals):
    def damage(data, edits):
        data = bytearray(data)
        for at, length, insert in edits:
            data[at % len(data) : at % len(data) + length] = insert
        return bytes(data)

    inserts = st.binary(max_size=3) | st.text("\"'\n,;:[]{}&*!|-0 \t", max_size=3).map(str.encode)
    edits = st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 4), inserts), max_size=4)
    return st.builds(damage, st.sampled_from(originals), edits)


@seeded
@given(damaged(text(ANSWERS).encode(), text(ANSWERS, ";").encode(), xlsx(ANSWERS), ods(ANSWERS)))
def test_a_damaged_table_is_refused_or_holds_values_of_the_study(data):
    with suppress(InputError):
        answers = read_answers(STUDY, table(data))
        assert set(answers.values[:, 0]) <= {500, 800, 1500}
        assert set(answers.choice) <= {0, 1}


@seeded
@given(damaged(write_study(STUDY).encode()))
def test_a_damaged_study_is_refused_or_can_be_written_and_read_again(data):
    try:
        study = read_study(data)
    except InputError:
        return
    assert read_study(write_study(study).encode()) == study


@seeded
@given(
    st.text("ab:#-[],'\"?&*!%@ \n1.e", min_size=1, max_size=8).filter(str.strip)
    | st.sampled_from(["null", "~", "true", "1e3", "007", "1:30", "2024-01-02", "<<", ".5", "1."])
)
def test_any_level_survives_writing_a_study(level):
    study = make_study({"id": "f", "levels": [level, "other"], "help": level})
    assert read_study(write_study(study).encode()) == study
