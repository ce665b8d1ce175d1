import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from panelwise.presentation.assessments.records import Recorder
from panelwise_analysis import Assessor, fit
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.condensing import holders_of
from panelwise_analysis.bayes.groups import saved_groups
from panelwise_analysis.bayes.holders import HolderPrior
from panelwise_analysis.bayes.posterior import sample_posterior
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.saved_form import population_of
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.grouping import grouping_of
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import InputError, parse_study
from tests.analysis.answer_sets import make_answers
from tests.centres import CENTRES, SOUTH, centre_answers
from tests.installation import CASE, SMALL, SMALL_WEIGHTS
from tests.short_chains import SHORT, use

STUDY = parse_study(SMALL)
CASES = random_cases(STUDY, 40)
SLOPES = SMALL_WEIGHTS[1:]


@pytest.fixture(scope="module")
def model():
    use(SHORT)
    return fit(STUDY, replace(centre_answers(STUDY, SMALL_WEIGHTS, 30), centres=CENTRES))


def grouped(names, given=None):
    expert = np.repeat(np.arange(len(names)), given or 6)
    answers = make_answers(np.zeros((len(expert), 3)), 0 * expert, expert)
    return grouping_of(replace(answers, centres=tuple(name.strip("?") for name in names)))


@pytest.mark.parametrize(
    ("sizes", "shown", "units", "withheld"),
    [
        ({"a": 5, "b": 5}, "ab", [5, 5], None),
        ({"a": 5, "b": 4, "c": 1}, "a", [1, 4, 5], None),
        ({"a": 6, "?": 5}, "a", [1] * 5 + [6], None),
        ({"a": 12, "b": 5, "c": 1}, "ab", [5, 13], None),
        ({"a": 10, "b": 10, "c": 2, "?": 1}, "ab", [11, 12], None),
        ({"a": 6, "b": 5, "c": 3}, "a", [3, 5, 6], "b"),
    ],
)
def test_neither_a_group_nor_the_rest_of_the_panel_is_under_five(sizes, shown, units, withheld):
    found = grouped("".join(name * size for name, size in sizes.items()))
    assert ("".join(found.shown), found.withheld) == (shown, withheld)
    assert sorted(Counter(found.unit).values()) == units
    rest = (~np.isin(found.unit, list(found.shown.values()))).sum()
    assert rest == 0 or rest >= 5


@pytest.mark.parametrize("names", ["aaaaaaaa", "aaaabbbb", "aaaaaaaab", "????????"])
def test_without_a_group_to_show_the_model_has_no_groups(names):
    assert grouped(names) is None


def test_those_who_hardly_answered_do_not_hide_a_colleague():
    assert list(grouped("aaaaabbbbbcccccc", [30] + [1] * 4 + [30] * 11).shown) == ["c"]


def test_each_centre_has_its_own_share_and_everyone_lies_between(model):
    assessor = Assessor(model)
    everyone = assessor.assess(CASES)
    north, south = (assessor.assess(CASES, group=name) for name in (" north", SOUTH))
    assert (north.group, south.group, everyone.group) == ("North", SOUTH, None)
    for found, constant in ((north, 1.5), (south, -1.5)):
        panel = simulate_panel(STUDY, SMALL_WEIGHTS, 500, constant=constant, leniency_sd=0.3)
        truth = panel.share(CASES)
        error, pooled = (np.abs(own.probability - truth).mean() for own in (found, everyone))
        assert error < pooled / 2
    mixed = (8 * north.probability + 6 * south.probability) / 14
    assert everyone.probability == pytest.approx(mixed, abs=0.03)
    assert (model.fit.cluster, model.fit.clusters) == ("expert", 14)


def test_the_saved_group_gives_what_all_its_draws_do(model):
    answers = replace(centre_answers(STUDY, SMALL_WEIGHTS, 30), centres=CENTRES)
    basis = EffectBasis(STUDY)
    exact = HYPERPARAMETERS.model_copy(update={"most_unmodelled": 0})
    posterior = sample_posterior(Prior(basis, constants=exact), answers)
    groups = saved_groups(
        posterior.target.prior,
        *(posterior.grouping, posterior.draws, posterior.condensed, posterior.of_groups),
    )
    model = model.model_copy(update={"groups": groups})
    found, (gaps, holders) = posterior.condensed, posterior.of_groups
    for g, name in enumerate(posterior.grouping.shown):
        own = replace(found.structure, holders=holders_of(posterior.draws.vetoes, holders[:, g]))
        own = found._replace(effects=found.effects + gaps[:, g], structure=own)
        shares = population_of(basis, own, posterior.draws.sds[:, 0] ** 2).probabilities(CASES)[
            :, 1
        ]
        saved = Assessor(model).assess(CASES, group=name)
        assert saved.probability == pytest.approx(shares.mean(axis=1), abs=0.025)
        ends = np.quantile(shares, [0.025, 0.975], axis=1)
        # The doubt about unlikely patterns is spread over all cases. In a small study that shows.
        assert 0.95 < (saved.high - saved.low).mean() / np.diff(ends, axis=0).mean() < 1.3


def test_a_small_or_unknown_group_gets_everyones_share_and_is_not_in_the_file(model):
    assert "Hamlet" not in model.model_dump_json()
    assert len(json.dumps(model.groups[0].model_dump())) < len(model.model_dump_json()) / 10
    recorder = Recorder(parse_model(model.model_dump(mode="json")))
    everyone = recorder.assess(CASE)
    assert not {"group", "everyone"} & set(everyone)
    for name in ("Hamlet", "Atlantis"):
        found = recorder.for_group(name).assess(CASE)
        assert (found["group"], found["low"]) == (None, everyone["low"])
        assert f"none for “{name}”" in found["statement"]


def test_an_update_ends_the_groups_and_says_so(model):
    updated = update_model(model, CASES, np.ones(len(CASES), dtype=int))
    assert (updated.groups, updated.notes[-2].code) == ([], "groups_dropped")
    assert "any other group" in Recorder(updated).for_group("North").assess(CASE)["statement"]


@pytest.mark.parametrize(
    "damage",
    [{"mean": [0]}, {"root": [[1]]}, {"slopes": []}, {"holders": [[2]]}, {"mean": [1e99] * 5}],
)
def test_a_damaged_group_is_refused(model, damage):
    document = model.model_dump(mode="json")
    document["groups"][0] |= damage
    with pytest.raises(InputError, match="'North'"):
        parse_model(document)


@pytest.mark.parametrize(
    ("keys", "weights"),
    [
        ({"response": {"kind": "yes_no", "certainty": True}}, [1.5, 3, 4.5, *SLOPES]),
        ({"response": {"kind": "scale", "answers": [*range(1, 10)]}}, [*np.arange(8) / 2, *SLOPES]),
        ({"response": {"kind": "number", "low": 0, "high": 50}}, [-3, 1.5, *SLOPES]),
        ({"response": {"kind": "choice", "answers": [*"ABC"]}}, SMALL_WEIGHTS.repeat(2)),
        ({"options": 2, "opt_out": "Neither"}, [0, *SLOPES]),
    ],
)
def test_every_kind_of_answer_has_a_share_for_each_centre(keys, weights):
    study = parse_study(SMALL | keys)
    answers = replace(centre_answers(study, np.array(weights, dtype=float)), groups=CENTRES)
    recorder = Recorder(fit_bayes(study, answers).saved(study))
    known = [CASE, CASE | {"age": 50}] if study.option_names else CASE
    unknown = [CASE, CASE | {"age": None}] if study.option_names else CASE | {"fever": None}
    for case in (known, unknown):
        whole = recorder.assess(case)
        north, south = (recorder.for_group(name).assess(case) for name in ("North", SOUTH))
        name = recorder.display.figure_name
        if study.kind.graded:
            assert south[name] < whole[name] == north["everyone"][name] < north[name]
        else:
            each = "options" if study.option_names else "answers"
            at = -1 if study.option_names else 0
            assert north[each][at][name] < whole[each][at][name] < south[each][at][name]
            assert south["everyone"][each][at][name] == whole[each][at][name]
            assert south["everyone"].get("answer") == south.get("answer")
        assert south["low"] < south[name] < south["high"]
        assert f"“{SOUTH}”" in south["statement"]
    table = (own := recorder.for_group("North")).table(own.in_time(own.reader.one(unknown)))
    assert len({len(cells) for cells in table.values()}) == 1
    assert (table["group"][0], f"everyone_{name}" in table) == ("North", True)


def test_a_veto_that_one_centre_holds_is_that_centres():
    study = parse_study(SMALL)
    answers = simulate_panel(study, SMALL_WEIGHTS, 21, constant=1).answer(random_cases(study, 40))
    vetoed = (answers.values[:, 0] == 80) & (answers.values[:, 1] == 1)
    choice = np.where(vetoed & (answers.expert < 7), 0, answers.choice)
    answers = replace(answers, choice=choice, centres=tuple("a" * 7 + "b" * 7 + "c" * 7))
    recorder = Recorder(fit_bayes(study, answers).saved(study))
    holds, other = (recorder.for_group(g).assess(CASE | {"age": 80}) for g in "ab")
    assert holds["probability"] < 0.25
    assert other["probability"] > 0.8
    assert [one["kind"] for one in holds["patterns"]] == ["veto"]
    assert "patterns" not in other


def test_who_holds_a_veto_is_drawn_as_its_density_says():
    prior, rng = HolderPrior(HYPERPARAMETERS, np.array([0, 0, 1])), np.random.default_rng(0)
    gain = np.tile([1.0, 0.0, -2.0], (40_000, 1))
    holders, holds = prior.draw(prior.by_setting(gain), gain, rng)
    states, counts = np.unique(np.column_stack([holders, holds]), axis=0, return_counts=True)
    wanted = np.exp(prior.log_density(states[:, 0], states[:, 1:] > 0) + states[:, 1:] @ gain[0])
    assert counts / counts.sum() == pytest.approx(wanted / wanted.sum(), abs=0.005)
    shares = prior.group_shares(holders, holds, rng).mean(axis=0)
    assert shares[0] > shares[1] + 0.05
