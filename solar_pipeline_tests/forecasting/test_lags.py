from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from solar_pipeline.forecasting.outlook.differences import seasonal_differences
from solar_pipeline.forecasting.outlook.lags import lag_windows
from solar_pipeline.forecasting.selection import eliminate, most_correlated
from solar_pipeline.lake import Part
from solar_pipeline.stages import features
from solar_pipeline_tests.daily_sites import MADRID, days
from solar_pipeline_tests.synthetic_site import lake_files


def windows(daily, hourly=None):
    return lag_windows(
        seasonal_differences(MADRID, daily, None if hourly is None else hourly.set_index("time"))
    ).set_index("date")


def test_lags_and_differences_go_by_date_across_gaps_and_a_leap_day():
    daily = days("2019-01-01", "2020-03-10").assign(temp_air=lambda rows: np.arange(len(rows)) ** 2.0)
    daily = daily[daily.date != "2020-02-28"]
    value, row = daily.set_index("date").temp_air, windows(daily).loc["2020-03-02"]
    assert row.temp_air_lag_1 == value["2020-03-01"]
    assert row.temp_air_difference_lag_2 == value["2020-02-29"] - value["2019-03-01"]
    assert np.isnan(row.temp_air_difference_lag_3)
    assert row.temp_air_difference_lag_4 == value["2020-02-27"] - value["2019-02-27"]
    assert row.insolation_year_ago == pytest.approx(daily.set_index("date").insolation["2019-03-03"])


def test_a_withdrawn_value_counts_until_its_withdrawal_and_no_longer():
    daily = days("2020-01-01", "2020-03-01")
    doubted = daily.date == "2020-02-01"
    without = daily.assign(insolation=daily.insolation.mask(doubted))
    at = pd.Series(pd.Timestamp("2020-02-03 12:00Z"), daily.index).where(doubted)
    withdrawn = windows(
        without.assign(insolation_provisional=daily.insolation.where(doubted), insolation_withdrawn_at=at)
    )
    pd.testing.assert_frame_equal(withdrawn[:"2020-02-03"], windows(daily)[:"2020-02-03"])
    assert withdrawn.insolation_level_weeks["2020-02-04"] != windows(daily).insolation_level_weeks["2020-02-04"]
    assert withdrawn.insolation_normal["2020-03-10"] == pytest.approx(windows(without).insolation_normal["2020-03-10"])


def test_the_evening_is_the_last_hours_less_the_middle_ones():
    hours = pd.date_range("2020-03-28", "2020-03-31", freq="h", tz=MADRID.timezone)
    hourly = pd.DataFrame({"time": hours.tz_convert("UTC"), "temp_air": 1.0 * hours.hour})
    assert windows(days("2020-03-28", "2020-03-30"), hourly).temp_air_evening_lag_1["2020-03-30"] == 22 - 12


def test_the_stages_join_the_years_and_write_nothing_twice(lake):
    daily = days("2019-12-01", "2020-01-10").reset_index()
    for year, rows in daily.groupby(daily.date.dt.year):
        lake.write(Part("daily_observations", MADRID.name, year), rows)
    written = []
    for _ in range(2):
        features.seasonal_differences(lake, MADRID)
        features.lag_windows(lake, MADRID)
        written.append(lake_files(lake))
    stored = lake.read(Part("lag_windows", MADRID.name)).set_index("date")
    assert stored.temp_air_lag_1["2020-01-01"] == pytest.approx(daily.temp_air[30])
    assert written[0] == written[1]


@pytest.mark.parametrize("rank", [partial(eliminate, estimator=Ridge()), most_correlated])
def test_elimination_keeps_the_features_that_made_the_target(rank):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 20)) * np.geomspace(1e-3, 1e3, 20)).add_prefix("x")
    y = 3 * X.x2 / X.x2.std() - 2 * X.x17 / X.x17.std() + rng.normal(size=500)
    X = X.mask(rng.random(X.shape) < 0.1).assign(constant=1.0, empty=np.nan)
    ranking = rank(X, y, 2).sort_values("rank")
    assert list(ranking.feature[ranking.selected]) == ["x2", "x17"]
    assert set(ranking.feature[-2:]) == {"constant", "empty"}
