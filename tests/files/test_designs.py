import numpy as np
import pytest

from panelwise.files.designs import design_rows, read_design, read_stated_prior
from panelwise.files.writing import write_table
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


SIZE = {"id": "size", "levels": ["S", "M", "L"]}
FRUIT = make_study(SIZE, {"id": "max_size", "levels": [5, 9]}, options=2, opt_out="None")
IDEFIX = '"",{}\nset1.alt1,{}\nset1.alt2,{}\nno.choice,{}\nset2.alt1,{}\nset2.alt2,{}\n'
FROM_R = {
    "spdesign": "alt1_size,alt1_max_size,alt2_size,alt2_max_size\n1,5,2,9\n3,9,1,5",
    "spdesign, dummies": '"",alt1_size2,alt1_size3,alt1_max_size,alt2_size2,alt2_size3,'
    "alt2_max_size\n1,0,0,5,1,0,9\n2,0,1,9,0,0,5",
    "cbcTools, shuffled for a second respondent": "profileID,respID,qID,altID,obsID,size,max_size\n"
    "1,1,1,1,1,S,5\n5,1,1,2,1,M,9\n6,1,2,1,2,L,9\n1,1,2,2,2,S,5\n"
    "1,2,1,1,3,S,5\n6,2,1,2,3,L,9\n1,2,2,1,4,S,5\n5,2,2,2,4,M,9",
    "cbcTools, dummies": "respID,qID,altID,max_size,sizeS,sizeL,no_choice\n"
    "1,1,1,5,1,0,0\n1,1,2,9,0,0,0\n1,1,3,0,0,0,1\n1,2,1,9,0,1,0\n1,2,2,5,1,0,0\n1,2,3,0,0,0,1",
    "idefix, dummies": IDEFIX.format(
        "no.choice.cte,Var12,Var13,Var2", "0,0,0,5", "0,1,0,9", "1,0,0,0", "0,0,1,9", "0,0,0,5"
    ),
    "idefix, effects": IDEFIX.format(
        "Var11,Var12,Var21", "1,0,1", "0,1,-1", "0,0,0", "-1,-1,-1", "1,0,1"
    ),
    "idefix, decoded": IDEFIX.format("V1,V2", "S,5", "M,9", "NA,NA", "L,9", "S,5"),
}


@pytest.mark.parametrize("layout", FROM_R)
def test_each_layout_of_the_r_packages_gives_the_same_design(layout):
    design = read_design(FRUIT, table(FROM_R[layout])).design
    assert design.levels.tolist() == [[[0, 0], [1, 1]], [[2, 1], [0, 0]]]
    assert design.block.tolist() == [0, 0]


def test_respondents_with_other_questions_are_other_blocks():
    other = FROM_R["cbcTools, shuffled for a second respondent"].replace("4,M,9", "4,M,5")
    assert read_design(FRUIT, table(other)).design.block.tolist() == [0, 0, 1, 1]


def test_dummies_that_are_no_level_or_no_factor_are_refused():
    coded = FROM_R["idefix, dummies"]
    assert "row 3, size" in refusal(read_design, FRUIT, table(coded.replace("0,1,0,9", "0,1,1,9")))
    fewer = make_study(SIZE, options=2, opt_out="None")
    assert "Var2: the study has no factor" in refusal(read_design, fewer, table(coded))


def ngene(model, efficiency="mnl,d"):
    rows = np.random.default_rng(0).integers(3, size=(12, 4)) * [1, 7, 1, 7]
    lines = ["\t".join(map(str, [1, n + 1, *row])) for n, row in enumerate(rows)]
    head = "Design\tChoice situation\ta.size\ta.days\tb.size\tb.days"
    syntax = f"Design\n;alts = a, b, none\n;eff = ({efficiency}) ? not mean\n;model:\n{model}\n$"
    return table("\r\n".join([head, *lines, "|" * 10, syntax]))


WAITING = make_study(
    SIZE, {"id": "days", "levels": [0, 7, 14], "coding": "linear"}, options=2, opt_out="None"
)
MODEL = """U(a) = s.{0}[0.4|1] * size[0,1,2] ? L is the base
    + d[{1}] * days[0:14:7] {2} / U(b) = s * size + d * days / U(none) = out[-1]"""


@pytest.mark.parametrize(
    ("coding", "weights"),
    [("dummy", [-1.4, 0.6, -0.4, -0.1]), ("effects", [-1.4, 0.6, -1.8, -0.1])],
)
def test_ngenes_priors_are_carried_over_to_the_studys_own_coding(coding, weights):
    model = MODEL.format(coding, "(n,-0.1,0.02)", "")
    stated = read_stated_prior(WAITING, ngene(model))
    assert stated.weights.estimate == pytest.approx(weights)
    assert (stated.weights.se, stated.exact) == (None, True)
    averaged = read_stated_prior(WAITING, ngene(model, "mnl,d,mean"))
    assert averaged.weights.se == pytest.approx([0, 0, 0, 0.02])


def test_a_stated_model_that_the_study_cannot_hold_or_that_cannot_be_read_is_told():
    crossed = MODEL.format("dummy", "n,-0.1,1", "+ i[0.1] * days * size.dummy[1]")
    assert not read_stated_prior(WAITING, ngene(crossed)).exact
    broken = ngene(MODEL.format("dummy", "steep", ""))
    assert "'d[steep]*days[0:14:7]'" in refusal(read_stated_prior, WAITING, broken)
    assert len(read_design(WAITING, broken).numbers) == 12
