import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import ndtri

from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.baselines import Climatology, ClimatologyPersistence, Persistence
from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.totals import sum_of, totals_over_days

NORMAL = 10 + ndtri(GRID)


def context(count, step, persistence=np.nan):
    starts = pd.date_range("2015-01-01", periods=count, freq=step, tz="UTC")
    times = {"issued_at": starts, "valid_at": starts, "valid_until": starts + pd.Timedelta(1, step)}
    return pd.DataFrame(times | {"scale": 10.0, "limit": np.inf, "persistence": persistence})


def test_climatology_knows_the_season_and_the_hour():
    X = context(24 * 730, "h")
    y = 2.0 + 3 * X.valid_at.dt.month.between(4, 9) + 4 * (X.valid_at.dt.hour >= 12)
    asked = X.valid_at.dt.strftime("%m-%d %H").isin(["01-01 08", "07-01 08", "07-01 15"])
    medians = Climatology().fit(X, y).predict_quantiles(X[asked])[:, 50]
    assert medians == pytest.approx(y[asked], abs=0.3)


def test_persistence_keeps_the_latest_ratio():
    X = context(100, "D", np.linspace(0.05, 0.9, 100))
    assert Persistence().fit(X, pd.Series(np.full(100, 5.0))).predict(X) == pytest.approx(10 * X.persistence)


@pytest.mark.parametrize("memory", [0, 0.7])
def test_the_mix_weighs_persistence_by_the_autocorrelation(memory):
    ratio = 0.6 + lfilter([0.08], [1, -memory], np.random.default_rng(0).normal(size=3001))
    X = context(3000, "D", ratio[:-1])
    model = ClimatologyPersistence().fit(X, pd.Series(10 * ratio[1:]))
    low, high = (model.predict(X[:1].assign(persistence=latest)).item() for latest in (0.5, 0.7))
    assert (high - low) / 2 == pytest.approx(memory, abs=0.05)


@pytest.mark.parametrize("correlation", [0, 0.4, 1])
def test_a_sum_of_normals_has_the_textbook_spread(correlation):
    total = sum_of(np.tile(NORMAL, (7, 1)), np.where(np.eye(7), 1, correlation))
    deviation = np.sqrt(7 + 42 * correlation)
    assert total[[10, 50, 90]] == pytest.approx(70 + deviation * ndtri([0.1, 0.5, 0.9]), abs=0.1 * deviation)


@pytest.mark.parametrize("shared", [0, 0.5])
def test_totals_learn_how_much_days_err_together(shared):
    rng, rows = np.random.default_rng(0), context(28 * 200, "D")
    errors = np.sqrt(shared) * rng.normal(size=200).repeat(28) + np.sqrt(1 - shared) * rng.normal(size=len(rows))
    rows = rows.assign(issued_at=rows.valid_at.array[::28].repeat(28), observed=10 + errors)
    [total] = totals_over_days(np.tile(NORMAL, (28, 1)), Record.of(rows, np.tile(NORMAL, (len(rows), 1))), (28,))
    assert total[90] - total[10] == pytest.approx(2 * ndtri(0.9) * np.sqrt(28 + 28 * 27 * shared), rel=0.12)
