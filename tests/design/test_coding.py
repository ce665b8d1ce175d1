"""Terms and the design matrix, against a version that codes one cell at a time."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelwise_design import Coding, ProfileSpace
from panelwise_design.coding import count_terms
from panelwise_design.information import Basis
from tests.design import naive
from tests.support import load_study, make_study

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)


@st.composite
def studies(draw):
    factors = []
    for f in range(draw(st.integers(1, 4))):
        coding = draw(st.sampled_from(["levels", "steps", "linear", "quadratic", "log"]))
        fewest = 3 if coding == "quadratic" else 2
        levels = draw(st.lists(st.integers(1, 2000), min_size=fewest, max_size=4, unique=True))
        if coding in ("levels", "steps") and draw(st.booleans()):
            levels = [f"level {n}" for n in levels]
        factors.append({"id": f"f{f}", "levels": levels, "coding": coding})
    pairs = itertools.combinations([factor["id"] for factor in factors], 2)
    crossed = [draw(st.permutations(pair)) for pair in pairs if draw(st.booleans())]
    kind = draw(st.sampled_from(list(naive.KINDS.values())))
    return make_study(*factors, interactions=crossed, **kind)


def cell_terms(factor, value):
    knots = list(factor.levels) if factor.numeric else list(range(len(factor.levels)))
    value, name = min(max(value, min(knots)), max(knots)), factor.id
    if factor.coding in ("levels", "steps"):
        shares = [np.interp(value, sorted(knots), [k == at for k in sorted(knots)]) for at in knots]
        if factor.coding == "steps":
            return {name: sum(position * share for position, share in enumerate(shares))}
        return {f"{name}={factor.levels[i]}": shares[i] for i in range(1, len(knots))}
    if factor.coding == "quadratic":
        return {name: value, f"{name}^2": value**2}
    return {name: math.log(value) if factor.coding == "log" else value}


def profile_terms(study, profile):
    cells = {f.id: cell_terms(f, value) for f, value in zip(study.factors, profile, strict=True)}
    terms = {term: x for cell in cells.values() for term, x in cell.items()}
    for a, b in study.interactions:
        for (one, x), (other, y) in itertools.product(cells[a].items(), cells[b].items()):
            terms[f"{one}:{other}"] = x * y
    return terms


@seeded
@given(studies(), st.integers(0, 100))
def test_the_matrix_is_that_of_coding_each_cell_at_between_and_beyond_levels(study, seed):
    rng, coding = np.random.default_rng(seed), Coding(study)
    values = study.values(ProfileSpace(study).sample_scenarios(4, rng))
    numeric = [factor.numeric for factor in study.factors]
    values[2:] = np.where(numeric, rng.uniform(-100, 2100, values[2:].shape), values[2:])
    assert len(set(coding.terms)) == len(coding.terms) == count_terms(study)
    for scenario, x in zip(values, coding.matrix(values), strict=True):
        if study.option_names:
            rows = [profile_terms(study, profile) for profile in scenario]
            rows += [{}] if study.opt_out else []
            rows = [row | {f"option={c}": 1} for row, c in zip(rows, study.choices, strict=True)]
        else:
            rows = [profile_terms(study, scenario) | {"constant": 1}]
        assert profile_terms(study, scenario.reshape(-1, len(numeric))[0]).keys() <= {*coding.terms}
        expected = [[row.get(term, 0) for term in coding.terms] for row in rows]
        assert np.allclose(np.atleast_2d(x), expected)


@seeded
@given(studies())
def test_the_columns_of_the_search_are_the_studys_own_in_another_basis(study):
    coding = Coding(study)
    levels = ProfileSpace(study).sample_scenarios(6, np.random.default_rng(0))
    x, basis = coding.matrix(study.values(levels)), Basis(coding)
    expected = x[:, :-1] - x[:, -1:] if study.option_names else x[:, None]
    found = basis.contrasts(levels.reshape(6, -1, len(study.factors))) @ basis.transform
    scale = np.abs(basis.transform).sum(axis=0)
    assert np.allclose(found / scale, expected / scale, atol=1e-12)
    assert not np.tril(basis.transform, -1).any()


def test_terms_are_named_and_ordered_as_written():
    assert Coding(naive.mixed_study(interactions=[["site", "weeks"]])).terms == (
        *("constant", "grams", "grams^2", "weeks", "dose", "lung", "site=East", "site=South"),
        *("site=East:weeks", "site=South:weeks"),
    )


@pytest.mark.parametrize(
    ("kind", "constants"),
    [
        ("three", ()),
        ("opt-out", ("option=Neither",)),
        ("named", ("option=B", "option=C", "option=None")),
    ],
)
def test_only_named_options_and_the_opt_out_have_constants(kind, constants):
    coding = Coding(naive.mixed_study(**naive.KINDS[kind]))
    assert coding.terms[coding.constants] == constants


@pytest.mark.parametrize(("name", "terms"), [("nec", 22), ("nec-levels", 30), ("triage", 11)])
def test_reference_studies_have_their_stated_number_of_weights(name, terms):
    assert len(Coding(load_study(name)).terms) == terms
