import numpy as np
import pandas as pd
import pytest

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly, to_hours
from solar_pipeline.core.sites import Site
from solar_pipeline_tests.quality.station import SITE, during, rows_at, station


def every(minutes, count, start="2021-06-01 12:00"):
    return pd.date_range(start, periods=count, freq=f"{minutes}min", tz="UTC")


def days_of(rows, site=SITE):
    return daily(site, hourly(site, rows), rows).set_index("date")


def test_means_are_weighted_by_their_length_when_the_step_changes():
    rows = pd.concat([rows_at(every(10, 3), 600, ghi=100), rows_at(every(30, 1, "2021-06-01 12:30"), 1800, ghi=300)])
    assert to_hours(rows, "UTC")["ghi"].tolist() == [200]


def test_instants_follow_the_trapezoid_rule():
    rows = rows_at(every(30, 5), 1800, instant=True, ghi=[0, 100, 400, 400, 0])
    assert to_hours(rows, "UTC")["ghi"].tolist() == [150, 300]


def test_no_instant_after_the_hour_is_used():
    rows = rows_at(every(180, 2), 10800, instant=True, temp_air=[0, 30])
    assert to_hours(rows, "UTC")["temp_air"].tolist()[:3] == [0, 0, 25]


def test_each_quantity_combines_in_its_own_way():
    columns = {"wind_direction": [350, 20], "wind_gust": [3, 9], "precipitation": [1, 2], "soil": [1, 2]}
    hour = to_hours(rows_at(every(30, 2), 1800, **columns), "UTC").iloc[0]
    assert hour[list(columns)].tolist() == pytest.approx([5, 9, 3, 1.5])


def test_hours_follow_a_half_hour_zone():
    hours = to_hours(rows_at(every(30, 4), 1800, ghi=[1, 2, 4, 8]), "Asia/Kolkata")
    assert hours.values.tolist() == [[pd.Timestamp("2021-06-01 12:30Z"), 3]]


def test_half_an_hour_does_not_stand_for_an_hour():
    assert to_hours(rows_at(every(10, 3), 600, ghi=500), "UTC").empty


def test_a_sensor_on_a_slower_step_fills_its_hours():
    rows = rows_at(every(1, 180), 60, ghi=1, temp_air=np.where(np.arange(180) % 15 == 14, 20, np.nan))
    assert to_hours(rows, "UTC")["temp_air"].tolist()[1:] == [20, 20]


def test_the_first_source_wins_where_it_has_the_hour():
    rows = pd.concat([rows_at(every(60, 2), source=1, ghi=7, temp_air=9), rows_at(every(60, 2), ghi=[1, np.nan])])
    assert to_hours(rows, "UTC")[["ghi", "temp_air"]].values.tolist() == [[1, 9], [7, 9]]


def test_three_hour_means_say_when_they_became_available():
    hours = hourly(SITE, rows_at(every(180, 1), 10800, temp_air=5, precipitation=6))
    assert hours[["temp_air", "precipitation"]].values.tolist() == [[5, 2]] * 3
    assert hours["temp_air_available_at"].dt.hour.tolist()[:2] == [15, 15]
    assert hours["temp_air_available_at"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("night", [np.nan, 1, -3])
def test_the_night_is_zero(night):
    rows = station(start="2021-06-01", days=3)
    expected = rows["ghi"][24:48].sum() / 1000
    rows.loc[rows["ghi"] == 0, "ghi"] = night
    assert hourly(SITE, rows)["ghi"][24:28].tolist() == [0] * 4
    assert days_of(rows).loc["2021-06-02", "insolation"] == pytest.approx(expected, rel=2e-3)


def test_a_logger_that_sleeps_at_night_loses_no_energy():
    rows = station(start="2021-03-01", days=3, step=300)
    expected = rows["ac_power"][288:576].sum() / 12
    assert days_of(rows[rows["ac_power"] > 0]).loc["2021-03-02", "energy"] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("first", "last", "kept"), [("12:00", "13:00", False), ("14:00", "23:00", False), ("05:00", "07:00", True)]
)
def test_a_day_survives_a_blank_dawn_but_not_a_blank_noon(first, last, kept):
    rows = station(start="2021-06-01", days=1, cloudy=False)
    expected = rows["ghi"].sum() / 1000 if kept else np.nan
    rows.loc[during(rows, f"2021-06-01 {first}", f"2021-06-01 {last}"), "ghi"] = np.nan
    assert days_of(rows)["insolation"].iloc[0] == pytest.approx(expected, rel=0.01, nan_ok=True)


def test_a_blank_noon_voids_even_a_polar_day_of_which_it_is_a_small_share():
    site = Site(name="north", latitude=78.2, longitude=0, timezone="UTC")
    rows = station(site, start="2021-06-20", days=2, cloudy=False)
    rows.loc[rows["time"] == "2021-06-21 12:00Z", "ghi"] = np.nan
    assert days_of(rows, site)["insolation"].isna().tolist() == [False, True]


def test_a_blank_polar_night_is_zero():
    site = Site(name="north", latitude=78.2, longitude=15.6, timezone="UTC")
    assert days_of(station(site, days=3).assign(ghi=np.nan), site)["insolation"].tolist() == [0, 0, 0]


def test_days_have_23_and_25_hours_when_the_clocks_change():
    days = days_of(station(start="2021-03-01", days=260).assign(precipitation=1.0))
    assert days["precipitation"][["2021-03-13", "2021-03-14", "2021-11-07"]].tolist() == [24, 23, 25]


def test_days_hold_the_extremes_of_temperature():
    rows = rows_at(every(60, 24, "2021-06-01 06:00"), temp_air=np.arange(24))
    assert days_of(rows)[["temp_min", "temp_air", "temp_max"]].values.tolist() == [[0, 11.5, 23]]


@pytest.mark.parametrize(("source", "expected"), [(0, [20, 20]), (2, [5, 20])])
def test_daily_files_bypass_the_hours_and_keep_their_rank(source, expected):
    hours = rows_at(every(60, 24, "2021-06-01 06:00"), source=1, temp_air=5)
    rows = pd.concat([hours, rows_at(every(1440, 2, "2021-06-01 06:00"), 86400, source=source, temp_air=20, ghi=250)])
    assert len(hourly(SITE, rows)) == 24
    assert days_of(rows)["temp_air"].tolist() == expected
    assert days_of(rows)["insolation"].tolist() == [6, 6]
