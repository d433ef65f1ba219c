import numpy as np
import pandas as pd
import pytest

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.core.sites import Plant
from solar_pipeline.evaluation.backtest import backtest
from solar_pipeline.forecasting.estimate.table import ESTIMATE
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.table import names
from solar_pipeline.lake import Part
from solar_pipeline.stages.estimates import estimates
from solar_pipeline_tests.daily_sites import MADRID, days, history_of
from solar_pipeline_tests.synthetic_site import lake_files, weather

PLANT = MADRID.model_copy(update={"plant": Plant(capacity_kw=100)})
HOURLY = weather("2023-02-01", "2023-06-01")[0]


def history(hourly):
    return History(PLANT, hourly.set_index("time"), daily(PLANT, hourly, pd.DataFrame()).set_index("time"))


def estimated(known, target, first="2023-05-10", last="2023-05-31"):
    issues = ESTIMATE.specification.backtest_issues(known.site, pd.Timestamp(first), pd.Timestamp(last))
    return backtest(ESTIMATE, ESTIMATE.table(known, target, issues), [issues], {ESTIMATE.default_model: {}}, [0.1, 0.9])


def stored(lake, hourly):
    lake.write(Part("hourly_observations", PLANT.name, 2023), hourly)
    lake.write(Part("daily_observations", PLANT.name, 2023), history(hourly).daily.reset_index())
    estimates(lake, PLANT)
    return {part.key: lake.read(part).set_index("valid_at") for part in lake.parts("estimates", PLANT.name)}


def test_a_target_needs_weather_beside_it():
    assert ESTIMATE.targets(history(HOURLY)) == ["ac_power", "energy", "ghi", "insolation"]
    assert ESTIMATE.targets(history(HOURLY[["time", "ghi", "ac_power"]])) == ["ac_power", "energy"]
    assert ESTIMATE.targets(history(HOURLY[["time", "ac_power"]])) == ESTIMATE.targets(History(PLANT)) == []


@pytest.mark.parametrize("target", ["ghi", "insolation"])
def test_no_measure_of_the_sun_is_an_input_for_irradiance(target):
    table = ESTIMATE.table(history(HOURLY.assign(dni=HOURLY.ghi)), target, PLANT.utc(["2023-03-26"]))
    assert not [name for name in names(table.features) if name.startswith(("ghi", "dni", "insol", "ac_", "energy"))]
    assert (table.rows.issued_at == PLANT.utc(["2023-03-26"])[0]).sum() == (23 if target == "ghi" else 1)


@pytest.mark.parametrize("target", ["ghi", "insolation"])
def test_it_reads_the_sun_from_temperature_and_humidity(target):
    rows = estimated(history(HOURLY), target)
    assert (rows["mean"] - rows.observed).std() < 0.35 * rows.observed.std()
    assert set(rows.basis) == {"measured weather"}


def test_a_day_without_weather_says_so_and_has_a_wide_band():
    hourly = HOURLY.copy()
    hourly.loc[PLANT.dates(hourly.time) == "2023-05-11", ["temp_air", "relative_humidity"]] = np.nan
    rows = estimated(history(hourly), "insolation", last="2023-05-11")
    assert list(rows.basis) == ["measured weather", "history"]
    assert (rows.q90 - rows.q10).diff().iloc[1] > 0.5


def test_daily_files_alone_give_an_estimate():
    rows = days("2019-01-01", "2020-03-01")
    rows["temp_max"] = 10 + 3 * rows.insolation
    rows = estimated(history_of(rows), "insolation", "2020-02-01", "2020-02-29")
    assert (rows["mean"] - rows.observed).std() < 0.5 * rows.observed.std()


def test_gaps_are_filled_and_marked_and_a_new_fault_stays_visible(lake):
    hourly = HOURLY[["time", "ac_power", "ghi"]].copy()
    gap = (PLANT.dates(hourly.time) == "2023-03-15") & (hourly.ghi > 0)
    hourly.loc[gap, "ac_power"] = np.nan
    hourly.loc[hourly.time >= "2023-05-05", "ac_power"] *= 0.7
    tables = stored(lake, hourly)
    hours, last_week = tables["ac_power"], tables["energy"][-7:]
    assert list(hours.index[hours.filled]) == list(hourly.time[gap])
    assert hours.observed[hours.filled].isna().all() and hours.value[~hours.filled].equals(hours.observed.dropna())
    assert hours.value[hours.filled].sum() == pytest.approx(HOURLY.ac_power[gap].sum(), rel=0.05)
    assert last_week.observed.sum() / last_week["mean"].sum() == pytest.approx(0.7, abs=0.07)
    before = lake_files(lake)
    estimates(lake, PLANT)
    assert lake_files(lake) == before


def test_a_few_weeks_give_no_estimate_and_no_error(lake):
    assert stored(lake, HOURLY[: 24 * 20]) == {}
