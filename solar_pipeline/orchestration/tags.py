"""The tags by which runs are ordered in Dagster's queue, and found again in its history."""

import dagster as dg
import pandas as pd

from solar_pipeline.core.sun import HOUR
from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.stage import installed_stages
from solar_pipeline.orchestration.scope import Scope

READING = "solar/reading"  # on a run that reads files: what it was to read
FILES = "solar/files"  # on a run that issues: the site's `files_state` when it was asked for
DUE = "solar/due"  # on such a run: the regular issue time that it is for
UNREAD = "solar/unread"  # on such a run, where those files had not all been read
READ_FIRST = "solar/read_first"  # on an intraday issue: its one step reads the site's new files too
BASIS = "solar/basis"  # on a revision: the site file and the weather forecasts that it had
COMMAND = "solar/command"  # on a run of the command line: the name of the lock that its process holds
LAKE = "solar/lake"  # on such a run: a fingerprint of the lake that has this lock
KILLED = "The command's process ended before its run did."
RANGE_START, RANGE_END = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
RETRY_AFTER = HOUR


def of_site(scope: Scope, site: str) -> dict[str, str]:
    """The queue starts one run of a site at a time, and these before any of a backfill."""
    return {scope.name("site"): site, "dagster/priority": "1"}


def files_state(lake: Lake, site: str) -> str:
    """Changes with the site's file, with its landing folder, and with an upgrade."""
    try:
        files: object = [(file.name, file.version) for file in lake.landed(site)]
    except OSError as error:  # such as a folder that may not be entered, which the site's run will name
        files = str(error)
    return fingerprint(installed_stages(), lake.store.version(f"sites/{site}.yaml"), files)


def find_runs(instance: dg.DagsterInstance, wanted: dg.RunsFilter, limit: int | None = None) -> list[dg.DagsterRun]:
    """The newest first."""
    return [record.dagster_run for record in instance.get_run_records(wanted, limit)]


def site_runs(scope: Scope, instance: dg.DagsterInstance, site: str, since: pd.Timestamp) -> list[dg.RunRecord]:
    """The site's runs that have changed since a time or are unfinished, the oldest first."""
    own = {scope.name("site"): site}
    wanted = dg.RunsFilter(tags=own, statuses=UNFINISHED), dg.RunsFilter(tags=own, updated_after=since.to_pydatetime())
    records = {record.storage_id: record for runs in wanted for record in instance.get_run_records(runs)}
    return [records[number] for number in sorted(records)]


def is_of_a_command(run: dg.DagsterRun) -> bool:
    """A re-execution inherits the tags, but is the daemon's."""
    return COMMAND in run.tags and run.parent_run_id is None


def open_commands(instance: dg.DagsterInstance, tags: dict[str, str]) -> list[dg.DagsterRun]:
    """The unfinished runs of commands that have these tags."""
    return list(filter(is_of_a_command, find_runs(instance, dg.RunsFilter(tags=tags, statuses=UNFINISHED))))


def created(record: dg.RunRecord) -> pd.Timestamp:
    return pd.Timestamp(record.create_timestamp.timestamp(), unit="s", tz="UTC")


def updated(record: dg.RunRecord) -> pd.Timestamp:
    return pd.Timestamp(record.update_timestamp.timestamp(), unit="s", tz="UTC")
