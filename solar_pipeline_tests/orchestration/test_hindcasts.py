import dagster as dg
import numpy as np
import pandas as pd
import pytest

from solar_pipeline.lake import Part
from solar_pipeline.orchestration.scope import site_year
from solar_pipeline_tests.synthetic_site import add_plant, command_line, lake_files, land, weather


def test_a_year_s_hindcast_is_its_backtest_with_scores_and_never_enters_the_archive(lake, ticks, tmp_path):
    measured, _ = add_plant(lake, first="2022-12-20", last="2023-01-08")
    days = ("--start", "2023-01-01", "--end", "2023-01-07")
    command_line("backtest", "plant", "--task", "day_ahead", *days, "--output", tmp_path / "backtest.parquet")
    ticks.settle()
    requests = [dg.RunRequest(job_name="hindcast", partition_key=site_year("plant", year)) for year in (2022, 2023)]
    assert ticks.execute(requests) == ["hindcast plant|2022", "hindcast plant|2023"]

    rows = lake.read(Part("hindcasts", "plant", 2023))
    own = rows[(rows.model == "blend") & ~rows.total]
    assert list(own.q50) == pytest.approx(list(pd.read_parquet(tmp_path / "backtest.parquet").q50))
    assert set(rows.horizon) == {"day_ahead", "28d"} and lake.parts("forecasts", "plant") == []

    board = lake.read(Part("hindcast_scores", "plant", 2023)).query("target == 'ac_power'").set_index("model")
    scored = own[own.scored]
    truth = measured.set_index("time").ac_power[scored.valid_at].to_numpy()
    assert board.rmse["blend"] == pytest.approx(np.sqrt(np.mean((scored["mean"] - truth) ** 2)), rel=0.01)
    assert set(board.index) == {"blend", "persistence", "climatology", "climatology-persistence"}
    (shown,) = ticks.instance.fetch_materializations(dg.AssetKey("hindcasts"), 1).records
    assert shown.asset_materialization.metadata["day_ahead: skill (%)"].value == round(board.skill_pct["blend"], 3)

    before = lake_files(lake)["hindcasts/site=plant/2022.parquet"]
    land(lake, "plant", "later.csv", weather("2023-01-08", "2023-01-10")[0])
    ticks.settle()
    ticks.execute(requests[:1])
    assert lake_files(lake)["hindcasts/site=plant/2022.parquet"] == before
