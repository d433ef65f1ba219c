"""The daemon's part without its waiting: ticks are evaluated, and the runs that they ask for executed, right here."""

import dagster as dg

from solar_pipeline.definitions import defs
from solar_pipeline.operations import timing


class Ticks:
    def __init__(self, instance, definitions=defs):
        self.instance, self.definitions, self.cursors, self.said = instance, definitions, {}, None

    def schedule(self, name, at=None):
        """The requests of a tick at a time, by default now. `said` is then its reason for having none."""
        at = (timing.now() if at is None else at).to_pydatetime()
        context = dg.build_schedule_context(self.instance, at, repository_def=self.definitions.get_repository_def())
        schedule = self.definitions.resolve_schedule_def(name)
        return self._of(schedule.evaluate_tick(context), schedule)

    def sensor(self, name):
        context = dg.build_sensor_context(
            cursor=self.cursors.get(name), definitions=self.definitions, instance_ref=self.instance.get_ref()
        )
        sensor = self.definitions.resolve_sensor_def(name)
        result = sensor.evaluate_tick(context)
        self.cursors[name] = result.cursor
        return self._of(result, sensor)

    def _of(self, result, automation):
        self.said = result.skip_message
        return [each.with_replaced_attrs(job_name=each.job_name or automation.job_name) for each in result.run_requests]

    def queue(self, request):
        return self.instance.create_run_for_job(self.definitions.resolve_job_def(request.job_name), tags=request.tags)

    def execute(self, requests):
        """Each run as `job partition`, with ` failed` where it did."""
        ends = []
        for request in requests:
            result = self.definitions.resolve_job_def(request.job_name).execute_in_process(
                {**request.run_config, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                self.instance,
                request.partition_key,
                raise_on_error=False,
                asset_selection=request.asset_selection,
                tags=request.tags,
            )
            span = request.partition_key_range
            partition = request.partition_key or (f"{span.start}..{span.end}" if span else "")
            ends.append(f"{request.job_name} {partition}{'' if result.success else ' failed'}")
        return ends

    def settle(self, name="new_files"):
        """Execute what a sensor asks for, until it has been quiet for two looks."""
        ends, quiet = [], 0
        while quiet < 2:
            requests = self.sensor(name)
            ends, quiet = ends + self.execute(requests), 0 if requests else quiet + 1
            assert len(ends) < 30
        return ends
