"""Bounded history: old runs are deleted, but for recent failures and those that hold a partition's latest state."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import dagster as dg
import pandas as pd

from solar_pipeline.operations import timing
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.graph import NODES
from solar_pipeline.orchestration.home import event_file
from solar_pipeline.orchestration.jobs import job_assets
from solar_pipeline.orchestration.scope import Scope

KEEP_SUCCESSES = pd.Timedelta(days=3)
KEEP_FAILURES = pd.Timedelta(days=30)
PAGE = 500


def retention_definitions(scope: Scope) -> dg.Definitions:
    """The job `prune_history`, and its schedule."""

    @dg.op(name=scope.name("delete_old_runs"))
    def delete_old_runs(context: dg.OpExecutionContext) -> None:
        context.log.info(f"Deleted {prune(scope, context.instance)} runs.")

    @dg.job(name=scope.name("prune_history"), description=__doc__, run_tags=scope.run_tags)
    def job() -> None:
        delete_old_runs()

    schedule = dg.ScheduleDefinition(
        scope.name("daily_pruning"),
        job=job,
        cron_schedule="37 3 * * *",
        execution_timezone="UTC",
        default_status=scope.schedule_status,
        description="Deletes this lake's runs after 3 days, or 30 if they failed, unless they hold a latest state.",
    )
    return dg.Definitions(jobs=[job], schedules=[schedule])


def prune(scope: Scope, instance: dg.DagsterInstance, only: dg.RunsFilter | None = None) -> int:
    """Delete what may go of all the scope's runs, or `only` of some. Returns how many.

    A run takes its materialisations and check results with it, so it stays until later runs have succeeded on all of
    its assets and partitions, or one has failed in the same way. Runs of other assets and jobs are never touched.
    """
    now, years = timing.now(), list(instance.get_dynamic_partitions(scope.name("year")))
    jobs, ours = job_assets(scope), {scope.key(*node.path) for node in NODES}
    renewed: set[tuple[dg.AssetKey, str]] = set()
    failures, doomed = set(), []
    for record in _newest_first(instance, only):
        run = record.dagster_run
        is_ours = scope.run_tags.items() <= run.tags.items() or (run.asset_selection and ours >= run.asset_selection)
        if not is_ours or not run.is_finished:
            continue
        assets = run.asset_selection or jobs.get(run.job_name, [])
        held = frozenset((asset, partition) for asset in assets for partition in _partitions(run, years))
        is_superseded = held <= renewed
        if run.is_success:
            renewed |= held
        elif not is_superseded:
            failed = instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)
            failure = held, frozenset(entry.step_key for entry in failed)
            is_superseded = failure in failures
            failures.add(failure)
        if is_superseded and now - tags.updated(record) > (KEEP_SUCCESSES if run.is_success else KEEP_FAILURES):
            doomed.append(run.run_id)
    for run_id in doomed:
        _delete(instance, run_id)
    return len(doomed)


def _newest_first(instance: dg.DagsterInstance, only: dg.RunsFilter | None) -> Iterable[dg.RunRecord]:
    cursor = None
    while page := instance.get_run_records(only, limit=PAGE, cursor=cursor):
        yield from page
        cursor = page[-1].dagster_run.run_id


def _partitions(run: dg.DagsterRun, years: list[str]) -> list[str]:
    """Its partition or, of a range of one site's years, each. `years` are in Dagster's order."""
    if "dagster/partition" in run.tags or tags.RANGE_START not in run.tags:
        return [run.tags.get("dagster/partition", "")]
    start, end = run.tags[tags.RANGE_START], run.tags[tags.RANGE_END]
    (site, _, first), last = start.partition("|"), end.partition("|")[2]
    if first not in years or last not in years:
        return [start, end]
    return [f"{site}|{year}" for year in years[years.index(first) : years.index(last) + 1]]


def _delete(instance: dg.DagsterInstance, run_id: str) -> None:
    """Dagster's own deletion leaves the run's check results and, on one machine, its emptied files."""
    from sqlalchemy import text

    with instance.event_log_storage.index_connection() as connection:  # type: ignore[attr-defined]
        connection.execute(text("DELETE FROM asset_check_executions WHERE run_id = :run"), {"run": run_id})
    instance.delete_run(run_id)
    for suffix in ("", "-wal", "-shm"):
        Path(f"{event_file(instance, run_id)}{suffix}").unlink(missing_ok=True)
    shutil.rmtree(Path(instance.storage_directory()) / run_id, ignore_errors=True)
