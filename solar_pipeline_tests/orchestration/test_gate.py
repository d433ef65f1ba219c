"""A year that fails its suite is not stored, and forecasts go on from what had passed."""

import dagster as dg
import pandas as pd
import pytest

from solar_pipeline.lake import Part
from solar_pipeline.operations import archive
from solar_pipeline_tests.synthetic_site import add_plant, command_line, land

pytestmark = pytest.mark.servers
RUN = ("run", "--horizon", "7d")
CHECK = dg.AssetCheckKey(dg.AssetKey("findings"), "expectations")


def verdict(instance):
    return instance.event_log_storage.get_latest_asset_check_execution_by_key([CHECK])[CHECK].evaluation


def states(ticks, asset):
    partitions = ticks.definitions.resolve_assets_def(asset).partitions_def
    found = ticks.instance.get_status_by_partition(dg.AssetKey(asset), ["plant|2022", "plant|2023"], partitions)
    return [status and status.name for status in found.values()]


def test_an_export_that_would_spoil_a_year_is_refused(lake, ticks):
    """It happens twice: the right file mends it, and then it is taken as it is."""
    measured, _ = add_plant(lake, first="2022-12-22", last="2023-01-04")
    assert command_line(*RUN).exit_code == 0
    december = Part("validated_observations", "plant", 2022)
    in_2022 = measured.time < "2022-12-31 23:00Z"
    in_watts = measured.assign(ac_power=measured.ac_power.mask(in_2022, measured.ac_power * 1000))
    land(lake, "plant", "new.csv", measured[-24:].assign(time=measured.time[-24:] + pd.Timedelta(days=1)))

    for mend in (lambda: land(lake, "plant", "meter.csv", measured), lambda: lake.remove(december)):
        passed = lake.store.get(december.path)
        land(lake, "plant", "meter.csv", in_watts)
        result = command_line(*RUN)
        assert result.exit_code == 1 and "The year 2022 is refused: new files replace" in result.stderr
        assert lake.store.get(december.path) == passed
        assert archive.latest_issue(lake, "plant", "7d") == pd.Timestamp("2023-01-05 00:00+01:00")
        assert states(ticks, "validated_observations") == ["FAILED", "MATERIALIZED"]
        check = verdict(ticks.instance)
        assert not check.passed and "2022 is refused" in check.metadata["finding"].value
        status = command_line("status")
        assert status.exit_code == 1 and "2022 is refused" in status.stdout and "last run failed" not in status.stdout

        mend()
        assert command_line(*RUN).exit_code == 0 and verdict(ticks.instance).passed
        assert states(ticks, "validated_observations") == ["MATERIALIZED"] * 2
        assert not lake.parts("refused_years", "plant")


def test_a_year_without_structure_does_not_take_its_neighbour_with_it(lake, ticks):
    add_plant(lake, first="2022-12-25", last="2023-01-08")
    command_line("quality", "plant")
    raw = Part("raw_observations", "plant", 2022)
    lake.write(raw, lake.read(raw).assign(duration=0.0), lake.footer(raw).inputs)
    for table in ("validated_observations", "hourly_observations", "daily_observations"):
        for part in lake.parts(table, "plant"):
            lake.remove(part)
    result = command_line(*RUN)
    assert result.exit_code == 1 and "The year 2022 cannot be validated: a row lasts no time" in result.stderr
    assert [part.key for part in lake.parts("daily_observations", "plant")] == ["2023"]
    assert set(archive.latest(lake, "plant", "7d").basis) == {"history"} and not verdict(ticks.instance).passed
