"""The sensor that tells people: it sends alerts, and keeps the fleet page current."""

import dagster as dg

from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.locks import is_locked
from solar_pipeline.operations import timing
from solar_pipeline.operations.alerts import send_alerts
from solar_pipeline.operations.status import fleet_status
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.scope import Scope
from solar_pipeline.publishing import fleet_page


def fleet_watch(scope: Scope) -> dg.SensorDefinition:
    """It launches no run, so a queue that is stuck does not keep an alert from going out."""

    @dg.sensor(
        name=scope.name("fleet_watch"),
        minimum_interval_seconds=60,
        default_status=scope.sensor_status,
        description="Writes the fleet page. With SOLAR_ALERT_URL set, sends each new problem of `status`, and its end.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        lake, now = scope.lake(), timing.now()
        _close_killed_commands(context.instance, lake)
        statuses = fleet_status(lake, now)
        troubles = send_alerts(lake, statuses)  # first, since a large portfolio's page takes a while
        if statuses:
            fleet_page(lake, statuses)
        if troubles:
            raise dg.Failure(" ".join(troubles))
        urgent = [status.name for status in statuses if status.state == "error"]
        return dg.SkipReason(f"Need action: {', '.join(urgent[:20])}." if urgent else "No site needs action.")

    return sensor


def _close_killed_commands(instance: dg.DagsterInstance, lake: Lake) -> None:
    """A command's run that is left open would hold its site's place in the queue."""
    own = {tags.LAKE: fingerprint(lake.store.location())}
    unheld = {run.run_id for run in tags.open_commands(instance, own) if not is_locked(lake, run.tags[tags.COMMAND])}
    for run in tags.open_commands(instance, own):  # again, as one may have ended and let go meanwhile
        if run.run_id in unheld:
            instance.report_run_failed(run, tags.KILLED)
