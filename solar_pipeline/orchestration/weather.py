"""Fetching weather forecasts before each issue, for the sites that opted in."""

import dagster as dg
import pandas as pd

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake
from solar_pipeline.operations import timing
from solar_pipeline.operations.landing import fetching
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.readiness import fetch_has_failed
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.orchestration.ticks import tick_time, valid_sites
from solar_pipeline.stages.fetching import fetch_weather
from solar_pipeline.threads import limit_threads


def weather_definitions(scope: Scope) -> dg.Definitions:
    """The job `fetch_weather`, and its schedule `before_each_issue`."""

    @dg.op(name=scope.name("fetch_forecasts"))
    def fetch_forecasts() -> None:
        limit_threads()
        lake, problems = scope.lake(), []
        for site in _lacking(lake, timing.now()):
            try:
                problems += [f"{site.name}: {problem}" for problem in fetch_weather(lake, site)]
            except PipelineError as error:
                problems.append(f"{site.name}: {error}")
        if problems:
            raise dg.Failure("\n".join(problems), allow_retries=False)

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
        if context.instance.get_run_ids(dg.RunsFilter(job_name=job.name, statuses=tags.UNFINISHED)):
            return dg.SkipReason("A fetch is under way.")
        if fetch_has_failed(scope, context.instance, now):
            return dg.SkipReason("The last fetch failed. It is tried again within half an hour.")
        return dg.RunRequest(tags={"dagster/priority": "2"})

    return dg.Definitions(jobs=[job], schedules=[schedule])


def _lacking(lake: Lake, now: pd.Timestamp) -> list[Site]:
    return [site for site in valid_sites(lake) if fetching.is_due(lake, site, now)]
