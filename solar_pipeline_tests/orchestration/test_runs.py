"""Whole runs, through real Dagster runs, on a synthetic plant."""

import io
import json
import shutil

import dagster as dg
import pandas as pd
import pytest
from typer.testing import CliRunner

from solar_pipeline.cli import app
from solar_pipeline.core.errors import DataError
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.definitions import defs
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import archive, champions, timing
from solar_pipeline.operations.occasion import Asked, Occasion
from solar_pipeline.orchestration.home import dagster_home
from solar_pipeline.orchestration.runs import run_sites
from solar_pipeline.orchestration.scope import site_year
from solar_pipeline.stages.years import ingest
from solar_pipeline_tests.synthetic_site import SITE_FILE, add_plant, cli, issued, lake_files, land, weather

NOON = "2023-02-10T12:00"
QUICK = Asked(("day_ahead",), NOON)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.delenv("DAGSTER_HOME", raising=False)
        lake = Lake(folder / "lake")
        add_plant(lake)
        result = cli("run", "plant", "--as-of", NOON, lake=lake)
    assert result.returncode == 0, result.stderr
    return lake, result.stdout


@pytest.fixture
def copy(first_run, lake):
    """The lake after its first run, as if restored on another machine: no Dagster history, no fitted models."""
    shutil.copytree(first_run[0].store.root, lake.store.root, ignore=shutil.ignore_patterns(".*"))
    return lake


def run(lake, asked=QUICK, site="plant"):
    (outcome,) = run_sites(lake, [site], asked)
    return outcome


def invoke(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_run_prints_the_forecast_and_materialises_every_asset_as_parquet(first_run):
    lake, printed = first_run
    assert "28-day outlook" in printed and "2023-03-09" in printed and "report.html" in printed
    instance = dg.DagsterInstance.from_config(lake.store.location(".dagster"))
    assert not instance.telemetry_enabled
    for key in defs.resolve_all_asset_keys():
        if key.path[0] not in ("portfolio_forecasts", "hindcasts") and key.path[-1] != "intraday":
            assert instance.get_materialized_partitions(key), key
            assert lake.parts(key.path[0], "plant") or key.path[0] == "champions", key
    assert instance.get_dynamic_partitions("year") == ["2022", "2023"]
    assert [run.job_name for run in instance.get_runs(ascending=True)] == ["read_files", "ingest", "update"]
    assert instance.get_materialized_partitions(dg.AssetKey("daily_observations")) == {"plant|2022", "plant|2023"}


def test_forecasts_cover_their_horizons_and_are_physical(first_run):
    rows = issued(first_run[0], "plant")
    hours, week = rows[rows.horizon == "day_ahead"], rows[(rows.horizon == "7d") & (rows.target == "energy")]
    assert (hours.valid_at.min(), hours.valid_until.max()) == tuple(
        pd.to_datetime(["2023-02-10 11:00Z", "2023-02-11 23:00Z"])
    )
    assert hours.q95[hours.valid_at.dt.hour < 6].max() == 0 and 20 < hours.q95.max() <= 100
    assert set(week.issued_at) == {pd.Timestamp("2023-02-09 23:00Z")} and list(week.total) == [False] * 7 + [True]
    assert week["mean"].iloc[-1] == pytest.approx(week["mean"].iloc[:-1].sum(), rel=0.02)
    assert (rows.filter(regex=r"^q\d").diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)
    assert len(
        pd.read_parquet(first_run[0].store.location("forecasts")).query("horizon != 'day_ahead' or not total")
    ) == len(rows)


def test_a_rerun_writes_nothing_and_another_machine_rebuilds_the_same_forecast(copy):
    archived = {name: time for name, time in lake_files(copy).items() if name.startswith("forecasts/")}
    shutil.rmtree(copy.store.location("hourly_observations"))
    assert run(copy, Asked(as_of=NOON)).problems == []
    written = lake_files(copy)
    assert {name: time for name, time in written.items() if name.startswith("forecasts/")} == archived
    run(copy, Asked(as_of=NOON))
    assert lake_files(copy) == written


def test_a_corrected_file_adds_a_revision_and_leaves_the_first(copy):
    (first,) = copy.parts("forecasts", "plant", "day_ahead")
    before, (_, forecast) = copy.store.get(first.path), weather("2022-12-01", "2023-02-15")
    land(
        copy,
        "plant",
        "forecast.csv",
        forecast.assign(ghi=forecast.ghi.where(forecast.time < "2023-02-11", forecast.ghi / 3)),
    )
    run(copy)
    latest = archive.latest(copy, "plant", "day_ahead")
    assert copy.store.get(first.path) == before
    assert set(latest.revision) == {2} and latest["mean"].sum() < 0.9 * copy.read(first)["mean"].sum()


def test_issued_forecasts_are_scored_against_the_measurements(first_run):
    record = first_run[0].read(Part("track_record", "plant", "day_ahead")).set_index("valid_at")
    truth = weather("2022-12-01", "2023-02-15")[0].set_index("time").ac_power
    assert 8 <= record.scored.sum() <= 11 and not record.in_time.any()
    assert list(record.observed[record.scored]) == pytest.approx(list(truth[record.index[record.scored]]), abs=0.01)


def test_a_broken_site_or_file_stops_nothing_else(lake):
    add_plant(lake, first="2023-02-01")
    lake.store.put("landing/plant/photo.csv", bytes(range(256)))
    lake.store.put("sites/broken.yaml", b"latitude: 4\nlongtitude: 5")
    broken, plant = run_sites(lake, lake.site_names(), QUICK)
    assert broken.as_of is None and "did you mean 'longitude'" in broken.problems[0]
    assert "photo.csv" in plant.problems[0] and len(issued(lake, "plant")) == 36
    result = cli("run", "plant", "--as-of", NOON, "--horizon", "day_ahead")
    assert result.returncode == 1 and "photo.csv" in result.stderr and "Traceback" not in result.stderr
    checks = dg.DagsterInstance.from_config(str(dagster_home(lake))).event_log_storage
    key = dg.AssetCheckKey(dg.AssetKey("findings"), "readable")
    assert checks.get_latest_asset_check_execution_by_key([key])[key].status.value == "FAILED"


def test_a_new_plant_gets_a_physical_forecast_on_its_first_day(lake):
    lake.store.put("sites/new.yaml", SITE_FILE.encode())
    assert run(lake, Asked(), "new").problems == []
    rows = issued(lake, "new")
    assert set(rows.horizon) == set(HORIZONS) - {"intraday"} and set(rows.basis) == {"physics"}
    assert 10 < rows[rows.horizon == "day_ahead"].q90.max() <= 100


def test_a_row_dated_far_in_the_future_is_named_and_left_out(lake):
    measured, _ = add_plant(lake, first="2023-02-08")
    land(
        lake,
        "plant",
        "meter.csv",
        pd.concat([measured, measured[-3:].assign(time=measured.time + pd.DateOffset(years=70))]),
    )
    outcome = run(lake)
    assert outcome.as_of is not None and "meter.csv: Rows dated outside 1940" in outcome.problems[0]


def test_a_site_with_weather_alone_is_refused(lake):
    lake.store.put("sites/plant.yaml", SITE_FILE.replace("plant: {capacity_kw: 100}", "").encode())
    land(lake, "plant", "mast.csv", weather("2023-02-01", "2023-02-04")[0][["time", "temp_air"]])
    assert "no usable horizontal irradiance or power" in run(lake).problems[0]


def test_old_data_are_history_unless_the_site_has_gone_on_issuing(copy):
    site = copy.site("plant")
    assert Occasion(copy, site).as_of == pd.Timestamp("2023-02-15 00:00+01:00")
    archive.add(copy, "plant", pd.DataFrame({"horizon": ["7d"], "issued_at": timing.now() - pd.Timedelta(days=1)}))
    assert timing.now() - Occasion(copy, site).as_of < pd.Timedelta(hours=1)


def test_a_backfill_writes_no_past_issue(copy):
    archived, config = copy.parts("forecasts", "plant"), {"resources": {"request": {"config": {"as_of": "2023-02-01"}}}}
    with dg.instance_for_test() as instance, pytest.raises(dg.Failure, match="materialize `hindcasts`"):
        instance.add_dynamic_partitions("site", ["plant"])
        defs.resolve_job_def("forecast_7d").execute_in_process(
            config, instance, "plant", tags={"dagster/backfill": "a"}
        )
    assert copy.parts("forecasts", "plant") == archived


def test_a_better_challenger_takes_over_from_the_next_issue_and_can_be_rolled_back(lake):
    add_plant(lake)
    site = lake.site("plant")
    champions.pin(lake, site, "day_ahead", "persistence")
    run(lake)
    assert champions.champion(lake, site, "day_ahead").model == "persistence"

    invoke("champion", "plant", "--horizon", "day_ahead", "--unpin")
    run(lake, Asked(("day_ahead",), NOON, challengers=("ridge",)))
    winner = champions.champion(lake, site, "day_ahead")
    assert winner.model != "persistence" and "less pinball loss than persistence" in winner.reason
    run(lake)
    assert set(archive.latest(lake, "plant", "day_ahead").model) == {"persistence"}
    run(lake, Asked(("day_ahead",), "2023-02-11T12:00"))
    assert set(archive.latest(lake, "plant", "day_ahead").model) == {winner.model}

    assert invoke("champion", "plant", "--horizon", "day_ahead", "--roll-back").startswith("day_ahead: persistence")
    assert list(champions.decisions(lake, site, "day_ahead").action) == [
        "pinned",
        "unpinned",
        "promoted",
        "rolled back",
    ]


def test_the_nightly_forecast_equals_a_backtest_that_refits_daily(copy, tmp_path):
    days = ("--start", "2023-02-10", "--end", "2023-02-11", "--refit-every", "1")
    printed = invoke("backtest", "plant", "--task", "day_ahead", *days, "--output", str(tmp_path / "out.parquet"))
    assert "climatology-persistence" in printed
    nightly, replayed = issued(copy, "plant", ["day_ahead"]), pd.read_parquet(tmp_path / "out.parquet")
    replayed = replayed[replayed.issued_at == nightly.issued_at[0]].reset_index(drop=True)
    pd.testing.assert_frame_equal(replayed[nightly.columns.drop("total")], nightly.drop(columns="total"), atol=1e-3)


def test_export_gives_the_latest_forecasts(copy):
    table = pd.read_csv(io.StringIO(invoke("export", "plant")))
    records = json.loads(invoke("export", "plant", "--format", "json", "--horizon", "day_ahead"))
    assert list(table.q50) == pytest.approx(list(issued(copy, "plant").q50), abs=1e-5)
    assert (len(records), records[0]["valid_at"], records[0]["unit"]) == (36, "2023-02-10T11:00:00Z", "kW")


def test_a_backtest_outside_the_data_says_where_they_are(copy):
    with pytest.raises(DataError, match="2022-12-01 to 2023-02-14"):
        invoke("backtest", "plant", "--task", "outlook", "--start", "2020-01-01", "--end", "2020-03-01")


def test_a_forecast_cannot_be_issued_in_the_future(copy):
    assert "still to come" in run(copy, Asked(as_of="2199-01-01")).problems[0]


def test_a_backfill_gives_the_same_years_in_any_order(lake, ticks, tmp_path):
    whole = Lake(tmp_path / "whole")
    for each in (whole, lake):
        measured, _ = add_plant(each, first="2022-12-28", last="2023-01-04")
        stuck = measured.time.between("2022-12-31 14:00Z", "2023-01-01 20:00Z")  # found only with both years' rows
        land(each, "plant", "meter.csv", measured.assign(temp_air=measured.temp_air.mask(stuck, 7.31)))
    ingest(whole, "plant")
    ticks.instance.add_dynamic_partitions("site", ["plant"])
    ticks.instance.add_dynamic_partitions("year", ["2022", "2023"])
    ticks.execute(dg.RunRequest(job_name="ingest", partition_key=site_year("plant", year)) for year in (2023, 2022))
    for table in ("validated_observations", "hourly_observations", "daily_observations"):
        pd.testing.assert_frame_equal(lake.read_all(table, "plant"), whole.read_all(table, "plant"))
    assert "stuck" in set(lake.read(Part("validated_observations", "plant", 2022)).temp_air_flag)
