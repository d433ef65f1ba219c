"""Synthetic daily histories whose true behaviour is known."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import extraterrestrial_insolation
from solar_pipeline.evaluation.backtest import backtest
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.outlook.differences import seasonal_differences
from solar_pipeline.forecasting.outlook.lags import lag_windows
from solar_pipeline.forecasting.outlook.table import OUTLOOK

MADRID = Site(name="madrid", latitude=40.4, longitude=-3.7, timezone="Europe/Madrid")


def days(first, last, site=MADRID, memory=0.4, seed=0):
    """Clearness is uniform on 0.2 to 0.75, and its normal score keeps `memory` of the day before's."""
    dates, rng = pd.date_range(first, last, unit="us"), np.random.default_rng(seed)
    score = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=len(dates)))
    insolation = (0.2 + 0.55 * ndtr(score)) * extraterrestrial_insolation(site, dates)
    columns = {"date": dates, "insolation": insolation, "temp_air": rng.normal(15, 3, len(dates))}
    return pd.DataFrame(columns, site.utc(dates).rename("time"))


def history_of(daily, site=MADRID, **more):
    return History(site, daily=daily, lag_windows=lag_windows(seasonal_differences(site, daily)), **more)


def outlook(history, first, last=None, model=OUTLOOK.default_model, target="insolation"):
    """The days and the totals of a backtest with one fit."""
    issues = OUTLOOK.specification.backtest_issues(history.site, pd.Timestamp(first), pd.Timestamp(last or first))
    rows = backtest(
        OUTLOOK, OUTLOOK.table(history, target, issues), [issues], {model: {}}, [n / 10 for n in range(1, 10)]
    )
    return rows[~rows.total].reset_index(drop=True), rows[rows.total]
