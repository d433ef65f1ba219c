"""Faults in weather forecasts, each planted in one day of a synthetic provider's."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.sites import Site, parse_site
from solar_pipeline.core.sun import clear_intervals
from solar_pipeline.quality.weather import passed, validate_forecasts
from solar_pipeline_tests.synthetic_site import SITE_FILE, weather

SITE = parse_site("plant", SITE_FILE)
LAYOUT = {"duration": 3600.0, "instant": False, "source": 0}
SOUND = weather("2023-04-01", "2023-04-11")[1].assign(**LAYOUT, relative_humidity=lambda rows: 90 - 2 * rows.temp_air)
DAY = (SITE.dates(SOUND.time) == "2023-04-05") & SITE.local(SOUND.time).hour.isin(range(3, 24))


@pytest.mark.parametrize(
    ("column", "spoil", "check"),
    [
        ("ghi", lambda values: 0, "forecast_too_dark"),
        ("ghi", lambda values: values / 1000, "forecast_too_dark"),
        ("ghi", lambda values: values * 0.0036, "forecast_too_dark"),
        ("ghi", lambda values: values * 3600, "forecast_range"),
        ("ghi", lambda values: values * 0 + 700, "forecast_too_bright"),
        ("ghi", lambda values: np.roll(values, 9), "forecast_too_bright"),
        ("ghi", lambda values: -888.88, "forecast_error_code"),
        ("temp_air", lambda values: values + 273.15, "forecast_range"),
        ("temp_air", lambda values: 0, "forecast_flat"),
        ("relative_humidity", lambda values: values / 100, "forecast_flat"),
        ("relative_humidity", lambda values: 65535, "forecast_error_code"),
    ],
)
def test_a_spoilt_day_is_named_and_set_aside_and_its_values_stay(column, spoil, check):
    given = SOUND.copy()
    given.loc[DAY, column] = spoil(given.loc[DAY, column])
    rows, findings = validate_forecasts(SITE, given)
    assert findings[["check", "column", "severity"]].values.tolist() == [[check, column, "warning"]]
    assert "2023-04-05" in findings.message[0]
    pd.testing.assert_frame_equal(rows[list(given)], given)
    usable = passed(rows)[list(given)]
    assert usable.loc[DAY, column].isna().all()
    assert usable.drop(columns=column).notna().all(axis=None)
    assert usable.loc[SITE.dates(given.time) != "2023-04-05", column].notna().all()


def test_thick_cloud_and_rounding_are_no_faults():
    given = SOUND.assign(ghi=SOUND.ghi * 0.08, dni=0.0, cloud_cover=100.001, precipitation=-0.002)
    assert validate_forecasts(SITE, given)[1].empty


def test_a_polar_night_is_no_fault():
    site = Site(name="north", latitude=69.6, longitude=19, timezone="Europe/Oslo")
    hours = pd.date_range("2023-11-01", "2024-02-15", freq="h", tz="UTC", unit="us")
    ghi = (0.3 * clear_intervals(site, hours).ghi).round().to_numpy()
    given = pd.DataFrame({"issued_at": hours.floor("D"), "time": hours, "ghi": ghi, **LAYOUT})
    assert validate_forecasts(site, given)[1].empty


def test_other_radiation_goes_with_the_global_but_other_extras_stay():
    given = SOUND.assign(dni=SOUND.ghi / 2, direct=SOUND.ghi / 2, sky=3.0)
    given.loc[DAY, ["ghi", "dni", "direct"]] = 0
    usable = passed(validate_forecasts(SITE, given)[0])
    assert usable.loc[DAY, ["ghi", "dni", "direct", "sky"]].isna().all().tolist() == [True, True, True, False]


@pytest.mark.parametrize("factor", [0, 0.001, 3600])
@pytest.mark.parametrize("split_at", ["19:00", "22:00"])
def test_the_evening_of_a_spoilt_day_goes_too_where_it_lies_in_the_next_issue(factor, split_at):
    later = SOUND.time >= SITE.utc([f"2023-04-05 {split_at}"])[0]
    given = SOUND.assign(issued_at=SOUND.issued_at.min() + later.astype(int) * pd.Timedelta(hours=1))
    given.loc[DAY, "ghi"] *= factor
    usable = passed(validate_forecasts(SITE, given)[0]).ghi
    assert usable[DAY].isna().all()
    assert usable[~SITE.dates(given.time).isin(pd.to_datetime(["2023-04-05", "2023-04-06"]))].notna().all()
    assert usable[~DAY & (given.ghi > 0)].notna().all()


WEEKS = weather("2023-03-15", "2023-05-01")[1].assign(**LAYOUT)
EXTRA = WEEKS.assign(ghi=WEEKS.ghi * 0.0036).rename(columns={"ghi": "rad"})  # in MJ/m², which nothing declares
LATE_DAY = (SITE.dates(EXTRA.time) == "2023-04-25") & SITE.local(EXTRA.time).hour.isin(range(3, 24))


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda values: 0, "forecast_too_dark"),
        (lambda values: values / 1000, "forecast_too_dark"),
        (lambda values: values * 3600, "forecast_too_bright"),
        (lambda values: 9999, "forecast_too_bright"),
        (lambda values: -99.9, "forecast_range"),
    ],
)
@pytest.mark.parametrize("year_begins", ["2023-03-01", "2023-04-24"])
def test_radiation_in_an_extra_column_is_judged_by_its_own_earlier_days(spoil, check, year_begins):
    given = EXTRA.copy()
    given.loc[LATE_DAY, "rad"] = spoil(given.loc[LATE_DAY, "rad"])
    is_earlier = SITE.dates(given.time) < year_begins
    rows, findings = validate_forecasts(SITE, given[~is_earlier], given[is_earlier])
    assert findings[["check", "column"]].values.tolist() == [[check, "rad"]]
    assert passed(rows).rad[LATE_DAY[~is_earlier]].isna().all()
    assert passed(rows).rad[SITE.dates(rows.time) != "2023-04-25"].notna().all()


def test_extra_columns_that_are_not_global_radiation_may_be_zero_all_day():
    day = SITE.dates(EXTRA.time).day
    given = EXTRA.assign(direct=EXTRA.rad * np.array([1, 0.01, 0])[day % 3], haze=1.0 * ~LATE_DAY, anomaly=20.0 - day)
    given["showers"] = given.rad * (day % 2)
    assert validate_forecasts(SITE, given)[1].empty
