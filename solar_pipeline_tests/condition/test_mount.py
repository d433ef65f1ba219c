"""A tracker, declared or recognised, is forecast with its shoulders."""

import numpy as np
import pandas as pd
import pvlib
import pytest

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.sites import parse_site
from solar_pipeline_tests.bad_nights import DAY, FORECAST, MEASURED, NOW, night
from solar_pipeline_tests.synthetic_site import SITE_FILE

TRACKER = SITE_FILE.replace("100}", "100, mount: tracker}")
NOTHING = pd.DataFrame()


def output(weather, tilt=None, azimuth=180, inverter_kw=100):
    """Of a synthetic 100 kW array under the `weather`'s ghi. Without a `tilt` it tracks, on rows unlike the usual."""
    middles = pd.DatetimeIndex(weather.time) + pd.Timedelta("30min")
    sun, ghi = pvlib.solarposition.get_solarposition(middles, 40.4, -3.7), weather.ghi.set_axis(middles)
    if tilt is None:
        facing = pvlib.tracking.singleaxis(sun.apparent_zenith, sun.azimuth, max_angle=50, gcr=0.4)
        tilt, azimuth = facing.surface_tilt, facing.surface_azimuth
    parts = pvlib.irradiance.erbs(ghi, sun.zenith, middles)
    light = pvlib.irradiance.get_total_irradiance(tilt, azimuth, sun.zenith, sun.azimuth, parts.dni, ghi, parts.dhi)
    return weather[["time"]].assign(ac_power=(0.09 * light.poa_global.fillna(0)).clip(upper=inverter_kw).to_numpy())


def found(measured, text=SITE_FILE):
    days = plant_days(parse_site("plant", text), measured.set_index("time"), NOTHING, NOTHING)
    return findings(Assessment.of(days)).query("check == 'tracker'")


def shoulders(hours):
    """The output four to five hours from the sun's highest, over that at noon."""
    by_hour = hours.set_axis(hours.index.hour)
    return by_hour[[7, 16]].mean() / by_hour[[11, 12]].mean()


def of_tomorrow(forecast):
    return shoulders(forecast.hours[~forecast.hours.total].set_index("valid_at")["mean"])


def test_a_tracker_is_recognised_until_it_is_declared():
    (finding,) = found(output(MEASURED)).itertuples()
    assert finding.severity == "info" and "`mount: tracker`" in finding.advice and "2023-03" in finding.message
    assert found(output(MEASURED), TRACKER).empty


@pytest.mark.parametrize(
    ("tilt", "azimuth", "inverter_kw"), [(0, 180, 100), (35, 180, 65), (20, 110, 100), (10, 250, 60)]
)
def test_a_fixed_array_is_not(tilt, azimuth, inverter_kw):
    assert found(output(MEASURED, tilt, azimuth, inverter_kw)).empty


def test_a_tracker_has_its_shoulders_from_the_first_day_if_declared_and_within_a_week_if_not():
    clear = FORECAST[FORECAST.time.dt.day_of_year == 167]
    middles = pd.DatetimeIndex(clear.time) + pd.Timedelta("30min")
    clear = clear.assign(ghi=pvlib.location.Location(40.4, -3.7).get_clearsky(middles).ghi.to_numpy())
    expected, fixed = (shoulders(output(clear, tilt).set_index("time").ac_power) for tilt in (None, 30))
    assert expected > 1.7 * fixed

    week = output(MEASURED[MEASURED.time > NOW - 8 * DAY])
    assert of_tomorrow(night(week.tail(36), None, TRACKER)) == pytest.approx(expected, rel=0.1)
    assert of_tomorrow(night(week, None)) == pytest.approx(expected, rel=0.12)


def test_a_change_of_mount_counts_from_its_date():
    rebuilt = parse_site("a", SITE_FILE.replace("100}", "100, changes: [{from: 2023-06-16, mount: tracker}]}"))
    dates = pd.date_range("2023-06-15", periods=2)
    fixed, tracker = (clear_days(parse_site("a", text), dates, "energy") for text in (SITE_FILE, TRACKER))
    assert clear_days(rebuilt, dates, "energy").tolist() == [fixed[0], tracker[1]] and tracker[1] > 1.3 * fixed[1]


def test_nrel_s_tracker_is_recognised(shared_data):
    rows = pd.read_csv(shared_data / "plants/nrel_1axis_tracker_mesa_ac_power.csv")
    hours = rows.ac_power.groupby(pd.to_datetime(rows.measured_on, utc=True).dt.floor("h").rename("time")).mean()
    assert len(found(hours.reset_index(), "latitude: 39.742\nlongitude: -105.18\ntimezone: America/Denver")) == 1
    assert np.ptp(hours.index) < 6 * DAY
