import numpy as np
import pytest

from panelwise.files.designs import design_rows, read_design
from panelwise.files.tables import write_table
from panelwise_design import ProfileSpace
from panelwise_design.designs import Design
from tests.files.samples import PICK, refusal, table
from tests.support import load_study, make_study

NGENE = (
    "Design\tChoice situation\talt1.urgency\talt1.days\talt2.urgency\talt2.days\tBlock\t\r\n"
    "1\t1\t0\t14\t1\t0\t2\t\r\n"
    "1\t2\t1\t7\t0\t14\t1\t\r\n"
    "||||||||||\r\n"
    'design\r\n;alts = alt1, alt2, none\r\n;model: "U(alt1) = b1[0] * days[0,7,14]\r\n$'
)


@pytest.mark.parametrize("name", ["nec", "triage"])
def test_a_design_reads_back_the_same_however_its_rows_are_sorted(name):
    study, rng = load_study(name), np.random.default_rng(0)
    design = Design(ProfileSpace(study).sample_scenarios(12, rng), np.repeat([0, 1], 6))
    header, rows = design_rows(study, design)
    shuffled = [rows[r] for r in rng.permutation(len(rows))]
    back = read_design(study, table(write_table(header, shuffled, "d.csv"))).design
    assert (back.levels == design.levels).all()
    assert (back.block == design.block).all()


def test_an_ngene_design_is_read_with_its_blocks_and_numbers():
    read = read_design(PICK, table(NGENE))
    assert read.design.levels.tolist() == [[[0, 2], [1, 0]], [[1, 1], [0, 2]]]
    assert (read.design.block.tolist(), read.numbers) == ([1, 0], (1, 2))


def test_an_ngene_design_with_one_alternative_suits_a_yes_no_study():
    study = make_study({"id": "Dose", "levels": [0.5, 2]})
    content = "Design\tChoice situation\tyes.dose\t\n1\t1\t2\t\n1\t2\t0.5\t\n||||||||||\n"
    assert read_design(study, table(content)).design.levels.tolist() == [[1], [0]]


def test_codes_that_could_start_at_0_or_at_1_are_refused():
    study = make_study({"id": "size", "levels": ["S", "M", "L"]}, options=2)
    assert "ambiguous" in refusal(read_design, study, table("a.size,b.size\n1,2\n2,1"))


def test_named_options_are_matched_by_name_and_never_by_order():
    study = make_study({"id": "days", "levels": [0, 7]}, options=["Drug", "Surgery"])
    named = read_design(study, table("surgery.days,drug.days\n7,0")).design
    assert named.levels.tolist() == [[[0], [1]]]
    assert "same names" in refusal(read_design, study, table("alt1.days,alt2.days\n7,0"))


def test_a_scenario_number_used_twice_is_refused():
    study = make_study({"id": "days", "levels": [0, 7]})
    assert "row 3, scenario" in refusal(read_design, study, table("scenario,days\n1,0\n1,7"))
