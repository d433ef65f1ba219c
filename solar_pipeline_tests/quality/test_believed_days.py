"""Which days a plant of about 10 kW cannot have produced."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.sites import Plant
from solar_pipeline.quality.checks import excluded_at
from solar_pipeline.quality.timeline import to_seconds
from solar_pipeline.quality.validation import plant_sizes, validate
from solar_pipeline_tests.quality.station import SITE, checked, during, rows_at, station

YEAR = station()[["time", "duration", "instant", "source", "ac_power"]]
SUMMER = YEAR[during(YEAR, "2021-05-01", "2021-08-10")].reset_index(drop=True)


def scaled(rows, first, last, factor):
    """The rows with their output multiplied for a period, and the marks of that period."""
    period = during(rows, first, last)
    return rows.assign(ac_power=rows.ac_power * np.where(period, factor, 1)), period


def ruled_out_at(rows, capacity):
    site = SITE.model_copy(update={"plant": Plant(capacity_kw=capacity)})
    return excluded_at(checked(rows, site).readings, "ac_power")


def excluded(rows, capacity):
    return np.isfinite(ruled_out_at(rows, capacity))


@pytest.mark.parametrize("capacity", [None, 11])
@pytest.mark.parametrize("factor", [4, 5, 10, 20])
@pytest.mark.parametrize("month", [6, 11])
def test_a_meter_s_wrong_factor_takes_its_whole_period_and_at_most_one_day_more(capacity, factor, month):
    rows, wrong = scaled(YEAR, f"2021-{month}-01", f"2021-{month + 1}-01", factor)
    found = excluded(rows, capacity)
    assert found[wrong & (rows.ac_power > 0)].mean() > 0.9  # a dull day at either end looks sound
    assert rows.ac_power[~found].max() < 1.5 * YEAR.ac_power.max()
    assert not found[~during(rows, f"2021-{month}-01", f"2021-{month + 1}-02")].any()


def test_a_meter_that_is_mended_after_a_dull_winter_is_believed_again():
    rows, _ = scaled(scaled(YEAR, "2021", "2021-03-15", 0.5)[0], "2021-03-15", "2021-04-15", 10)
    found = excluded(rows, None)
    assert found[during(rows, "2021-03-16", "2021-04-14") & (rows.ac_power > 0)].all()
    assert not found[during(rows, "2021-04-16", "2022")].any()


def test_a_wrong_factor_is_found_in_daily_totals():
    means = YEAR.ac_power.groupby(SITE.dates(YEAR.time)).mean()
    rows, wrong = scaled(rows_at(SITE.utc(means.index), 86400, ac_power=means), "2021-06-01", "2021-07-01", 5)
    found = excluded(rows, 11)
    assert found[wrong].mean() > 0.9 and not found[~wrong].any()


@pytest.mark.parametrize("capacity", [None, 11])
@pytest.mark.parametrize("factor", [1.5, 2])
@pytest.mark.parametrize("first", ["2021-02-01", "2021-04-01", "2021-11-15"])
def test_an_extension_is_believed(capacity, factor, first):
    assert not excluded(scaled(YEAR, first, "2022", factor)[0], capacity).any()


def test_a_large_extension_is_believed_once_its_capacity_is_stated():
    assert not excluded(scaled(YEAR, "2021-06-01", "2022", 5)[0], 55).any()


@pytest.mark.parametrize(("capacity", "factor"), [(None, 1000), (None, 100), (11, 100), (11, 10)])
def test_a_false_start_is_excluded_and_the_days_after_it_are_not(capacity, factor):
    rows, wrong = scaled(SUMMER, "2021-05-01", "2021-05-05", factor)
    found = excluded(rows, capacity)
    assert found[wrong & (rows.ac_power > 0)].all() and not found[~wrong].any()


def test_a_short_record_tells_a_tenfold_meter():
    rows, wrong = scaled(SUMMER[: 20 * 24], "2021-05-16", "2022", 10)
    found = excluded(rows, None)
    assert found[wrong & (rows.ac_power > 0)].all() and not found[~wrong].any()


def test_standby_before_commissioning_does_not_set_the_size():
    standby = np.random.default_rng(0).uniform(0.005, 0.02, len(SUMMER)) * (SUMMER.ac_power > 0)
    rows = SUMMER.assign(ac_power=SUMMER.ac_power.mask(during(SUMMER, "2021", "2021-06-01"), standby))
    assert not excluded(rows, None)[during(rows, "2021-06-02", "2022")].any()


def test_a_record_that_began_under_snow_gives_way_to_the_majority():
    rows, _ = scaled(SUMMER, "2021-05-01", "2021-05-17", 0.05)
    assert not excluded(rows, None)[during(rows, "2021-06-10", "2022")].any()


def test_a_limit_that_held_from_the_start_is_not_the_plant_s_size():
    limited = SUMMER.ac_power.mask(during(SUMMER, "2021", "2021-08-01"), SUMMER.ac_power.clip(upper=2.5))
    assert not excluded(SUMMER.assign(ac_power=limited), None).any()


@pytest.mark.parametrize(("factor", "is_wrong"), [(1000, True), (5, False), (1, False)])
def test_the_first_year_tells_the_unit_of_a_much_later_one(factor, is_wrong):
    first_kw = plant_sizes(SITE, station(start="2018-10-01", days=60), 2018)
    assert 5 < first_kw[0] < 10
    readings = validate(SITE, SUMMER.assign(ac_power=factor * SUMMER.ac_power), 2021, first_kw=first_kw).readings
    assert set(readings.ac_power_flag[readings.ac_power > 0].dropna()) == ({"wrong_unit"} if is_wrong else set())
    assert readings.ac_power_flag[readings.ac_power > 0].notna().all() == is_wrong


def test_a_capacity_in_watts_excludes_no_reading():
    assert not excluded(SUMMER, 11_000).any()


@pytest.mark.parametrize("cut", ["2021-05-09 12:00", "2021-05-12 10:00", "2021-07-10 09:00", "2021-07-12 13:00"])
def test_no_verdict_needs_a_later_reading(cut):
    rows, _ = scaled(scaled(SUMMER, "2021-05-01", "2021-05-05", 100)[0], "2021-07-10", "2021-07-25", 4)
    known = during(rows, "2021", cut)
    in_full, by_then = ruled_out_at(rows, 11)[known], ruled_out_at(rows[known], 11)
    now = to_seconds(pd.Series(SITE.utc([cut])))[0]
    np.testing.assert_array_equal(np.where(in_full <= now, in_full, np.inf), by_then)
