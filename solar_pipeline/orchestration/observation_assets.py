"""The assets by site and year: from files to hours and days."""

from collections.abc import Callable, Iterator
from typing import Any

import dagster as dg

from solar_pipeline.lake import Lake, Part
from solar_pipeline.orchestration.checks import READABLE, finding_results, quality_results, readable_result, specs
from solar_pipeline.orchestration.metadata import Metadata, describe
from solar_pipeline.orchestration.partitions import SITE_YEARS, SiteStage, for_each
from solar_pipeline.quality import weather
from solar_pipeline.quality.checks import CHECKS
from solar_pipeline.sites import Site
from solar_pipeline.stages import ingestion, observations

YEARLY: dict[str, Any] = {
    "partitions_def": SITE_YEARS,
    "backfill_policy": dg.BackfillPolicy.single_run(),
    "group_name": "observations",
    "kinds": {"parquet"},
}
Results = Iterator[dg.MaterializeResult | dg.AssetCheckResult]


def _each_year(
    context: dg.AssetExecutionContext,
    lake: Lake,
    stage: Callable[[Lake, Site, int], None],
    first: SiteStage | None = None,
) -> None:
    def build(site: Site, year: str) -> Metadata:
        stage(lake, site, int(year))
        return describe(lake, site, Part(stage.__name__, site.name, year))

    for_each(context, lake, build, first)


@dg.asset(**YEARLY, check_specs=[dg.AssetCheckSpec("readable", asset="raw_observations", description=READABLE)])
def raw_observations(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> Results:
    """Every measurement in the site's landing folder, in the lake's units, with each instant once."""
    _each_year(context, lake, ingestion.raw_observations, first=ingestion.read_files)
    yield dg.MaterializeResult()
    yield readable_result(context, lake)


@dg.asset(**YEARLY, check_specs=specs("weather_forecasts", weather.CHECKS))
def weather_forecasts(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> Results:
    """Every weather forecast, landed or fetched, with its issue time and a flag on each value that failed a check."""
    _each_year(context, lake, ingestion.weather_forecasts, first=ingestion.read_files)
    yield dg.MaterializeResult()
    yield from finding_results(context, lake, "weather_findings", weather.CHECKS)


@dg.asset(**YEARLY, deps=[raw_observations], check_specs=specs("validated_observations", CHECKS))
def validated_observations(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> Results:
    """The raw values, with a flag on each that failed a check. Later stages use only what passed."""
    _each_year(context, lake, observations.validated_observations)
    yield dg.MaterializeResult()
    yield from quality_results(context, lake)


@dg.asset(**YEARLY, deps=[validated_observations])
def hourly_observations(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> None:
    """Hours of the site's clock. A blank night is zero; a blank in daylight stays missing."""
    _each_year(context, lake, observations.hourly_observations)


@dg.asset(**YEARLY, deps=[hourly_observations, validated_observations])
def daily_observations(context: dg.AssetExecutionContext, lake: dg.ResourceParam[Lake]) -> None:
    """Days of the site's calendar, with insolation and energy where the day is complete."""
    _each_year(context, lake, observations.daily_observations)
