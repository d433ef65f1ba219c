import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.lake import Part
from solar_pipeline.operations.findings import site_findings
from solar_pipeline.stages.observations import daily_observations, hourly_observations
from solar_pipeline.stages.validation import validated_observations
from solar_pipeline_tests.quality.station import SITE, checked, during, station

TABLES = ("hourly_observations", "daily_observations")
HOUR = pd.Timedelta(hours=1)


def build(lake, rows):
    years = SITE.local(rows["time"]).year
    for year, part in rows.groupby(years):
        lake.write(Part("raw_observations", SITE.name, year), part)
    for stage in (validated_observations, hourly_observations, daily_observations):
        for year in years.unique():
            stage(lake, SITE, year)
    return [lake.read_all(table, SITE.name) for table in TABLES]


def tables(rows):
    readings = checked(rows).readings
    hours = hourly(SITE, readings)
    return hours, daily(SITE, hours, readings)


def as_of(table, moment):
    ends = SITE.utc(table["date"] + 24 * HOUR) if "date" in table else table["time"] + HOUR
    table = table[ends <= moment].set_index("time")
    for name in [name for name in table if f"{name}_withdrawn_at" in table]:
        table[name] = table[name].mask(table[f"{name}_withdrawn_at"] > moment, table[f"{name}_provisional"])
    for name in [name for name in table if f"{name}_available_at" in table]:
        table[name] = table[name].mask(table[f"{name}_available_at"] > moment)
    values = table.filter(regex="(?<!_provisional)(?<!_at)(?<!date)$")
    return values.dropna(how="all").dropna(axis=1, how="all").sort_index(axis=1)


def with_faults(rows, rng, within):
    """Faults that take hours or days to prove, all close before the row at `within`."""
    per_hour = int(3600 // rows["duration"].iloc[0]) or 1
    for column in rng.choice(list(rows)[4:], 10):
        start = within - rng.integers(0, 60 * per_hour)
        stretch = rows.index[start : start + rng.integers(1, 80 * per_hour)]
        values = rows.loc[stretch, column]
        line = np.linspace(values.iloc[0], values.iloc[-1], len(values))
        spike = values + 25 * (stretch == stretch[0])
        choices = [0, values.iloc[0], line, spike, values / 1000, values * 1000, np.nan, values.clip(values.median())]
        rows.loc[stretch, column] = choices[rng.integers(len(choices))]
    return rows.drop(rng.choice(rows.index, len(rows) // 50))


@settings(max_examples=10, phases=[Phase.generate])  # a seed does not shrink
@given(st.integers(0, 10**6), st.sampled_from([900, 3600, 10800]), st.booleans(), st.sampled_from([0, 7, 30]))
def test_tables_as_of_a_time_equal_tables_from_files_cut_off_then(seed, step, instant, minutes):
    rng = np.random.default_rng(seed)
    rows = station(start="2021-06-01", days=30, step=step)
    rows = rows.assign(instant=instant, time=rows["time"] + pd.Timedelta(minutes=minutes))
    within = len(rows) * 3 // 4 + rng.integers(86400 // step)
    moment = rows["time"][within].floor("h")
    second = rows[["time", "duration", "instant", "ghi", "temp_air"]].assign(source=1)
    rows = pd.concat([with_faults(rows, rng, within), second[rng.random(len(second)) < 0.9]], ignore_index=True)
    cut = rows[rows["time"] + pd.Timedelta(seconds=0 if instant else step) <= moment]
    for whole, then in zip(tables(rows), tables(cut), strict=True):
        pd.testing.assert_frame_equal(as_of(whole, moment), as_of(then, moment), check_exact=True)


def test_a_withdrawn_hour_keeps_what_it_read_and_when_it_fell():
    rows = station(start="2021-06-01", days=10)
    rows.loc[48:150, "wind_speed"] = 0
    hour = tables(rows)[0].iloc[48]
    assert np.isnan(hour["wind_speed"])
    assert (hour["wind_speed_provisional"], hour["wind_speed_withdrawn_at"]) == (0, hour["time"] + 48 * HOUR)


def test_years_join_without_a_seam(lake):
    rows = station(start="2020-12-01", days=60).assign(instant=True)
    dead = during(rows, "2020-12-31", "2021-01-02 06:00")  # too short to prove in either year alone
    rows.loc[dead, "wind_speed"] = 0
    hours, days = build(lake, rows)
    assert hours["temp_air"].tolist() == pytest.approx(rows["temp_air"].rolling(2).mean()[1:].tolist())
    assert hours["wind_speed"][dead[:-1]].isna().all()
    assert days["insolation"].count() == 60


def test_new_rows_rebuild_only_the_newest_year(lake, caplog):
    rows = station(start="2020-12-01", days=70)
    build(lake, rows[:-24])
    earlier = [file for table in TABLES for file in lake.store.files(table) if "2020" in file.name]
    caplog.clear()
    with caplog.at_level(logging.INFO, "solar_pipeline"):
        build(lake, rows)
    assert caplog.messages == ["roof: validating 2021"]
    assert [file for table in TABLES for file in lake.store.files(table) if "2020" in file.name] == earlier


def test_a_year_whose_files_are_gone_leaves_nothing_behind(lake):
    build(lake, station(days=3))
    lake.remove(Part("raw_observations", SITE.name, 2021))
    for stage in (validated_observations, hourly_observations, daily_observations):
        stage(lake, SITE, 2021)
    assert not [file for file in lake.store.files("") if file.name.endswith(".parquet")]


def test_findings_include_unreadable_files_and_empty_years(lake):
    build(lake, pd.concat([station(start="2018-06-01", days=3), station(start="2021-06-01", days=3)]))
    lake.write(Part("landed_files", SITE.name), pd.DataFrame({"file": ["a", "b"], "error": ["It is empty.", None]}))
    assert site_findings(lake, SITE)["message"].tolist() == ["a: It is empty.", "No readings in 2019 to 2020."]
