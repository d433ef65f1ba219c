"""Dagster's jobs, executed in a command's own process and recorded in the history that the UI shows."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import dagster as dg

from solar_pipeline.core import errors
from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.locks import lock
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.home import dagster_home, held_open, instance_at
from solar_pipeline.orchestration.jobs import asset_definitions, asset_jobs
from solar_pipeline.orchestration.retention import prune
from solar_pipeline.orchestration.scope import Scope

log = logging.getLogger(__name__)
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
UI_LOCATION = "solar_pipeline.definitions:defs"
OF_A_COMMAND = {"user": "command line", "dagster/max_retries": "0"}  # the UI shows `user` as who launched a run


@dataclass(frozen=True)
class Runs:
    """`own` are the tags of every run that it executes."""

    lake: Lake
    instance: dg.DagsterInstance
    own: dict[str, str]

    @property
    def scope(self) -> Scope:
        return Scope(self.lake.store.location())

    def execute(self, request: dg.RunRequest) -> None:
        """Steps that do not depend on a failed one go on. Then the first failure is raised."""
        log.info("%s: %s", self.own[tags.COMMAND], request.job_name)
        level = logging.getLogger("solar_pipeline").level
        job = _definitions(self.scope).resolve_job_def(str(request.job_name))
        result = job.execute_in_process(
            {**request.run_config, **QUIET},
            self.instance,
            request.partition_key,
            raise_on_error=False,
            asset_selection=request.asset_selection,
            tags={**request.tags, **self.own},
        )
        logging.getLogger("solar_pipeline").setLevel(level)  # Dagster sets the level of the loggers that it captures
        if not result.success:
            raise _first_error(result)


@contextmanager
def command_runs(lake: Lake, name: str) -> Iterator[Runs]:
    """Runs under the lock of `name`. Those that a killed command left open are closed, and old ones pruned."""
    own = {tags.COMMAND: name, tags.LAKE: fingerprint(lake.store.location())}
    with lock(lake, name), instance_at(dagster_home(lake)) as instance, held_open(instance):
        for run in tags.open_commands(instance, own):
            instance.report_run_failed(run, tags.KILLED)
        _make_runs_re_executable(instance)
        runs = Runs(lake, instance, own | OF_A_COMMAND)
        prune(runs.scope, instance, dg.RunsFilter(tags=own))
        yield runs


def _make_runs_re_executable(instance: dg.DagsterInstance) -> None:
    """The UI re-executes only a run that names its code location, and `execute_in_process` has no way to name one.

    So it is added as the run is created: the location that last read files here or, before any has, that of `ui`.
    """
    from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin

    launched = tags.find_runs(instance, dg.RunsFilter(tags={"dagster/sensor_name": "new_files"}), limit=1)
    location = next((run.tags.get("dagster/code_location") for run in launched), None) or UI_LOCATION
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "__repository__")
    create = instance.create_run_for_job

    def with_origin(job_def: dg.JobDefinition, **arguments: Any) -> dg.DagsterRun:
        return create(job_def, **arguments, remote_job_origin=repository.get_job_origin(job_def.name))

    instance.create_run_for_job = with_origin  # type: ignore[assignment,method-assign]


@cache
def _definitions(scope: Scope) -> dg.Definitions:
    return asset_definitions(scope, asset_jobs(scope).values())


def _first_error(result: dg.ExecuteInProcessResult) -> BaseException:
    """A step's error, as the kind that it was. A refused year comes last, since it stops nothing."""
    found: list[BaseException] = []
    for event in (event for event in result.all_events if event.is_step_failure):
        failure = event.step_failure_data
        if (told := failure.user_failure_data) and "kind" in told.metadata:
            found.append(getattr(errors, str(told.metadata["kind"].value), errors.PipelineError)(told.description))
        elif failure.error:
            log.debug("%s failed:\n%s", event.step_key, failure.error.to_string())
            cause = (failure.error.cause or failure.error).message.strip().splitlines()[0]
            found.append(errors.PipelineError(f"{cause}. `solar-pipeline --verbose run` shows where."))
    if not found:
        ends = (event for event in result.all_events if event.event_type == dg.DagsterEventType.RUN_FAILURE)
        found.append(errors.PipelineError(next(ends).message))
    return min(found, key=lambda error: isinstance(error, errors.Refused))
