"""What the site file says of a plant holds in every forecast, is taken out of the past, and counts once."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.availability import was_available
from solar_pipeline.condition.delivery import as_declared
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import load_yaml
from solar_pipeline.core.sites import parse_site
from solar_pipeline.evaluation.monitoring import producing
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations.findings import site_findings
from solar_pipeline.stages.estimates import estimates
from solar_pipeline_tests.bad_nights import (
    DAY,
    HOUR,
    MEASURED,
    NO_CAPACITY,
    NOW,
    clean,
    night,
    with_features,
    with_power,
)
from solar_pipeline_tests.synthetic_site import SITE_FILE

DAWN = pd.Timestamp("2023-06-15 01:00Z")
NOTHING = pd.DataFrame()
QUANTILES = [f"q{level:02}" for level in range(5, 100, 5)]


def site_file(plant="", availability=""):
    return SITE_FILE.replace("100}", f"100, {plant}}}") + f"availability: [{availability}]"


def assessed(measured, text=SITE_FILE):
    return Assessment.of(plant_days(parse_site("plant", text), measured.set_index("time"), NOTHING, NOTHING))


def pasted(text, advice):
    """The site file after doing as the advice says."""
    given = load_yaml(text)
    if first := re.search(r"set `plant.capacity_kw` to ([\d.]+)", advice):
        given["plant"] = {"capacity_kw": float(first[1])}
    block = given.setdefault("plant", {}) if "`plant.changes`" in advice else given
    key = "changes" if "`plant.changes`" in advice else "availability"
    block[key] = [*block.get(key, []), *load_yaml("\n".join(re.findall(r"`(- .*?)`", advice)))]
    return yaml.safe_dump(given)


@pytest.mark.parametrize(
    ("since", "until", "meant"),
    [
        ("2024-06-02 08:00", "'2024-06-02 14:30'", ("06-02 06:00", "06-02 12:30")),
        ("2024-06-02 8:00:00", "2024-06-02T24:00", ("06-02 06:00", "06-02 22:00")),
        ("2024-06-02", "2024-06-02", ("06-01 22:00", "06-02 22:00")),
        ("2024-06-02T08:00:00Z", "2024-06-02 14:00+03:00", ("06-02 08:00", "06-02 11:00")),
        ("2024-03-31 02:30", "2024/4/1", ("03-31 01:00", "04-01 22:00")),  # the clocks skip from 02:00 to 03:00
    ],
)
def test_times_are_read_as_typed_on_the_site_s_clock(since, until, meant):
    site = parse_site("plant", site_file(availability=f"{{from: {since}, until: {until}, share: 0}}"))
    assert tuple(f"{times[0]:%m-%d %H:%M}" for times in site.availability_spans()) == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (site_file(availability="{from: 2024-06-03, until: 2024-06-01, share: 0}"), "2024-06-03 00:00 must end later"),
        (
            site_file(availability="{from: 2024-06-05, share: 0}, {from: 2024-06-01, until: 2024-06-05, limit_kw: 9}"),
            "from 2024-06-05 00:00 overlaps the one from 2024-06-01",
        ),
        (site_file(availability="{from: 2024-06-01, share: 0}, {from: 2025-01-01, share: 0}"), "has no `until`"),
        (site_file(availability="{from: 2024-06-01, share: 50}"), "between 0 and 1"),
        (site_file(availability="{from: 2024-06-01}"), "give the `share`"),
        (site_file(availability="{from: 02.06.2024, share: 0}"), "write a date as"),
        (site_file(availability="{from: '2024-02-30 08:00', share: 0}"), "no such time"),
        (site_file(availability="{from: 2024-06-01, to: 2024-06-02, share: 0}"), "unknown key 'to'"),
        (site_file("changes: [{from: 2024-06-01}]"), "say what changed"),
        (site_file("changes: [{from: 2024-06-01, tilt: 5}, {from: 2024-06-01, tilt: 9}]"), "two entries set tilt"),
        (NO_CAPACITY + "plant: {changes: [{from: 2024-06-01, capacity_kw: 5}]}", "the capacity before the change"),
        (site_file("mount: roof"), "'fixed' or 'tracker'"),
    ],
)
def test_a_wrong_declaration_names_the_cause(text, message):
    with pytest.raises(SiteError, match=message):
        parse_site("plant", text)


@pytest.mark.parametrize(
    ("entry", "minutes", "delivered"),
    [
        ("share: 0", 15, [80, 40, 0, 80]),
        ("share: 0", 60, [50]),
        ("limit_kw: 20", 30, [65, 50]),
        ("share: 0.5, limit_kw: 30", 60, [80 - 50 * 22.5 / 60]),
    ],
)
def test_an_interval_that_is_partly_covered_loses_that_part(entry, minutes, delivered):
    """An even 80 kW in the hour around the sun's highest, of which 22.5 minutes are covered."""
    site = parse_site(
        "plant", site_file(availability=f"{{from: 2023-06-16 14:07:30, until: 2023-06-16 14:30, {entry}}}")
    )
    starts = pd.date_range("2023-06-16 11:45Z", periods=len(delivered), freq=f"{minutes}min")
    rows = pd.DataFrame({"valid_at": starts, "valid_until": starts + pd.Timedelta(minutes=minutes), "scale": 100})
    assert as_declared(site, rows, np.full((len(rows), 1), 80.0))[:, 0] == pytest.approx(delivered, rel=0.005)


def test_an_outage_tomorrow_is_in_the_hours_and_in_the_week():
    text = site_file(
        availability="{from: 2023-06-16 08:00, until: 2023-06-16 14:30, share: 0},"
        "{from: 2023-06-18, until: 2023-06-19, share: 0}"
    )
    down = night(site_file=text)
    hours, sound = (each.hours[~each.hours.total].set_index("valid_at") for each in (down, clean()))
    assert (hours.loc["2023-06-16 06:00Z":"2023-06-16 11:00Z", ["mean", *QUANTILES]] == 0).all(axis=None)
    assert hours["mean"]["2023-06-16 12:00Z"] == pytest.approx(sound["mean"]["2023-06-16 12:00Z"] / 2, rel=0.02)
    pd.testing.assert_frame_equal(*(rows.loc["2023-06-16 13:00Z":, QUANTILES] for rows in (hours, sound)))
    assert down.shares_of(clean())[1] == pytest.approx(4.5 / 7, rel=0.03)  # and half of tomorrow's sun
    assert down.findings.empty and down.health.passed


def test_an_extension_and_a_limit_that_begin_tomorrow_shape_each_quantile():
    grown = night(site_file=site_file("changes: [{from: 2023-06-16, capacity_kw: 150, export_limit_kw: 90}]"))
    hours, sound = (each.hours[~each.hours.total] for each in (grown, clean()))
    expected = (1.5 * sound[QUANTILES]).clip(upper=90)
    assert hours[QUANTILES].to_numpy() == pytest.approx(expected.to_numpy())
    assert hours["mean"].sum() == pytest.approx(expected.mean(axis=1).sum(), rel=0.01)


def test_a_declared_past_is_learned_as_the_plant_without_it_and_raises_no_alarm():
    measured = with_power(lambda power: 1.5 * power, DAWN - 3 * DAY)
    measured = with_power(lambda power: power.clip(upper=35), DAWN - 45 * DAY, DAWN - 20 * DAY, measured)
    measured = with_power(lambda power: 0.5 * power, DAWN - 20 * DAY, DAWN - 8 * DAY, measured)
    measured = with_power(lambda power: 0, DAWN - 8 * DAY, DAWN - 3 * DAY, measured)
    text = site_file(
        "changes: [{from: 2023-06-12, capacity_kw: 150}]",
        "{from: 2023-05-01, until: 2023-05-25, limit_kw: 35}, {from: 2023-05-26, until: 2023-06-06, share: 0.5},"
        "{from: 2023-06-07, until: 2023-06-11, share: 0}",
    )
    changed = night(measured, site_file=text)
    assert changed.shares_of(clean()) == pytest.approx((1.5, 1.5), rel=0.06)
    assert changed.findings.empty and changed.health.passed


def test_an_outage_that_is_declared_only_from_its_third_day_ends_when_that_says():
    measured = with_power(lambda power: 0, DAWN - 4 * DAY)
    text = site_file(availability="{from: 2023-06-13, until: 2023-06-15, share: 0}")
    condition = assessed(measured, text).condition()
    assert condition.passing_share.iloc[-5:].tolist() == [0, 0, 1, 1, 1] and producing(condition, NOW).passed


@pytest.mark.parametrize("entry", ["share: 0", "limit_kw: 10"])
def test_a_plant_that_was_held_back_from_its_first_day_is_forecast_in_full_afterwards(entry):
    young = MEASURED[MEASURED.time > NOW - 25 * DAY]
    held = young.assign(ac_power=young.ac_power.clip(upper=float(entry.split()[1])))
    freed = night(held, site_file=site_file(availability=f"{{from: 2023-05-01, until: 2023-06-15, {entry}}}"))
    assert 0.7 < freed.shares_of(clean())[0] < 1.3 and freed.findings.empty


@pytest.mark.parametrize(("sensors", "within"), [(["ghi"], 0.04), ([], 0.2)])
def test_hours_at_a_limit_are_a_lower_bound_and_no_cloud(sensors, within):
    limited = with_power(lambda power: power.clip(upper=50), DAWN - 30 * DAY)
    text = site_file("changes: [{from: 2023-05-16, export_limit_kw: 50}]")
    hours = assessed(limited[["time", "ac_power", *sensors]], text).potential().set_index("time")
    capped = hours[hours.ac_power == 50]
    possible = MEASURED.set_index("time").ac_power[capped.index]
    assert capped.set_aside_at.isna().all() and possible.mean() > 63
    assert capped.potential.mean() == pytest.approx(possible.mean(), rel=within)


def test_a_limit_counts_once_at_a_plant_with_daily_totals_alone():
    site = parse_site("plant", site_file("export_limit_kw: 50, tilt: 0"))
    hours = MEASURED[MEASURED.time < DAWN].set_index("time").ac_power
    made, possible = (kw.groupby(site.utc(site.dates(kw.index))).sum() for kw in (hours.clip(upper=50), hours))
    plant = Assessment.of(plant_days(site, NOTHING, made.to_frame("energy"), NOTHING))
    assert made.sum() < 0.9 * possible.sum()
    assert plant.potential().potential.sum() == pytest.approx(possible.sum(), rel=0.04)


def test_the_estimate_follows_what_is_declared(tmp_path):
    measured = with_power(lambda power: power.clip(upper=45), DAWN - 20 * DAY, DAWN - 10 * DAY)
    measured = with_power(lambda power: 0.5 * power, DAWN - 10 * DAY, measured=measured)
    text = site_file("tilt: 0", "{from: 2023-05-26, until: 2023-06-04, limit_kw: 45}, {from: 2023-06-05, share: 0.5}")
    lake, site = with_features(tmp_path, measured, None, text + "\nestimate: {settings: {rounds: 30, centres: 50}}")
    estimates(lake, site)
    for target in ("ac_power", "energy"):
        rows = lake.read(Part("estimates", "plant", target)).set_index("valid_at").dropna(subset="observed")
        for first in (DAWN - 20 * DAY, DAWN - 10 * DAY):
            sums = rows.loc[first : first + 9 * DAY, ["mean", "observed"]].sum()
            assert sums["mean"] == pytest.approx(sums.observed, rel=0.06)


UNDECLARED = {
    "outage": ("outage", lambda power: 0, DAWN - 20.6 * DAY, DAWN - 17.5 * DAY, SITE_FILE),
    "curtailment": ("curtailment", lambda power: 20, NOW - 9 * DAY, NOW - 9 * DAY + 4 * HOUR, SITE_FILE),
    "limit": ("export_limit", lambda power: power.clip(upper=41.3), DAWN - 20 * DAY, NOW, SITE_FILE),
    "lifted limit": ("export_limit", lambda power: power.clip(upper=40), DAWN - 40 * DAY, DAWN - 20 * DAY, SITE_FILE),
    "loss": ("low_output", lambda power: 0.5 * power, DAWN - 20 * DAY, DAWN - 15 * DAY, SITE_FILE),
    "reduction": ("capacity_step", lambda power: 0.5 * power, DAWN - 20 * DAY, NOW, SITE_FILE),
    "extension": ("capacity_step", lambda power: 1.5 * power, DAWN - 20 * DAY, NOW, SITE_FILE),
    "no capacity": ("capacity_step", lambda power: 1.5 * power, DAWN - 20 * DAY, NOW, NO_CAPACITY),
    "updated": ("capacity_step", lambda power: 1.5 * power, DAWN - 20 * DAY, NOW, SITE_FILE.replace("100", "150")),
}


@pytest.mark.parametrize("case", UNDECLARED)
def test_what_nobody_declared_is_named_within_a_week_and_its_line_silences_it(case):
    check, change, first, last, text = UNDECLARED[case]
    measured = with_power(change, first, last)
    (early,) = findings(assessed(measured[measured.time < first + 7 * DAY], text)).itertuples()
    assert abs(early.first - first) < 2 * DAY

    (found,) = findings(assessed(measured, text)).itertuples()
    assert found.check == check
    declared = pasted(text, found.advice)
    plant = assessed(measured, declared)
    assert findings(plant).empty and producing(plant.condition(), NOW).passed
    assert plant.condition().level.iloc[-1] == 1
    if check == "capacity_step":
        assert parse_site("plant", declared).plant.changes[0].capacity_kw == pytest.approx(change(100), rel=0.12)


@pytest.mark.parametrize("text", [SITE_FILE, NO_CAPACITY], ids=["with a capacity", "without"])
def test_a_limit_that_held_from_the_first_day_is_no_extension_once_lifted(text):
    measured = with_power(lambda power: power.clip(upper=35), MEASURED.time.min(), DAWN - 12 * DAY)
    plant = assessed(measured, text)
    assert list(findings(plant).check) == ["export_limit"]
    assert (plant.condition().level == 1).all() and (plant.condition().output_share > 0.7).all()
    if text == SITE_FILE:
        assert night(measured).shares_of(clean()) == pytest.approx((1, 1), rel=0.12)


def test_an_inverter_s_clipping_is_no_limit():
    assert findings(assessed(with_power(lambda power: power.clip(upper=68), MEASURED.time.min()))).empty


def test_a_plant_is_unavailable_where_that_is_declared_or_found():
    text = site_file("export_limit_kw: 70", "{from: 2023-06-10 12:15, until: 2023-06-10 12:30, limit_kw: 5}")
    text += "\nexclude: [{first: 2023-06-11, last: 2023-06-11}]"
    plant = assessed(with_power(lambda power: 0, NOW - 3 * DAY, NOW - 3 * DAY + 4 * HOUR), text)
    site, potential = plant.days.site, plant.potential()
    days = site.utc(pd.date_range("2023-06-09", "2023-06-14"))
    assert was_available(site, potential, days[:-1], days[1:]).tolist() == [True, False, False, False, True]
    quarters = pd.date_range("2023-06-10 10:00Z", periods=4, freq="15min")
    assert was_available(site, potential, quarters[:-1], quarters[1:]).tolist() == [True, False, True]


def test_exclude_on_a_day_to_come_points_to_availability(tmp_path):
    text = SITE_FILE + "exclude: [{first: 2023-01-01, last: 2023-01-02}, {first: 2190-06-02, last: 2190-06-03}]"
    (found,) = site_findings(Lake(tmp_path), parse_site("plant", text)).itertuples()
    assert found.severity == "warning" and "changes no forecast" in found.message
    starts, ends = parse_site("plant", pasted(SITE_FILE, found.advice)).availability_spans()
    assert ends[0] - starts[0] == 2 * DAY
