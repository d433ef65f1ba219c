"""`rename` and `remove` with Dagster's partitions, and the finishing of one that was cut short."""

import logging
from functools import partial

import dagster as dg

from solar_pipeline.core.errors import PipelineError
from solar_pipeline.lake import Lake
from solar_pipeline.lake.locks import is_locked
from solar_pipeline.operations.naming.changes import UNFINISHED, Change, changes_in
from solar_pipeline.operations.naming.moving import carry_out, lock_names
from solar_pipeline.orchestration.home import dagster_home, instance_at
from solar_pipeline.orchestration.scope import Scope

log = logging.getLogger(__name__)


def apply(lake: Lake, change: Change) -> None:
    """For a command, whose runs have the history that `dagster_home` names."""
    with instance_at(dagster_home(lake)) as instance:
        carry_out(lake, change, partial(_change_partition, Scope(), instance))


def finish_interrupted(lake: Lake, scope: Scope | None = None, instance: dg.DagsterInstance | None = None) -> None:
    """Finish each change whose process has died: for a command, or for a sensor with its `scope` and `instance`.

    One that cannot be finished stops no site. It is logged, and `status` goes on showing it.
    """
    try:
        for change in changes_in(lake, UNFINISHED):
            if instance and any(is_locked(lake, name) for name in lock_names(change)):
                continue  # a tick must not wait
            log.info("Finishing `%s`", change.command)
            if scope and instance:
                carry_out(lake, change, partial(_change_partition, scope, instance))
            else:
                apply(lake, change)
    except (PipelineError, OSError) as error:
        log.warning("Warning: %s", error)


def _change_partition(scope: Scope, instance: dg.DagsterInstance, change: Change) -> None:
    """Past runs stay under the old key. The next run records the new one's tables, without building them again."""
    if change.new:
        scope.register(instance, change.kind, [change.new])
    if instance.has_dynamic_partition(scope.name(change.kind), change.old):
        instance.delete_dynamic_partition(scope.name(change.kind), change.old)
