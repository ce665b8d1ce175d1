"""From FHIR resources to a case, without the server."""

import copy
from datetime import UTC, date, datetime, timedelta

import pytest
from fhirclient.models.fhirabstractbase import FHIRValidationError

from panelwise.core.errors import MissingDataError
from panelwise.features.cds.fhir import Patient
from panelwise.features.cds.patients import age_of
from panelwise.features.cds.prefetch import read_record
from panelwise.features.cds.readings import Gap
from panelwise.features.cds.units import convert
from panelwise_design import InputError, parse_study
from tests.service import records as r
from tests.service.records import bundle, condition, patient, weight

STUDY = parse_study(r.STUDY)
OTHER = {"reference": "Patient/xp1"}
NEXT = [{"relation": "next", "url": "urn:example:more"}]
MODIFIED = [{"url": "urn:example:not-so", "valueBoolean": True}]
OLDER = weight(700, hours=9)


def outcome(severity="error", code="timeout"):
    return r.valid("OperationOutcome", issue=[{"severity": severity, "code": code}])


def ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat(timespec="seconds")


def day_of(observation):
    return f"{datetime.fromisoformat(observation['effectiveDateTime']).astimezone():%Y-%m-%d}"


def undated(**fields):
    return weight(800, effectiveDateTime=None, **fields)


def with_feed(**feed):
    document = copy.deepcopy(r.STUDY)
    document["factors"][0]["feed"] |= feed
    return parse_study(document)


def values(study=STUDY, **changes):
    found = read_record(study, study.patients, "p1", r.prefetch(**changes), datetime.now(UTC))
    return found and [reading.value for reading in found]


def test_the_independent_library_does_refuse_what_is_not_fhir():
    with pytest.raises(FHIRValidationError):
        bundle({"resourceType": "Observation", "valueQuantiti": {}})


def test_each_kind_of_feed_gives_its_factors_value():
    assert values() == [1250, "7–21 days", "Girl", "Good"]
    changed = values(patient=patient(6, gender="male"), factor_scan=r.scan(valueBoolean=False))
    assert changed == [1250, "0–7 days", "Boy", "Bad"]
    assert values(patient=patient(30, gender="unknown"))[1:3] == [Gap.OUTSIDE, Gap.NO_DATA]


@pytest.mark.parametrize(
    ("found", "value"),
    [
        (bundle(weight(700, hours=9), weight(800, hours=2), weight(600, hours=5)), 800),
        (bundle(weight(700, hours=9), weight(800, status="entered-in-error")), 700),
        (bundle(weight(700, hours=9), weight(800, subject=OTHER)), 700),
        (bundle(weight(700, hours=9), weight(800, hours=-5)), Gap.UNDATED),
        (
            bundle(
                weight(700, hours=9), weight(8, valueQuantity=None, dataAbsentReason={"text": "x"})
            ),
            Gap.NO_VALUE,
        ),
        (weight(800, subject={"reference": "https://example.org/Patient/p1/_history/2"}), 800),
        (weight(0, valueQuantity={"value": 800, "unit": "g"}), 800),
        (weight(0, valueQuantity=r.quantity(0.8, "kg") | {"unit": "g"}), 800),
        (weight(2, "[lb_av]"), 907.18474),
        (
            weight(
                0,
                valueQuantity=None,
                component=[{k: weight(900)[k] for k in ("code", "valueQuantity")}],
            ),
            900,
        ),
        (bundle(weight(700, hours=9), weight(800, "mL")), Gap.UNIT),
        (weight(0, valueQuantity={"value": 800}), Gap.UNIT),
        (weight(0, valueQuantity={"value": 800, "unit": "gr"}), Gap.UNIT),
        (weight(0, valueQuantity=r.quantity(800, "g", system="urn:example:local")), Gap.UNIT),
        (weight(0, valueQuantity=r.quantity(800, "g", comparator="<")), Gap.UNREADABLE),
        (weight(800) | {"valueQuantity": "800 g"}, Gap.UNREADABLE),
        (weight(0.8), Gap.OUTSIDE),
        (weight(800, hours=49), Gap.TOO_OLD),
        (weight(800, effectiveDateTime="2027-01"), Gap.UNDATED),
        (bundle(weight(700), weight(800)), Gap.CONFLICT),
        (bundle(weight(700, hours=9), weight(800), link=NEXT), Gap.CONFLICT),
        (bundle(weight(800), weight(700, hours=9), link=NEXT), 800),
        (bundle(r.scan()), Gap.NO_DATA),
        (None, Gap.NO_DATA),
        (bundle(outcome("warning", "not-found")), Gap.NO_DATA),
        (outcome(), Gap.NOT_FETCHED),
        ({}, Gap.NOT_FETCHED),
        (bundle(OLDER, outcome()), Gap.NOT_FETCHED),
        (bundle(OLDER, outcome("warning", "incomplete")), Gap.NOT_FETCHED),
        (bundle(OLDER, link=[{"relation": "previous", "url": "urn:example:1"}]), Gap.NOT_FETCHED),
        (bundle(weight(800, status="cancelled"), link=NEXT), Gap.NOT_FETCHED),
        (bundle(OLDER, weight(800), total=30), Gap.CONFLICT),
        (
            bundle(OLDER, link=[*NEXT, {"relation": "self", "url": "Observation?code=1"}]),
            Gap.CONFLICT,
        ),
        (bundle(OLDER, weight(800, status="registered")), 700),
        (bundle(OLDER, weight(800, focus=[OTHER])), 700),
        (bundle(OLDER, weight(800, status="unknown")), Gap.UNREADABLE),
        (bundle(OLDER, weight(800, subject={"identifier": {"value": "7"}})), Gap.UNREADABLE),
        (bundle(OLDER, weight(800, modifierExtension=MODIFIED)), Gap.UNREADABLE),
        (bundle(OLDER, undated()), Gap.UNDATED),
        (bundle(OLDER, undated(issued=ago(1))), Gap.UNDATED),
        (bundle(OLDER, undated(issued=ago(20))), 700),
        (bundle(OLDER, weight(800, effectiveDateTime="2020")), 700),
        (bundle(OLDER, undated(effectivePeriod={"start": ago(20), "end": ago(-3)})), 800),
        (bundle(OLDER, weight(800, effectiveDateTime=day_of(OLDER))), Gap.CONFLICT),
        (weight(0, valueQuantity=r.quantity(500, "g", comparator="<")), Gap.OUTSIDE),
        (weight(0, valueQuantity=r.quantity(500, "g", comparator="<=")), Gap.UNREADABLE),
        (weight(0, valueQuantity=r.quantity(2, "kg", comparator=">")), Gap.OUTSIDE),
    ],
)
def test_the_newest_valid_observation_wins_or_the_reason_is_given(found, value):
    assert values(factor_weight=found)[0] == value


@pytest.mark.parametrize(
    "changes",
    [
        {"patient": patient(91)},
        {"patient": patient(birthDate=str(date.today().year))},
        {"patient": patient(deceasedBoolean=True)},
        {"conditions": None},
        {"conditions": bundle(condition("38341003"))},
        {"conditions": bundle(condition(status="resolved"))},
        {"conditions": bundle(condition(clinicalStatus=None, abatementDateTime="2020-01-01"))},
        {"conditions": bundle(condition(subject=OTHER))},
        {"conditions": bundle(condition(verificationStatus=r.concept("urn:example:s", "refuted")))},
    ],
)
def test_a_patient_whom_the_study_is_not_for_has_no_case(changes):
    assert values(**changes) is None


@pytest.mark.parametrize(
    ("feed", "alone", "with_part", "part_alone"),
    [
        ({"codes": "loinc|29463-7", "part": "loinc|8339-4"}, Gap.NO_VALUE, 600, 600),
        ({"codes": "loinc|29463-7, loinc|8339-4"}, Gap.AMBIGUOUS, 600, Gap.AMBIGUOUS),
        ({"codes": "loinc|8339-4, loinc|29463-7"}, Gap.AMBIGUOUS, 600, Gap.AMBIGUOUS),
        ({"codes": "loinc|29463-7, loinc|8339-4", "part": "none"}, 900, 600, 600),
        ({"codes": "loinc|29463-7"}, 900, 900, Gap.NO_DATA),
    ],
)
def test_a_panels_own_value_never_passes_for_its_parts(feed, alone, with_part, part_alone):
    part = {"code": r.concept(r.LOINC, "8339-4"), "valueQuantity": r.quantity(600, "g")}
    given = weight(900), weight(900, component=[part]), r.observation(**part)
    read = [values(with_feed(**feed), factor_weight=found)[0] for found in given]
    assert read == [alone, with_part, part_alone]


def test_the_unit_of_a_factor_is_not_taken_for_that_of_its_ranges():
    study = with_feed(unit="kg", levels=[{"level": "1500", "at_least": 1}])
    found = weight(0, valueQuantity={"value": 600, "unit": "g"})
    assert values(study, factor_weight=found)[0] == Gap.UNIT


def test_a_key_that_was_left_out_is_not_a_value_that_the_record_lacks():
    given = {key: found for key, found in r.prefetch().items() if key != "factor_weight"}
    first, *_ = read_record(STUDY, STUDY.patients, "p1", given, datetime.now(UTC))
    assert first.value == Gap.NOT_FETCHED


@pytest.mark.parametrize(
    ("entries", "fields"),
    [
        ([condition("38341003")], {"link": NEXT}),
        ([condition("38341003")], {"total": 9}),
        ([outcome()], {}),
        ([condition(subject={"identifier": {"value": "7"}})], {}),
        ([condition(modifierExtension=MODIFIED)], {}),
    ],
)
def test_an_incomplete_list_of_conditions_can_rule_a_patient_in_but_not_out(entries, fields):
    with pytest.raises(MissingDataError):
        values(conditions=bundle(*entries, **fields))
    assert values(conditions=bundle(*entries, condition(), **fields))[0] == 1250


def test_an_age_counts_completed_units():
    born = Patient(id="p", birthDate="2009-03-01")
    assert [age_of(born, "a", date(2027, *day)) for day in ((2, 28), (3, 1))] == [17, 18]
    assert [age_of(born, unit, date(2009, 4, 30)) for unit in ("d", "wk", "mo")] == [60, 8, 1]


def test_conversions_agree_with_an_independent_ucum_library():
    from ucumvert import PintUcumRegistry

    registry = PintUcumRegistry()
    pairs = (
        "kg:g [lb_av]:kg [oz_av]:g [in_i]:cm [ft_i]:m d:wk a:mo h:min [degF]:Cel K:[degF] "
        "mg/dL:g/L ng/mL:ug/l umol/L:mmol/L 10*9/L:/uL 10*3/mm3:10*9/L kPa:mm[Hg] cm[H2O]:mbar "
        "ug/kg/min:mg/kg/h {beats}/min:/s kg/m2:g/cm2 [IU]/mL:[iU]/L"
    )
    for given, wanted in (pair.split(":") for pair in pairs.split()):
        old, new = registry.from_ucum(given), registry.from_ucum(wanted)
        expected = registry.Quantity(7 * old.magnitude, old.units).m_as(new.units) / new.magnitude
        assert convert(7, given, wanted) == pytest.approx(expected, rel=1e-6), given


@pytest.mark.parametrize(
    "pair",
    ["mg/dL:mmol/L", "mmol/mol:%", "1:%", "meq/L:mmol/L", "mL/min/{1.73_m2}:mL/min", "G:g", ":1"],
)
def test_units_that_depend_on_what_was_measured_are_not_converted(pair):
    assert convert(1, *pair.split(":")) is None


@pytest.mark.parametrize(
    ("factor", "change", "message"),
    [
        (0, {"unit": None}, "factors[0].feed.unit: give the UCUM code"),
        (0, {"max_age": None}, "factors[0].feed.max_age: say how old"),
        (0, {"max_age": "soon"}, "such as 24 hours"),
        (0, {"codes": "29463-7"}, "lacks its system"),
        (0, {"code": "x"}, "Did you mean 'codes'"),
        (1, {"unit": "days"}, "a (years), mo, wk or d"),
        (1, {"levels": []}, "factors[1].feed.levels: say which"),
        (
            1,
            {"levels": [{"level": "0–7 days", "below": 8}, {"level": "7–21 days", "at_least": 7}]},
            "both",
        ),
        (2, {"levels": [{"level": "Gril", "codes": "female"}]}, "levels[0].level: 'Gril'"),
        (2, {"levels": [{"level": "Girl", "codes": "F"}]}, "female, male"),
    ],
)
def test_a_fault_in_a_feed_is_named(factor, change, message):
    study = copy.deepcopy(r.STUDY)
    study["factors"][factor]["feed"] |= change
    with pytest.raises(InputError) as error:
        parse_study(study)
    assert message in str(error.value)


def test_a_study_must_say_whom_it_is_for():
    with pytest.raises(InputError, match="everyone"):
        parse_study(r.STUDY | {"patients": {}})
