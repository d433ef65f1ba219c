"""The assets by site, and by site and horizon: from features to forecasts and the report."""

from typing import Any

import dagster as dg

from solar_pipeline.condition.findings import CHECKS as PLANT_CHECKS
from solar_pipeline.lake import Lake, Part
from solar_pipeline.orchestration.checks import HEALTH_SPECS, finding_results, health_results, specs
from solar_pipeline.orchestration.metadata import (
    Metadata,
    describe,
    describe_backtest,
    describe_forecast,
    describe_report,
)
from solar_pipeline.orchestration.observation_assets import (
    Results,
    daily_observations,
    hourly_observations,
    weather_forecasts,
)
from solar_pipeline.orchestration.partitions import SITE_HORIZONS, SITES, for_each
from solar_pipeline.orchestration.request import Request
from solar_pipeline.sites import Site
from solar_pipeline.stages import backtests as backtesting
from solar_pipeline.stages import condition, features
from solar_pipeline.stages import forecasts as nightly
from solar_pipeline.stages.estimates import estimates as refresh_estimates
from solar_pipeline.stages.health import health as check_health
from solar_pipeline.stages.reports import report
from solar_pipeline.stages.track_record import track_record as score_issued

Context = dg.AssetExecutionContext
LakeParam = dg.ResourceParam[Lake]
_COMMON: dict[str, Any] = {"backfill_policy": dg.BackfillPolicy.multi_run(1), "kinds": {"parquet"}}
BY_SITE: dict[str, Any] = _COMMON | {"partitions_def": SITES}
BY_HORIZON: dict[str, Any] = _COMMON | {"partitions_def": SITE_HORIZONS, "group_name": "forecasting"}
OBSERVED = [hourly_observations, daily_observations, weather_forecasts]
HISTORY = [*OBSERVED, "plant_condition", "lag_windows"]


def _issue(lake: Lake, request: Request, site: Site, horizon: str) -> nightly.Issue:
    at = request.issue_time(lake, site, horizon)
    return nightly.Issue(lake, site, horizon, at, request.model, request.is_replay(lake, site))


@dg.asset(**BY_SITE, group_name="features", deps=OBSERVED, check_specs=specs("plant_condition", PLANT_CHECKS))
def plant_condition(context: Context, lake: LakeParam) -> Results:
    """A plant's outages, limits and level of output from day to day, and what it could have made without them."""

    def build(site: Site, _: str) -> Metadata:
        condition.plant_condition(lake, site)
        return describe(lake, site, Part("plant_condition", site.name))

    for_each(context, lake, build)
    yield dg.MaterializeResult()
    yield from finding_results(context, lake, "plant_findings", PLANT_CHECKS)


@dg.asset(**BY_SITE, group_name="features", deps=[hourly_observations, daily_observations, plant_condition])
def seasonal_differences(context: Context, lake: LakeParam) -> None:
    """Each day's values less those of a year before, and less the seasonal mean of earlier years."""

    def build(site: Site, _: str) -> Metadata:
        features.seasonal_differences(lake, site)
        return describe(lake, site, Part("seasonal_differences", site.name))

    for_each(context, lake, build)


@dg.asset(**BY_SITE, group_name="features", deps=[seasonal_differences])
def lag_windows(context: Context, lake: LakeParam) -> None:
    """For each day, the differences of the days before it, as they were known that morning."""

    def build(site: Site, _: str) -> Metadata:
        features.lag_windows(lake, site)
        return describe(lake, site, Part("lag_windows", site.name))

    for_each(context, lake, build)


@dg.asset(**BY_HORIZON, deps=HISTORY)
def selected_features(context: Context, lake: LakeParam, request: Request) -> None:
    """The features kept for the night's model: by recursive elimination for an outlook."""

    def build(site: Site, horizon: str) -> Metadata:
        nightly.selected_features(_issue(lake, request, site, horizon))
        return describe(lake, site, Part("selected_features", site.name, horizon))

    for_each(context, lake, build)


@dg.asset(**BY_HORIZON, deps=[selected_features])
def trained_models(context: Context, lake: LakeParam, request: Request) -> None:
    """The champion's recipe (name, settings, features, cut-off and seed) and its feature importances."""

    def build(site: Site, horizon: str) -> Metadata:
        nightly.trained_models(_issue(lake, request, site, horizon))
        return describe(lake, site, Part("trained_models", site.name, horizon))

    for_each(context, lake, build)


@dg.asset(**BY_HORIZON, deps=[trained_models])
def forecasts(context: Context, lake: LakeParam, request: Request) -> None:
    """The archive of issued forecasts. Nothing in it is ever rewritten, and a backfill adds nothing to it."""

    def build(site: Site, horizon: str) -> Metadata:
        if "dagster/backfill" not in context.run.tags:
            nightly.forecasts(_issue(lake, request, site, horizon))
        return describe_forecast(lake, site, horizon)

    for_each(context, lake, build)


@dg.asset(**BY_HORIZON, deps=[forecasts, hourly_observations, daily_observations])
def track_record(context: Context, lake: LakeParam) -> None:
    """Issued forecasts beside the measurements that have arrived since."""

    def build(site: Site, horizon: str) -> Metadata:
        score_issued(lake, site, horizon)
        return describe(lake, site, Part("track_record", site.name, horizon))

    for_each(context, lake, build)


@dg.asset(**BY_HORIZON, deps=HISTORY)
def backtests(context: Context, lake: LakeParam, request: Request) -> None:
    """Held-out forecasts of the champion, the baselines and any challengers, renewed once a week."""

    def build(site: Site, horizon: str) -> Metadata:
        if not request.is_replay(lake, site):
            backtesting.backtests(lake, site, horizon, request.time(lake, site), request.challengers)
        return describe_backtest(lake, site, horizon)

    for_each(context, lake, build)


@dg.asset(**BY_SITE, group_name="reporting", deps=[hourly_observations, daily_observations, plant_condition])
def estimates(context: Context, lake: LakeParam, request: Request) -> None:
    """What the pyranometer or the plant should have read, going by measured weather. Not a forecast."""

    def build(site: Site, _: str) -> Metadata:
        if not request.is_replay(lake, site):
            refresh_estimates(lake, site)
        return describe(lake, site, *lake.parts("estimates", site.name))

    for_each(context, lake, build)


@dg.asset(**BY_SITE, group_name="reporting", deps=[plant_condition, track_record, estimates], check_specs=HEALTH_SPECS)
def health(context: Context, lake: LakeParam, request: Request) -> Results:
    """Whether data still arrive, forecasts still verify, and the plant produces what it should."""

    def build(site: Site, _: str) -> Metadata:
        if not request.is_replay(lake, site):
            check_health(lake, site, request.time(lake, site))
        part = Part("health", site.name)
        numbers = {row.check: row.value for row in lake.read(part, ["check", "value"]).dropna().itertuples()}
        return describe(lake, site, part) | numbers

    for_each(context, lake, build)
    yield dg.MaterializeResult()
    yield from health_results(context, lake)


@dg.asset(**BY_SITE, group_name="reporting", deps=[forecasts, backtests, health])
def reports(context: Context, lake: LakeParam, request: Request) -> None:
    """The site's HTML report, and the leaderboard of every horizon."""

    def build(site: Site, _: str) -> Metadata:
        if not request.is_replay(lake, site):
            report(lake, site, request.time(lake, site))
        return describe_report(lake, site)

    for_each(context, lake, build)
