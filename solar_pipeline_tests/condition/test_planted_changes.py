"""An outage, an extension and a limit, planted in a real plant's record. benchmarks/plant_changes.py does more."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.core.sites import parse_site
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.metrics import pinball
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.tasks import TASKS

DAY, NOTHING = pd.Timedelta(days=1), pd.DataFrame()
PLAIN = "latitude: 38.1831\nlongitude: 117.4572\ntimezone: Asia/Shanghai\nplant:\n  capacity_kw: 20000\n"
DECLARED = (
    PLAIN
    + """
  changes:
    - {from: 2019-03-18, capacity_kw: 30000}
    - {from: 2019-04-01, export_limit_kw: 16000}
availability:
  - {from: 2019-03-04, until: 2019-03-06, share: 0}
"""
)
BEGINS = dict(
    zip(
        ["outage", "capacity_step", "export_limit"],
        pd.date_range("2019-03-03 16:00Z", periods=3, freq="14D"),
        strict=True,
    )
)


@pytest.fixture
def hours(shared_data):
    rows = pd.read_csv(shared_data / "pvod/station01.csv", parse_dates=["date_time"], index_col="date_time")
    hours = pd.DataFrame({"ac_power": 1000 * rows.power, "ghi": rows.lmd_totalirrad}).resample("h").mean()
    return hours["2018-12-01":"2019-04-15"].tz_localize("UTC").rename_axis("time")


def changed(kw, times):
    """`kw` is an array of (times, any)."""
    down, grown, limited = ((times >= time)[:, None] for time in BEGINS.values())
    down &= (times < BEGINS["outage"] + 3 * DAY)[:, None]
    return np.minimum(kw * ~down * np.where(grown, 1.5, 1), np.where(limited, 16000, np.inf))


def planted(hours):
    return hours.assign(ac_power=changed(hours[["ac_power"]].to_numpy(), hours.index))


def backtested(text, hours):
    site, task = parse_site("plant", text), TASKS["day_ahead"]
    plant = Assessment.of(plant_days(site, hours, NOTHING, NOTHING))
    history = History(site, hours, condition=plant.condition(), potential=plant.potential())
    issues = task.specification.backtest_issues(site, pd.Timestamp("2019-03-04"), pd.Timestamp("2019-04-14"))
    table = task.table(history, "ac_power", issues)
    rows = backtest(task, table, folds(task, table, issues, 14), {"blend": {}}, site.levels)
    return rows[rows.scored & ~rows.total].set_index("valid_at").filter(regex=r"^(observed|q\d\d)$")


def test_declared_they_cost_under_a_tenth_of_the_accuracy(hours):
    declared, untouched = backtested(DECLARED, planted(hours)), backtested(PLAIN, hours)
    untouched[:] = changed(untouched.to_numpy(), untouched.index)
    for time in BEGINS.values():
        losses = [pinball(rows[time : time + 14 * DAY]).mean() for rows in (declared, untouched)]
        assert losses[0] < 1.1 * losses[1]


@pytest.mark.parametrize("check", BEGINS)
def test_undeclared_each_is_named_within_a_week(hours, check):
    known = planted(hours)[: BEGINS[check] + 7 * DAY]
    found = findings(Assessment.of(plant_days(parse_site("plant", PLAIN), known, NOTHING, NOTHING)))
    assert ((found.check == check) & found["first"].between(BEGINS[check], BEGINS[check] + 2 * DAY)).any()
