"""Each stage as an asset. Its name, description, partitions and lineage are the stage's own."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake import Lake
from solar_pipeline.lake.stage import Stage
from solar_pipeline.operations.portfolios import named
from solar_pipeline.orchestration.checks import check_results, check_specs
from solar_pipeline.orchestration.metadata import Metadata, describe, describe_portfolio
from solar_pipeline.orchestration.partitions import PARTITIONS, for_each
from solar_pipeline.orchestration.request import Request
from solar_pipeline.stages.backtests import backtests
from solar_pipeline.stages.estimates import estimates
from solar_pipeline.stages.features import lag_windows, plant_condition, seasonal_differences
from solar_pipeline.stages.forecasts import forecasts, selected_features, trained_models
from solar_pipeline.stages.health import health
from solar_pipeline.stages.ingestion import landed_files, raw_observations, weather_forecasts
from solar_pipeline.stages.observations import daily_observations, hourly_observations, validated_observations
from solar_pipeline.stages.portfolios import portfolio_forecasts
from solar_pipeline.stages.reports import reports
from solar_pipeline.stages.track_record import track_record

GROUPS = {
    "observations": (
        raw_observations,
        weather_forecasts,
        validated_observations,
        hourly_observations,
        daily_observations,
    ),
    "features": (plant_condition, seasonal_differences, lag_windows),
    "forecasting": (selected_features, trained_models, forecasts, track_record, backtests),
    "reporting": (estimates, health, reports),
    "portfolios": (portfolio_forecasts,),
}
STAGES = {stage: group for group, stages in GROUPS.items() for stage in stages}


def _declared(stage: Stage) -> dict[str, Any]:
    """The arguments of `dagster.asset`. An asset depends on those that write its stage's inputs."""
    return {
        "name": stage.name,
        "description": stage.description,
        "deps": [other.name for other in STAGES if set(other.outputs) & set(stage.inputs)],
        "partitions_def": PARTITIONS[stage.by],
        "backfill_policy": dg.BackfillPolicy.single_run() if stage.by == "year" else dg.BackfillPolicy.multi_run(1),
        "group_name": STAGES[stage],
        "kinds": {"parquet"},
        "check_specs": check_specs(stage.name),
    }


def _site_asset(stage: Stage) -> dg.AssetsDefinition:
    @dg.asset(**_declared(stage))
    def materialise(
        context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake], request: Request
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        would_issue_in_backfill = stage is forecasts and "dagster/backfill" in context.run.tags

        def build(site: Site, key: str) -> Metadata:
            if not would_issue_in_backfill and not (stage.describes_today and request.is_replay(lake, site)):
                stage(lake, site, *request.arguments(stage, lake, site, key))
            return describe(lake, site, stage.name, key)

        for_each(context, lake, build, first=landed_files if "parsed_files" in stage.inputs else None)
        yield dg.MaterializeResult()
        yield from check_results(stage.name, lake, context.partition_keys)

    return materialise


@dg.asset(**_declared(portfolio_forecasts))
def _portfolio_asset(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> None:
    try:
        portfolio = named(lake, context.partition_key)
        for horizon in HORIZONS:
            portfolio_forecasts(lake, portfolio, horizon)
    except PipelineError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    context.add_asset_metadata(describe_portfolio(lake, portfolio))


ALL_ASSETS = [_portfolio_asset if stage.by == "portfolio" else _site_asset(stage) for stage in STAGES]
