"""The plan's steps as Dagster jobs. There are several because one job cannot mix partition schemes."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.lake import Lake
from solar_pipeline.orchestration.assets import ALL_ASSETS
from solar_pipeline.orchestration.home import dagster_home
from solar_pipeline.orchestration.instance import instance_at
from solar_pipeline.orchestration.partitions import PORTFOLIOS, SITES
from solar_pipeline.orchestration.request import LakeResource, Request

STEPS = {
    "ingest": dg.AssetSelection.groups("observations"),
    "features": dg.AssetSelection.groups("features"),
    "forecast": dg.AssetSelection.assets("selected_features", "trained_models", "forecasts", "track_record"),
    "backtest": dg.AssetSelection.assets("backtests"),
    "report": dg.AssetSelection.groups("reporting"),
    "portfolio": dg.AssetSelection.groups("portfolios"),
}
ASSETS = dg.Definitions(
    assets=ALL_ASSETS,
    jobs=[dg.define_asset_job(name, selection) for name, selection in STEPS.items()],
    resources={"lake": LakeResource.configure_at_launch(), "request": Request.configure_at_launch()},
    executor=dg.in_process_executor,
)
OWNER_TAG = "solar_pipeline/owner"
UNFINISHED = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]


def execute(lake: Lake, step: str, site: str, keys: Sequence[Any] = (), request: dict[str, Any] | None = None) -> None:
    """Run one step in this process, under `site_lock`: for a portfolio, a site, or some of its years or horizons."""
    kind = str((PORTFOLIOS if step == "portfolio" else SITES).name)
    owner = {OWNER_TAG: lake.store.location(f"{kind}={site}")}
    dimension = "year" if step == "ingest" else "horizon"
    ends: list[Any] = [dg.MultiPartitionKey({"site": site, dimension: str(key)}) for key in keys] or [site]
    span = {"dagster/asset_partition_range_start": ends[0], "dagster/asset_partition_range_end": ends[-1]}
    resources = {"lake": {"config": {"url": lake.store.location()}}, "request": {"config": request or {}}}
    config = {"resources": resources, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    tags = owner | span | {kind: site, "dagster/max_retries": "0"}  # the run around a step is what gets retried
    with instance_at(dagster_home(lake)) as instance:
        if not instance.has_dynamic_partition(kind, site):
            instance.add_dynamic_partitions(kind, [site])
        for run in instance.get_runs(dg.RunsFilter(tags=owner, statuses=UNFINISHED)):
            instance.report_run_failed(run, "Its process ended before it did. A later run has taken over.")
        try:
            ASSETS.resolve_job_def(step).execute_in_process(config, instance, tags=tags)
        except dg.Failure as failure:
            raise PipelineError(failure.description) from None
