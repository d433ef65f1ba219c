"""Fetching from Open-Meteo, for the sites that opted in: before each issue, and the past when no issue is waiting."""

import dagster as dg
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake
from solar_pipeline.operations import timing
from solar_pipeline.operations.open_meteo import current, past
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.readiness import fetch_has_failed
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.orchestration.ticks import tick_time, valid_sites
from solar_pipeline.threads import limit_threads


def weather_definitions(scope: Scope) -> dg.Definitions:
    return dg.Definitions.merge(_current_definitions(scope), _past_definitions(scope))


def _current_definitions(scope: Scope) -> dg.Definitions:
    """The job `fetch_weather`, and its schedule `before_each_issue`."""

    @dg.op(name=scope.name("fetch_forecasts"))
    def fetch_forecasts() -> None:
        limit_threads()
        lake = scope.lake()
        if problems := current.fetch_current(lake, _lacking(lake, timing.now())):
            raise dg.Failure("\n".join(f"{name}: {why}" for name, why in problems.items()), allow_retries=False)

    @dg.job(
        name=scope.name("fetch_weather"),
        run_tags=scope.run_tags,
        description="Fetches Open-Meteo's forecast for the sites that opted in and are about to issue.",
    )
    def job() -> None:
        fetch_forecasts()

    @dg.schedule(
        name=scope.name("before_each_issue"),
        job=job,
        cron_schedule="*/5 * * * *",
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description="Fetches in the hour before each issue time, so that the weather forecast is known by then.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        now = tick_time(context)
        if not _lacking(scope.lake(), now):
            return dg.SkipReason("No site that uses Open-Meteo lacks the weather for an issue within the hour.")
        if _is_under_way(context, job.name):
            return dg.SkipReason("A fetch is under way.")
        if fetch_has_failed(scope, context.instance, now):
            return dg.SkipReason("The last fetch failed. It is tried again within half an hour.")
        return dg.RunRequest(tags={"dagster/priority": "2"})

    return dg.Definitions(jobs=[job], schedules=[schedule])


def _past_definitions(scope: Scope) -> dg.Definitions:
    """The job `fetch_past_weather`, and its schedule `between_issues`. No other run waits for it."""

    @dg.op(name=scope.name("fetch_past_forecasts"))
    def fetch_past_forecasts() -> None:
        limit_threads()
        lake = scope.lake()
        sites = valid_sites(lake)
        if problems := past.fetch_past(lake, sites, past.spare_quota(lake, sites)):
            raise dg.Failure("\n".join(problems), allow_retries=False)

    @dg.job(
        name=scope.name("fetch_past_weather"),
        run_tags=scope.run_tags,
        description="Fetches as many of Open-Meteo's past forecasts as one minute's quota allows, the latest first.",
    )
    def job() -> None:
        fetch_past_forecasts()

    @dg.schedule(
        name=scope.name("between_issues"),
        job=job,
        cron_schedule="17,47 * * * *",  # in no minute of `before_each_issue`, so as not to take that minute's quota
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description="Fetches past weather forecasts to learn from, with the quota that the current ones leave.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        lake = scope.lake()
        sites = valid_sites(lake)
        if _is_under_way(context, job.name) or _is_under_way(context, scope.name("fetch_weather")):
            return dg.SkipReason("A fetch is under way.")
        if not past.has_work(lake, sites, past.spare_quota(lake, sites)):
            return dg.SkipReason("No site lacks past forecasts that the quota and the key's plan allow now.")
        return dg.RunRequest(tags={"dagster/priority": "-1"})

    return dg.Definitions(jobs=[job], schedules=[schedule])


def _lacking(lake: Lake, now: pd.Timestamp) -> list[Site]:
    return [site for site in valid_sites(lake) if current.is_due(lake, site, now)]


def _is_under_way(context: dg.ScheduleEvaluationContext, job: str) -> bool:
    return bool(tags.find_runs(context.instance, dg.RunsFilter(job_name=job, statuses=tags.UNFINISHED), limit=1))
