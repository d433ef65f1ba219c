"""The sensor that sums a portfolio once its due members have issued."""

import json
from typing import Any

import dagster as dg
import pandas as pd

from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.operations import timing
from solar_pipeline.operations.portfolios import Portfolio, portfolios
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.orchestration.ticks import unissued

PATIENCE = pd.Timedelta(minutes=30)  # for a late member


def members_issued(scope: Scope, job: Any) -> dg.SensorDefinition:
    """The cursor has when it last `looked`, each portfolio's `members` then, and since when each has been `waiting`."""

    @dg.sensor(
        name=scope.name("members_issued"),
        job=job,
        minimum_interval_seconds=60,
        default_status=scope.sensor_status,
        description="Sums a portfolio once its due members have issued, or 30 minutes after the first of them.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        lake, now, cursor = scope.lake(), timing.now(), json.loads(context.cursor or "{}")
        groups = portfolios(lake)
        scope.register_only(context.instance, "portfolio", list(groups))
        members = {name: fingerprint(group.members, group.broken) for name, group in groups.items()}
        issued = _sites_that_issued(scope, context.instance, cursor.get("looked")) if groups else set()
        waiting = {
            name: cursor.get("waiting", {}).get(name, now.isoformat())
            for name, group in groups.items()
            if name in cursor.get("waiting", {})
            or members[name] != cursor.get("members", {}).get(name)
            or issued.intersection(group.members)
        }
        ready = [
            name
            for name, since in waiting.items()
            if now - pd.Timestamp(since) >= PATIENCE
            or not _awaits_members(scope, context.instance, lake, groups[name], now)
        ]
        waiting = {name: since for name, since in waiting.items() if name not in ready}
        requests = [dg.RunRequest(partition_key=name, tags={"dagster/priority": "1"}) for name in ready]
        why = f"Waiting for members of {', '.join(waiting)}." if waiting else "No portfolio's member has issued."
        new_cursor = json.dumps({"looked": now.isoformat(), "members": members, "waiting": waiting})
        return dg.SensorResult(requests, None if requests else why, new_cursor)

    return sensor


def _sites_that_issued(scope: Scope, instance: dg.DagsterInstance, since: str | None) -> set[str]:
    """Whose runs of forecasts have ended since then. One that failed may have issued first."""
    if since is None:
        return set()
    ended = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
    runs = tags.find_runs(instance, dg.RunsFilter(statuses=ended, updated_after=pd.Timestamp(since).to_pydatetime()))
    own = (run for run in runs if tags.READING not in run.tags and not tags.is_of_a_command(run))
    return {run.tags.get("dagster/partition", "") for run in own if run.job_name != scope.name("portfolio")}


def _awaits_members(
    scope: Scope, instance: dg.DagsterInstance, lake: Lake, group: Portfolio, now: pd.Timestamp
) -> bool:
    """Whether a member has a run to finish, or has lately become due. One that has long been overdue is not awaited."""
    running = dg.RunsFilter(tags={scope.name("site"): group.members}, statuses=tags.UNFINISHED)
    return bool(tags.find_runs(instance, running, limit=1)) or any(unissued(lake, list(group.sites), now, PATIENCE))
