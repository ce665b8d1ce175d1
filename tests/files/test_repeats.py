import numpy as np
import pytest

from panelwise.files.answers import answer_rows, read_answer_table, read_answers
from panelwise.files.decisions import read_decisions
from panelwise.files.kinds.layout import Codes
from panelwise.files.writing import write_table
from tests.files.samples import PICK, refusal, table
from tests.support import make_study

STUDY = make_study({"id": "dose", "levels": [0, 9], "coding": "linear"})
HEADER = ["expert", "scenario", "dose", "answer"]


def panel(seed, *more):
    rng = np.random.default_rng(seed)
    return [[e, s, s, rng.integers(2), *more] for e in (1, 2, 3) for s in range(8)]


def by_scenario(rows):
    return sorted(rows, key=lambda row: row[1])


@pytest.mark.parametrize(
    "rows",
    [
        panel(0) * 2,
        sorted(panel(0) * 2),
        by_scenario(panel(0) * 2),
        panel(0) + panel(0)[:8],
        panel(0) + panel(0)[-6:],
    ],
    ids=["all", "sorted by expert", "sorted by scenario", "one expert", "the last rows"],
)
def test_rows_pasted_twice_are_refused(rows):
    assert "pasted twice" in refusal(read_answers, STUDY, table([HEADER, *rows]))
    bare = [[row[0], *row[2:]] for row in [HEADER, *rows]]
    assert "pasted twice" in refusal(read_answers, STUDY, table(bare))


def test_a_pick_one_table_pasted_twice_is_refused_by_its_rows():
    rows = [[e, s, j, "Low", 7 * s, j - 1] for e in "ab" for s in (0, 1) for j in (1, 2)]
    header = ["expert", "scenario", "option", "urgency", "days", "chosen"]
    assert "rows 10, 11, 12, 13: these" in refusal(read_answers, PICK, table([header, *rows * 2]))


def test_a_copied_row_is_a_second_showing_only_if_others_have_one_and_its_time_differs():
    one = table([HEADER, *panel(0), panel(0)[3]])
    assert refusal(read_answers, STUDY, one).startswith("row 26: these repeat")
    read = read_answer_table(STUDY, table([HEADER, *panel(0), *panel(0)[3::8]]))
    assert (len(read.answers), read.notes[0][-16:]) == (27, "rows 26, 27, 28.")
    timed = [[*row, 3.001 + n] for n, row in enumerate(panel(0))]
    pasted = table([[*HEADER, "seconds"], *timed, *timed[3::8]])
    assert refusal(read_answers, STUDY, pasted).startswith("row 26: these repeat")


@pytest.mark.parametrize("order", [list, sorted, by_scenario])
@pytest.mark.parametrize("group", [None, "Centre"])
def test_two_centres_that_number_their_experts_alike_keep_their_own(order, group):
    rows = [[*HEADER, "Centre"], *order(panel(0, "North") + panel(1, "South"))]
    answers = read_answers(STUDY, table(rows), group=group)
    assert sorted(answers.expert_ids) == [f"{c} {e}" for c in ("North", "South") for e in (1, 2, 3)]
    assert np.bincount(answers.expert).tolist() == [8] * 6


def test_a_name_that_starts_again_is_refused_unless_a_column_says_why():
    assert "someone else" in refusal(read_answers, STUDY, table([HEADER, *panel(0), *panel(1)]))
    rounds = table([[*HEADER, "repeat"], *panel(0, 1), *panel(0, 2)])
    assert read_answers(STUDY, rounds).experts == 3
    rounds = table([[*HEADER, "round"], *panel(0, 1), *panel(1, 2)])
    assert len(read_answers(STUDY, rounds)) == len(panel(1))
    waves = table([[*HEADER, "wave"], *panel(0, 1), *panel(1, 2)])
    assert "a column 'repeat'" in refusal(read_answers, STUDY, waves)


@pytest.mark.parametrize("repeaters", [1, 3])
@pytest.mark.parametrize("name", ["expert-{}", "k00000000000000a{}"], ids=["export", "download"])
def test_what_the_first_release_wrote_is_read_whole_though_all_repeats_agree(name, repeaters):
    own = [[name.format(e), *rest] for e, *rest in panel(0)]
    # An export is sorted by the bytes of the scenario; a download has the repeats last.
    place = {n: np.float64(n % 8).tobytes() if "expert" in name else b"" for n in range(24)}
    order = sorted([*range(24), *range(8 * repeaters)], key=lambda n: (n // 8, place[n]))
    rows = [own[n] for n in order]
    assert len(read_answers(STUDY, table([HEADER, *rows]))) == 24 + 8 * repeaters
    assert "pasted twice" in refusal(read_answers, STUDY, table([HEADER, *rows, *rows]))


def test_a_panel_is_not_taken_for_one_expert_because_no_column_names_them():
    rows = [row[1:] for row in [HEADER, *panel(0), *panel(1)]]
    assert refusal(read_answers, STUDY, table(rows)).startswith("expert: this column is missing")
    assert len(read_answer_table(STUDY, table(rows), pooled=True).answers) == 48
    assert read_answers(STUDY, table(rows[:9])).experts == 1


@pytest.mark.parametrize("order", [list, by_scenario])
def test_a_hospital_that_describes_the_scenario_splits_no_expert(order):
    rows = [[*row, "Small" if row[1] < 4 else "Large"] for row in panel(0)]
    assert read_answers(STUDY, table([[*HEADER, "hospital"], *order(rows)])).experts == 3


def test_few_factors_make_rows_alike_that_were_not_pasted():
    rng = np.random.default_rng(0)
    rows = [[e, *rng.integers(2, size=2)] for e in range(300) for _ in range(12)]
    assert len(read_answers(STUDY, table([["expert", "dose", "answer"], *rows]))) == 3600


@pytest.mark.parametrize("rows", [np.arange(48) // 2, np.array([0, *range(24)])])
def test_what_we_write_of_scenarios_asked_twice_reads_back(rows):
    twice = read_answers(STUDY, table([HEADER, *panel(0)])).subset(rows)
    written = write_table(*answer_rows(STUDY, twice), ".csv")
    assert len(read_answers(STUDY, table(written))) == len(rows)


@pytest.mark.parametrize("column", ["excluded", "Pilot"])
@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("TRUE", "FALSE"), ("Y", ""), ("ja", "nee")])
def test_marked_answers_are_left_out_however_yes_is_written(column, yes, no):
    rows = [[*HEADER, column], *([*row, yes if row[0] == 2 else no] for row in panel(0))]
    answers, notes = read_answer_table(STUDY, table(rows)).counted()
    assert answers.expert_ids == ("1", "3")
    assert notes == [f"Left out: 8 answer(s) marked '{column.lower()}'."]


def test_an_unclear_mark_is_refused():
    rows = [[*HEADER, "excluded"], *panel(0, "maybe")]
    assert "neither yes nor no" in refusal(read_answers, STUDY, table(rows))


def test_a_real_decision_that_is_there_twice_with_its_id_is_refused():
    rows = "case,dose,answer\n1,3,yes\n2,3,yes\n"
    assert len(read_decisions(STUDY, table(rows), Codes()).choice) == 2
    pasted = table(f"{rows}1,3,yes")
    assert refusal(read_decisions, STUDY, pasted, Codes()).startswith("row 4: this repeats row 2")
