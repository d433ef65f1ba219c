import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.errors import DataError, SiteError
from solar_pipeline.papers.rfe_lags.model import GRIDS, RfeLags, rank_lags
from solar_pipeline.papers.rfe_lags.study import supervised
from solar_pipeline.papers.split import split
from solar_pipeline_tests.made_up_sites import of_days, station


def test_lags_are_of_earlier_differences():
    lags, differences = supervised(pd.DataFrame({"x": np.arange(30.0) ** 2}), period=12)
    assert differences.x[25] == 25**2 - 13**2
    assert lags.loc[25, ["x_lag_1", "x_lag_12"]].tolist() == [24**2 - 12**2, 13**2 - 1]
    assert lags.shape[1] == 12


def test_the_difference_is_inverted():
    """Each year repeats the last one's jagged days 0.1 higher, so only adding the year back can be right."""
    year, dates = np.random.default_rng(0).uniform(1, 2, 365), pd.date_range("2020-01-01", periods=600, unit="us")
    insolation = np.r_[year, year + 0.1][:600]
    humidity = np.random.default_rng(1).uniform(30, 90, 600)
    days = split(of_days(dates, insolation=insolation, relative_humidity=humidity), "outlook", "insolation", 28)
    model = RfeLags("linear").fit(days.X, days.y)
    assert model.predict(days.inputs(days.test)) == pytest.approx(insolation[-28:], abs=1e-4)


@pytest.mark.parametrize("ranker", GRIDS)
def test_elimination_finds_planted_lags(ranker):
    random = np.random.default_rng(0)
    lags = supervised(pd.DataFrame(random.normal(size=(400, 2)), columns=["rain", "wind"]), 12)[0].dropna()
    target = lags.rain_lag_3 - lags.wind_lag_7 + lags.wind_lag_12 + random.normal(0, 0.3, len(lags))
    kept = rank_lags(lags, target, ranker, keep=3).query("selected").feature
    assert set(kept) == {"rain_lag_3", "wind_lag_7", "wind_lag_12"}


def test_a_short_history_and_an_unknown_ranker_are_explained():
    days = split(station(150), "outlook", "insolation", 28)
    with pytest.raises(DataError, match="a year before"):
        RfeLags().fit(days.X, days.y)
    with pytest.raises(SiteError, match="forest"):
        RfeLags("forrest").fit(days.X, days.y)
