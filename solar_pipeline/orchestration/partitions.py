"""The ways to divide an asset: by site and year, by site, by site and horizon, and by portfolio."""

import warnings
from collections.abc import Callable

import dagster as dg

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.core.schema import FIRST_YEAR
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake import Lake
from solar_pipeline.lake.stage import Stage
from solar_pipeline.orchestration.home import site_lock
from solar_pipeline.orchestration.metadata import Metadata

warnings.filterwarnings("ignore", "Parameter `backfill_policy`", dg.BetaWarning)  # nothing that a user can act on

SITES = dg.DynamicPartitionsDefinition(name="site")
PORTFOLIOS = dg.DynamicPartitionsDefinition(name="portfolio")
YEARS = dg.TimeWindowPartitionsDefinition(
    start=str(FIRST_YEAR),
    fmt="%Y",
    cron_schedule="0 0 1 1 *",
    end_offset=2,  # this year, and the next for weather forecasts and clocks that are already there
)
#: By what a stage is divided.
PARTITIONS: dict[str, dg.PartitionsDefinition] = {
    "year": dg.MultiPartitionsDefinition({"site": SITES, "year": YEARS}),
    "site": SITES,
    "horizon": dg.MultiPartitionsDefinition({"site": SITES, "horizon": dg.StaticPartitionsDefinition(list(HORIZONS))}),
    "portfolio": PORTFOLIOS,
}


def site_and_key(partition: str) -> tuple[str, str]:
    """The site, and the year or horizon if there is one."""
    dimensions = dict(getattr(partition, "keys_by_dimension", {"site": partition}))
    return dimensions.pop("site"), next(iter(dimensions.values()), "")


def for_each(
    context: dg.AssetExecutionContext,
    lake: Lake,
    build: Callable[[Site, str], Metadata],
    first: Stage | None = None,
) -> None:
    """Build each of the run's partitions, after `first` for each site. A run fails only when all of its sites do."""
    by_site: dict[str, dict[str, str]] = {}
    for partition in context.partition_keys:
        name, key = site_and_key(partition)
        by_site.setdefault(name, {})[key] = partition
    errors = []
    for name, partitions in by_site.items():
        try:
            site = lake.site(name)
            with site_lock(lake, name):
                if first:
                    first(lake, site)
                described = {partition: build(site, key) for key, partition in partitions.items()}
        except PipelineError as error:
            errors.append(str(error))
            context.log.error(f"{name}: {error}")
            described = {partition: {"error": str(error)} for partition in partitions.values()}
        for partition, metadata in described.items():
            context.add_asset_metadata(metadata, partition_key=partition)
    if len(errors) == len(by_site):
        raise dg.Failure("\n".join(errors), allow_retries=False)
