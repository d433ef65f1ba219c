"""The asset by portfolio."""

import dagster as dg

from solar_pipeline.errors import PipelineError
from solar_pipeline.lake import Lake
from solar_pipeline.orchestration.metadata import describe
from solar_pipeline.orchestration.partitions import PORTFOLIOS
from solar_pipeline.schema import HORIZONS
from solar_pipeline.stages import portfolios


@dg.asset(
    partitions_def=PORTFOLIOS,
    backfill_policy=dg.BackfillPolicy.multi_run(1),
    group_name="portfolios",
    kinds={"parquet"},
    deps=["forecasts", "backtests", "track_record"],
)
def portfolio_forecasts(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> None:
    """The total of a group of plants for each horizon, with quantiles that respect how their errors go together."""
    try:
        portfolio = portfolios.named(lake, context.partition_key)
        for horizon in HORIZONS:
            portfolios.portfolio_forecasts(lake, portfolio, horizon)
    except PipelineError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    rows = lake.read_all(portfolios.TABLE, portfolio.name, ["missing"])
    missing = sorted({name for names in rows.get("missing", ()) for name in names.split()})
    described = describe(lake, portfolio.sites[0], *lake.parts(portfolios.TABLE, portfolio.name))
    context.add_asset_metadata(described | {"members": len(portfolio.members), "missing": " ".join(missing)})
