import numpy as np
import pandas as pd
import pytest

from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.aggregation.quarter_hours import quarter_hours
from solar_pipeline_tests.quality.station import SITE, rows_at, station


def every(minutes, count):
    return pd.date_range("2021-06-01 18:00", periods=count, freq=f"{minutes}min", tz="UTC")


def minutes_past(times):
    return times.dt.minute.fillna(-1).tolist()


@pytest.mark.parametrize("minutes", [1, 5, 10, 15, 20, 30])
def test_quarter_hours_average_to_their_hour(minutes):
    rows = station(start="2021-06-01", days=2, step=60 * minutes)
    quarters = quarter_hours(SITE, rows).set_index("time")
    hours = hourly(SITE, rows).set_index("time")
    assert len(quarters) == 2 * 96
    np.testing.assert_allclose(quarters.ac_power.resample("h").mean(), hours.ac_power, atol=0.003)  # 3 W at dawn
    assert set(quarters.ac_power_step) == {60 * minutes}
    assert "temp_air" not in quarters


def test_a_reading_across_two_quarter_hours_is_shared_and_delays_the_first():
    quarters = quarter_hours(SITE, rows_at(every(10, 3), 600, ghi=[300, 600, 900]))
    assert quarters.ghi.tolist() == [400, 800]
    assert minutes_past(quarters.ghi_available_at) == [20, -1]


def test_half_hours_are_known_at_their_end():
    quarters = quarter_hours(SITE, rows_at(every(30, 2), 1800, ghi=[300, 600]))
    assert quarters.ghi.tolist() == [300, 300, 600, 600]
    assert minutes_past(quarters.ghi_available_at) == [30, -1, 0, -1]


def test_hourly_readings_give_no_rows():
    assert quarter_hours(SITE, station(days=2)).empty


def test_a_sensor_that_fills_one_row_an_hour_gives_no_quarter_hours():
    rows = rows_at(every(15, 32), 900, ac_power=5.0, ghi=np.where(np.arange(32) % 4 == 0, 500, np.nan))
    last_hours = quarter_hours(SITE, rows).iloc[20:32]
    assert last_hours.ghi.isna().all()
    assert last_hours.ac_power.notna().all()


@pytest.mark.parametrize(("meter", "final"), [(0, np.nan), (2, 7)])
def test_an_hourly_meter_that_is_listed_first_overrules_finer_readings(meter, final):
    rows = pd.concat(
        [rows_at(every(60, 1), source=meter, ac_power=9), rows_at(every(15, 4), 900, source=1, ac_power=7)]
    )
    np.testing.assert_equal(quarter_hours(SITE, rows).ac_power.to_numpy(), [final] * 4)


@pytest.mark.parametrize(("day", "count"), [("2021-03-14", 92), ("2021-11-07", 100)])
def test_days_on_which_the_clocks_change(day, count):
    quarters = quarter_hours(SITE, station(start=str(pd.Timestamp(day) - pd.Timedelta(days=1)), days=3, step=900))
    assert (SITE.dates(quarters.time) == day).sum() == count
