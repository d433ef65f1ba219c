"""Schedules that issue forecasts. A schedule has one time zone and each site its own, so it asks often who is due."""

from collections.abc import Iterable, Iterator, Sized
from functools import partial
from typing import Any

import dagster as dg
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, site_horizons
from solar_pipeline.core.sun import DAY
from solar_pipeline.operations import archive
from solar_pipeline.operations.champions import CHALLENGERS
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.readiness import DueIssue
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.orchestration.ticks import for_a_while, regular_times, shuffled, tick_time, valid_sites

LONGEST_ISSUE = {"dagster/max_runtime": "1800"}  # seconds: a run that died with its machine holds its site so long
NAMED = 3  # sites in a tick's message


def issuing(scope: Scope, horizon: str, job: Any) -> dg.ScheduleDefinition:
    """`nightly_<horizon>`. Outlooks look a minute apart, so that their runs share the first one's work."""
    specification = HORIZONS[horizon]
    outlooks = [name for name in HORIZONS if HORIZONS[name].at_midnight]

    @dg.schedule(
        name=scope.name(f"nightly_{horizon}"),
        job=job,
        cron_schedule=f"{outlooks.index(horizon)}-59/5 * * * *" if horizon in outlooks else "* * * * *",
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description=f"Retrains and issues each site's {specification.title} once a day, by the site's own clock. "
        "It only looks more often: its latest tick says when the next site is due.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        sites = [site for site in valid_sites(scope.lake()) if horizon in site_horizons(site)]
        requests: list[dg.RunRequest] = []
        held = []
        for issue in _due_issues(scope, context, sites, [horizon], requests):
            name = issue.site.name
            if reason := issue.why_not_again(job.name) or (None if issue.is_out_of_patience else issue.awaited):
                held.append(f"{name} {reason}.")
                continue
            own = {tags.DUE: issue.due.isoformat(), tags.FILES: issue.files_state} | LONGEST_ISSUE
            own |= {tags.IMPATIENT: "true"} if issue.is_out_of_patience and issue.awaited else {}
            requests.append(dg.RunRequest(name, partition_key=name, tags=tags.of_site(scope, name) | own))
        scope.register(context.instance, "site", [str(request.partition_key) for request in requests])
        more = [f"{len(held) - NAMED} more are held back."] if held[NAMED:] else []
        return requests or dg.SkipReason(
            " ".join([_next_due(sites, horizon, tick_time(context)), *sorted(held)[:NAMED], *more])
        )

    return schedule


def reading_before_issue(scope: Scope, job: Any, name: str, description: str) -> dg.ScheduleDefinition:
    """Asks for the runs of `job` that sites need before they issue. The sensor has mostly done that already."""

    @dg.schedule(
        name=scope.name(name),
        job=job,
        cron_schedule="* * * * *",
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description=description,
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        requests: list[dg.RunRequest] = []
        for issue in _due_issues(scope, context, valid_sites(scope.lake()), HORIZONS, requests):
            if issue.reading and scope.name(issue.reading.job) == job.name:
                requests += issue.reading.requests(scope, context.instance)
        return requests or dg.SkipReason("No site that is due has anything left for it to read.")

    return schedule


def weekly_comparison(scope: Scope, job: Any) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=scope.name("weekly_comparison"),
        job=job,
        cron_schedule="*/5 14 * * 1",  # when Sunday is over in every time zone; a large fleet takes several ticks
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description="Once a week, backtests four quick learners beside each champion. A clearly better one takes over.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        today = dg.RunsFilter(job_name=job.name, created_after=(tick_time(context) - DAY).to_pydatetime())
        asked = {run.tags.get(scope.name("site")) for run in context.instance.get_runs(today)}
        config = {"resources": {scope.name("request"): {"config": {"challengers": list(CHALLENGERS)}}}}
        requests: list[dg.RunRequest] = []
        for name in for_a_while((site.name for site in valid_sites(scope.lake()) if site.name not in asked), requests):
            requests.append(dg.RunRequest(name, config, {scope.name("site"): name}, partition_key=name))
        scope.register(context.instance, "site", [str(request.partition_key) for request in requests])
        return requests or dg.SkipReason("Every site has been compared. Next due: Monday, 14:00 UTC.")

    return schedule


def _due_issues(
    scope: Scope, context: dg.ScheduleEvaluationContext, sites: list[Site], horizons: Iterable[str], requests: Sized
) -> Iterator[DueIssue]:
    """For each site that lacks the current forecast of any of `horizons`, the latest of those that it lacks."""
    lake, now = scope.lake(), tick_time(context)
    regular = {horizon: regular_times(sites, partial(HORIZONS[horizon].last_issue, at=now)) for horizon in horizons}
    for site in for_a_while(shuffled(sites, now), requests):
        times = sorted(
            ((regular[name][site.name], name) for name in site_horizons(site) if name in regular), reverse=True
        )
        lacking = (time for time, name in times if not archive.has_issued_since(lake, site.name, name, time))
        if due := next(lacking, None):
            yield DueIssue(scope, context.instance, lake, site, due, now)


def _next_due(sites: list[Site], horizon: str, now: pd.Timestamp) -> str:
    if not sites:
        return "No site issues this forecast."
    times = regular_times(sites, partial(HORIZONS[horizon].next_issue, at=now))
    soonest = min(times.values())
    first, *others = (site for site in sites if times[site.name] == soonest)
    with_it = f" and {len(others)} more" if others else ""
    return f"Next due: {first.name}{with_it}, at {first.local([soonest])[0]:%Y-%m-%d %H:%M} {first.timezone}."
