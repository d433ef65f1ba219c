"""Whatever happens after an issue time, the forecast is the same: from the files, through every stage."""

import tempfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.evaluation.backtest import backtest
from solar_pipeline.forecasting.names import REFERENCE
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline.operations.history import read_history
from solar_pipeline_tests.bad_nights import with_features
from solar_pipeline_tests.synthetic_intraday import means_of
from solar_pipeline_tests.synthetic_leads import QUARTER, in_quarter_hours, site_file, week_of_weather
from solar_pipeline_tests.synthetic_site import SITE_FILE, weather

MEASURED, FORECAST = weather("2022-10-20", "2023-01-25")
# A meter that sticks across the turn of the year: only later readings show whether it was a fault.
MEASURED.loc[MEASURED.time.between("2022-12-31 09:00Z", "2022-12-31 11:00Z"), "ac_power"] = 17.0
FUTURES = {
    "noise": lambda values, rng: values * rng.uniform(0.2, 1.3, values.shape),
    "stuck": lambda values, rng: values * 0 + 17,
    "dead": lambda values, rng: values * 0,
    "absent": lambda values, rng: values * np.nan,
}


def forecasts_of(measured, forecast, at, tasks, settings=SITE_FILE):
    with tempfile.TemporaryDirectory() as folder:
        measured, forecast = measured.dropna(how="all", subset=measured.columns[1:]), forecast.dropna(subset="ghi")
        lake, site = with_features(folder, measured, forecast, settings, years=(2022, 2023))
        history = read_history(lake, site)
    results = []
    for task in map(TASKS.get, tasks):
        issues = pd.DatetimeIndex([HORIZONS["7d"].last_issue(site, at) if task.name in ("outlook", "estimate") else at])
        for target in task.targets(history):
            table = task.table(history, target, issues)
            models = {task.default_model: {}} | ({REFERENCE: {}} if task.name == "intraday" else {})
            results.append(backtest(task, table, [issues], models, site.levels).drop(columns="observed"))
    return pd.concat(results, ignore_index=True)


def changed(table, rows, columns, future, seed):
    table = table.copy()
    table.loc[rows, columns] = FUTURES[future](table.loc[rows, columns], np.random.default_rng(seed))
    return table


HOURS = st.integers(0, 24 * 20).map(lambda hours: pd.Timestamp("2022-12-25", tz="UTC") + pd.Timedelta(hours=hours))
FEW = settings(max_examples=2, phases=[Phase.explicit, Phase.generate])


@FEW
@given(at=HOURS, future=st.sampled_from(list(FUTURES)), seed=st.integers(0, 99))
@example(at=pd.Timestamp("2022-12-31 11:00Z"), future="stuck", seed=0)
@example(at=pd.Timestamp("2022-12-31 23:00Z"), future="absent", seed=0)
def test_forecasts_do_not_depend_on_later_measurements_or_later_weather_forecasts(at, future, seed):
    measured = changed(MEASURED, MEASURED.time >= at, MEASURED.columns[1:], future, seed)
    forecast = changed(FORECAST, FORECAST.issued_at > at, ["ghi", "temp_air"], future, seed)
    late = FORECAST[FORECAST.time.between(at, at + pd.Timedelta(days=3))].assign(
        issued_at=at + pd.Timedelta("1min"), ghi=1
    )
    tasks = ("intraday", "day_ahead", "outlook")
    other = forecasts_of(measured, pd.concat([forecast, late]), at, tasks)
    pd.testing.assert_frame_equal(forecasts_of(MEASURED, FORECAST, at, tasks), other, atol=1e-3)


@pytest.mark.parametrize(
    ("read_every", "step", "at", "future"),
    [
        (15, 15, "2023-01-01 11:15Z", "noise"),
        (30, 30, "2023-01-04 10:45Z", "absent"),
    ],
)
def test_nor_do_those_of_any_step_and_lead_from_within_an_hour(read_every, step, at, future):
    """A week ahead, and twelve hours. The plant lost a third some weeks ago, so its readings are restated too."""
    at = pd.Timestamp(at)
    measured = means_of(in_quarter_hours(MEASURED), read_every)
    measured.loc[measured.time > "2022-12-05", "ac_power"] *= 2 / 3
    forecast = week_of_weather(MEASURED)
    spoilt = (
        changed(measured, measured.time + read_every // 15 * QUARTER > at, ["ac_power"], future, 0),
        changed(forecast, forecast.issued_at > at, ["ghi"], future, 0),
    )
    settings = site_file(step, days=7) + "intraday: {hours: 12}"
    true, other = (
        forecasts_of(*each, at, ("intraday", "day_ahead"), settings) for each in ((measured, forecast), spoilt)
    )
    assert (true.valid_at - true.issued_at).max() > pd.Timedelta(days=7)
    assert set((true.valid_until - true.valid_at)[~true.total]) == {QUARTER, pd.Timedelta(minutes=step)}
    pd.testing.assert_frame_equal(true, other, atol=1e-3)


@settings(FEW, max_examples=1)
@given(at=HOURS, future=st.sampled_from(list(FUTURES)), seed=st.integers(0, 99))
def test_an_estimate_depends_on_its_own_day_s_weather_and_on_nothing_later(at, future, seed):
    day = MEASURED.time.dt.tz_convert("Europe/Madrid").dt.normalize() - at.tz_convert("Europe/Madrid").normalize()
    measured = changed(MEASURED, day > pd.Timedelta(0), MEASURED.columns[1:], future, seed)
    measured = changed(measured, day == pd.Timedelta(0), ["ac_power"], future, seed)
    both = (forecasts_of(table, FORECAST, at, ["estimate"]) for table in (MEASURED, measured))
    pd.testing.assert_frame_equal(*both, atol=1e-3)
