"""Dagster's Celery run launcher, made to notice a worker whose machine is gone, and to end a run on request."""

from dagster import DagsterRun
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG

ANSWER_SECONDS = 15


class FleetLauncher(CeleryRunLauncher):
    """Celery records a task's death only while the worker around it lives, so the worker itself is asked."""

    def check_run_worker_health(self, run: DagsterRun) -> CheckRunHealthResult:
        task_id = run.tags.get(DAGSTER_CELERY_TASK_ID_TAG)
        if task_id is None:  # a command's run, which `fleet_watch` closes if its process is killed
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        task = self.celery.backend.get_task_meta(task_id)
        if task["status"] != "STARTED":
            return super().check_run_worker_health(run)
        worker = task["result"]["hostname"]
        answers = self.celery.control.inspect([worker], timeout=ANSWER_SECONDS).query_task(task_id) or {}
        if task_id in answers.get(worker, {}):
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        return CheckRunHealthResult(WorkerStatus.NOT_FOUND, f"{worker} is gone, or has restarted")

    def terminate(self, run_id: str) -> bool:
        """Dagster's own only kills the task. Its run would then count as a lost worker's, and be tried again."""
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished or DAGSTER_CELERY_TASK_ID_TAG not in run.tags:
            return False
        self._instance.report_run_canceling(run)
        return super().terminate(run_id)
