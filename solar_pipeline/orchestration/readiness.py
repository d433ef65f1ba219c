"""Whether a site whose forecast is due should issue it now, going by its files and by its runs in Dagster's history."""

from dataclasses import dataclass
from functools import cached_property

import dagster as dg
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import HOUR
from solar_pipeline.lake import Lake
from solar_pipeline.operations.open_meteo.current import fetch_times, first_fetch_for
from solar_pipeline.orchestration import tags
from solar_pipeline.orchestration.reading import Reading, has_been_tried, next_reading
from solar_pipeline.orchestration.scope import Scope

PATIENCE = pd.Timedelta(minutes=10)  # for new files and weather, after which a site issues with what it has
FETCH_AGAIN_AFTER = pd.Timedelta(minutes=30)
FAILED = "failed, and is tried again within the hour"


@dataclass(frozen=True)
class DueIssue:
    """A site that has issued nothing since its regular issue time, `due`."""

    scope: Scope
    instance: dg.DagsterInstance
    lake: Lake
    site: Site
    due: pd.Timestamp
    now: pd.Timestamp

    @cached_property
    def files_state(self) -> str:
        return tags.files_state(self.lake, self.site.name)

    def why_not_again(self, job: str) -> str | None:
        """What has become of a run of `job` that makes another pointless, if there is one.

        One that succeeded and issued nothing is that of a site that is only history, or has no data for the horizon.
        """
        for record in reversed(self._runs):
            run = record.dagster_run
            if run.job_name != job:
                continue
            if not run.is_finished:
                return "has a run under way"
            if run.tags.get(tags.FILES) != self.files_state:
                continue
            if run.is_success and run.tags.get(tags.DUE) == self.due.isoformat():
                return "has nothing new to issue"
            if not run.is_success and self.now - tags.updated(record) < tags.RETRY_AFTER:
                return FAILED
        return None

    @cached_property
    def reading(self) -> Reading | None:
        """The step of reading to ask for. Files that land once a reading for this issue has begun do not hold it up."""
        if self._is_being_read:
            return None
        fetched = fetch_times(self.lake, self.site) if self.site.open_meteo else []
        wanted_by = max([self.due, *fetched])
        has_looked = any(
            record.dagster_run.is_success and tags.created(record) > wanted_by for record in self._readings
        )
        step = (
            next_reading(self.lake, self.site.name, look_for_files=False) if self._step and has_looked else self._step
        )
        return step if step and not has_been_tried(self.scope, self.instance, step, self.now) else None

    @property
    def is_all_read(self) -> bool:
        return self._step is None and not self._is_being_read

    @property
    def awaited(self) -> str | None:
        """What the issue lacks that is on its way."""
        lacks_weather = self.site.open_meteo and not first_fetch_for(self.lake, self.site, self.due)
        if lacks_weather and not fetch_has_failed(self.scope, self.instance, self.now):
            return "waits for its weather to be fetched"
        return "waits for its new files to be read" if self._is_being_read or self.reading else None

    @property
    def is_out_of_patience(self) -> bool:
        """Counted from the first reading, or else from the issue time. An issue that is over an hour late, as when
        the daemon has just started, gives the readers their chance first.
        """
        if self._readings:
            return self.now - max(self.due, tags.created(self._readings[0])) >= PATIENCE
        return PATIENCE <= self.now - self.due < HOUR

    @cached_property
    def _step(self) -> Reading | None:
        return next_reading(self.lake, self.site.name)

    @cached_property
    def _runs(self) -> list[dg.RunRecord]:
        return tags.site_runs(self.scope, self.instance, self.site.name, min(self.due, self.now - tags.RETRY_AFTER))

    @cached_property
    def _readings(self) -> list[dg.RunRecord]:
        """The runs that read for this issue: those since it was due, but no earlier than an hour ago."""
        since = max(self.due, self.now - HOUR)
        readings = (record for record in self._runs if tags.READING in record.dagster_run.tags)
        return [record for record in readings if not record.dagster_run.is_finished or tags.updated(record) >= since]

    @property
    def _is_being_read(self) -> bool:
        return any(not record.dagster_run.is_finished for record in self._readings)


def fetch_has_failed(scope: Scope, instance: dg.DagsterInstance, now: pd.Timestamp) -> bool:
    """Whether a run has lately failed to fetch the weather."""
    failed, since = [dg.DagsterRunStatus.FAILURE], (now - FETCH_AGAIN_AFTER).to_pydatetime()
    wanted = dg.RunsFilter(job_name=scope.name("fetch_weather"), statuses=failed, updated_after=since)
    return bool(tags.find_runs(instance, wanted, limit=1))
