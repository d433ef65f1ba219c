"""Schedules that issue forecasts. A schedule has one time zone and each site its own, so it asks often who is due."""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from typing import Any

import dagster as dg
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, LONGEST, site_horizons
from solar_pipeline.core.sun import DAY
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import archive
from solar_pipeline.operations.champions import CHALLENGERS
from solar_pipeline.operations.timing import LONG_PAST
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.jobs import UPDATE, asset_keys, of_task
from solar_pipeline.orchestration.readiness import FAILED, DueIssue
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.orchestration.ticks import alone, for_a_while, regular_times, shuffled, tick_time, valid_sites

LONGEST_ISSUE = {"dagster/max_runtime": "1800"}  # seconds: a run that died with its machine holds its site so long
NAMED = 3  # sites in a tick's message


def issuing(scope: Scope, horizon: str, job: Any) -> dg.ScheduleDefinition:
    """`nightly_<horizon>`.

    Launching a run costs more than a further outlook does. So while the schedule of a task's longest horizon is on, its
    run takes along those others whose schedules are on too, and they ask only for what it leaves undone.
    """
    specification, longest = HORIZONS[horizon], LONGEST[HORIZONS[horizon].task]
    is_at_midnight = specification.at_midnight or specification.is_rolling

    @dg.schedule(
        name=scope.name(f"nightly_{horizon}"),
        job=job,
        cron_schedule="*/5 * * * *" if is_at_midnight else "* * * * *",
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description=f"Retrains and issues each site's {specification.title} once a day, by the site's own clock. "
        "It only looks more often: its latest tick says when the next site is due.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        sites = [site for site in valid_sites(scope.lake()) if horizon in site_horizons(site)]
        requests: list[dg.RunRequest] = []
        held: list[str] = []
        switched_on = _switched_on(scope, context.instance, of_task(horizon))
        assets = _assets_to_run(scope, horizon, switched_on)
        for issue in _due_issues(scope, context, sites, [horizon], requests):
            name = issue.site.name
            with alone(name, held):
                if horizon != longest and longest in switched_on and _is_left_to(issue, longest):
                    held.append(f"{name} goes with {scope.name(f'nightly_{longest}')}.")
                elif reason := issue.why_not_again(job.name) or (None if issue.is_out_of_patience else issue.awaited):
                    held.append(f"{name} {reason}.")
                else:
                    requests.append(_request(issue, {} if issue.is_all_read else {tags.UNREAD: "true"}, assets))
        scope.register(context.instance, "site", [str(request.partition_key) for request in requests])
        upcoming = partial(specification.next_night, at=tick_time(context))
        return requests or dg.SkipReason(_next_due(sites, upcoming, held))

    return schedule


def intraday(scope: Scope, job: Any) -> dg.ScheduleDefinition:
    horizon, specification = "intraday", HORIZONS["intraday"]

    @dg.schedule(
        name=scope.name("intraday"),
        job=job,
        cron_schedule="* * * * *",
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description="Reads new measurements and issues the next hours from last night's model, as often as each site's "
        "`intraday.every_minutes` says. Its latest tick says when the next site is due.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        lake, now = scope.lake(), tick_time(context)
        sites = [site for site in valid_sites(lake) if site.issues_intraday]
        regular = regular_times(sites, partial(specification.last_issue, at=now))
        requests: list[dg.RunRequest] = []
        held: list[str] = []
        for site in for_a_while(shuffled(sites, now), requests):
            with alone(site.name, held):
                if archive.has_issued_since(lake, site.name, horizon, regular[site.name]):
                    continue
                issue = DueIssue(scope, context.instance, lake, site, regular[site.name], now)
                # A site that is only history has no recent model.
                if all(cutoff <= now - LONG_PAST for cutoff in _cutoffs(lake, site, horizon)):
                    held.append(f"{site.name} waits for {scope.name('nightly_intraday')}.")
                elif reason := issue.why_not_again(job.name):
                    held.append(f"{site.name} {reason}.")
                else:
                    requests.append(_request(issue, {tags.READ_FIRST: "true"}))
        scope.register(context.instance, "site", [str(request.partition_key) for request in requests])
        return requests or dg.SkipReason(_next_due(sites, partial(specification.next_issue, at=now), held))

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
            with alone(issue.site.name):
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
        asked = {run.tags.get(scope.name("site")) for run in tags.find_runs(context.instance, today)}
        config = {"resources": {scope.name("request"): {"config": {"challengers": list(CHALLENGERS)}}}}
        requests: list[dg.RunRequest] = []
        for name in for_a_while((site.name for site in valid_sites(scope.lake()) if site.name not in asked), requests):
            requests.append(dg.RunRequest(name, config, {scope.name("site"): name}, partition_key=name))
        scope.register(context.instance, "site", [str(request.partition_key) for request in requests])
        return requests or dg.SkipReason("Every site has been compared. Next due: Monday, 14:00 UTC.")

    return schedule


def _request(issue: DueIssue, more_tags: dict[str, str], assets: list[dg.AssetKey] | None = None) -> dg.RunRequest:
    name, own = issue.site.name, {tags.DUE: issue.due.isoformat(), tags.FILES: issue.files_state}
    own |= tags.of_site(issue.scope, name) | LONGEST_ISSUE | more_tags
    return dg.RunRequest(name, partition_key=name, asset_selection=assets, tags=own)


def _switched_on(scope: Scope, instance: dg.DagsterInstance, horizons: list[str]) -> set[str]:
    """Those of `horizons` whose schedules the daemon is running."""
    running = {state.instigator_name for state in instance.all_instigator_state() if state.is_running}
    return {horizon for horizon in horizons if scope.name(f"nightly_{horizon}") in running}


def _assets_to_run(scope: Scope, horizon: str, switched_on: set[str]) -> list[dg.AssetKey] | None:
    """None for all of the horizon's job. That of a task's longest has them all, so it leaves out those that are off."""
    wanted = {horizon, *switched_on}
    if horizon != LONGEST[HORIZONS[horizon].task] or wanted == set(of_task(horizon)):
        return None
    return asset_keys(scope, UPDATE, wanted)


def _is_left_to(issue: DueIssue, longest: str) -> bool:
    """Whether the run of the `longest` horizon is still to come or under way, or has found nothing to issue."""
    reason = issue.why_not_again(issue.scope.name(f"forecast_{longest}"))
    return reason != FAILED and not _is_done(issue.lake, issue.site, longest, issue.due)


def _due_issues(
    scope: Scope, context: dg.ScheduleEvaluationContext, sites: list[Site], horizons: Iterable[str], requests: Sized
) -> Iterator[DueIssue]:
    """For each site that lacks the last night's work for any of `horizons`, the latest of those nights."""
    lake, now = scope.lake(), tick_time(context)
    nights = {horizon: regular_times(sites, partial(HORIZONS[horizon].last_night, at=now)) for horizon in horizons}
    for site in for_a_while(shuffled(sites, now), requests):
        own = sorted(((nights[name][site.name], name) for name in site_horizons(site) if name in nights), reverse=True)
        due = own[0][0] if own else None  # where that cannot be told, its run will say why
        with alone(site.name):
            due = next((time for time, name in own if not _is_done(lake, site, name, time)), None)
        if due:
            yield DueIssue(scope, context.instance, lake, site, due, now)


def _is_done(lake: Lake, site: Site, horizon: str, night: pd.Timestamp) -> bool:
    """A night's work is an issue or, where issues follow all day, the model for them."""
    if HORIZONS[horizon].is_rolling:
        return any(cutoff >= night for cutoff in _cutoffs(lake, site, horizon))
    return archive.has_issued_since(lake, site.name, horizon, night)


def _cutoffs(lake: Lake, site: Site, horizon: str) -> list[pd.Timestamp]:
    part = Part("trained_models", site.name, horizon)
    return list(lake.read(part, ["cutoff"]).cutoff) if lake.footer(part) else []


def _next_due(sites: list[Site], when: Callable[[Site], pd.Timestamp], held: list[str]) -> str:
    if not sites:
        return "No site issues this forecast."
    times = regular_times(sites, when)
    soonest = min(times.values())
    first, *others = (site for site in sites if times[site.name] == soonest)
    with_it = f" and {len(others)} more" if others else ""
    due = f"Next due: {first.name}{with_it}, at {first.local([soonest])[0]:%Y-%m-%d %H:%M} {first.timezone}."
    more = [f"{len(held) - NAMED} more are held back."] if held[NAMED:] else []
    return " ".join([due, *sorted(held)[:NAMED], *more])
