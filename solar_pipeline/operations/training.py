"""Selecting and fitting from the lake. What a task's horizons have in common is done once, even across processes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from solar_pipeline.core.as_of import as_it_stood
from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import QUARTER_HOUR
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.forecasting.engine import Base, Fitted, Recipe, chosen, fit, select
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.table import Table
from solar_pipeline.forecasting.task import Task
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import content_digest
from solar_pipeline.lake.stage import FORECASTING
from solar_pipeline.operations.champions import settings_of
from solar_pipeline.operations.history import HISTORY, by_time, read_history

log = logging.getLogger(__name__)
T = TypeVar("T")
# By field of `History`, how long after its `time` a row has ended at the soonest.
LENGTHS = {"quarter_hours": QUARTER_HOUR, "hourly": HOUR, "potential": HOUR, "daily": DAY - HOUR}


@dataclass(frozen=True)
class Training:
    """One task at one site, with what was known at `cutoff`."""

    lake: Lake
    site: Site
    task: Task
    cutoff: pd.Timestamp

    @cached_property
    def evidence(self) -> str:
        """Identifies the history that was known at the cut-off. What arrives about later times leaves it as it is."""

        def build() -> str:
            history = read_history(self.lake, self.site)
            tables = {name: rows for name, rows in vars(history).items() if isinstance(rows, pd.DataFrame)}
            known = (as_it_stood(rows, self.cutoff, LENGTHS.get(name, 0 * HOUR)) for name, rows in tables.items())
            return fingerprint(self.task.targets(history), *map(content_digest, known))

        stored = [self.lake.digests(table, self.site.name) for table in HISTORY]
        return self._cached(("evidence",), stored, build)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The task's table for each target, over the whole history."""

        def build() -> dict[str, Table]:
            history, issues = read_history(self.lake, self.site), pd.DatetimeIndex([self.cutoff])
            return {target: self.task.table(history, target, issues) for target in self.task.targets(history)}

        return self._once(("tables",), None, build)

    def selection(self, target: str, model: str) -> pd.DataFrame:
        recipe = self._recipe(model)
        return self._once(("selection", target, model), recipe, lambda: select(self.task, self.tables[target], recipe))

    def trained(self, target: str, model: str, features: tuple[str, ...] | None = None) -> tuple[Recipe, Fitted]:
        """`model` on `features`, or on its own selection. Where it cannot be fitted, the task's default stands in."""
        recipe = replace(
            self._recipe(model), features=chosen(self.selection(target, model)) if features is None else features
        )
        try:
            return recipe, self._once(("fit", target, model), recipe, lambda: self._fit(target, recipe))
        except DataError as error:
            if model == self.task.default_model:
                raise
            log.warning("%s: %s stands in for %s: %s", self.site.name, self.task.default_model, model, error)
            return self.trained(target, self.task.default_model)

    def _fit(self, target: str, recipe: Recipe) -> Fitted:
        """A task that corrects another's forecasts takes the model that was last fitted for those, from the cache."""
        base = None
        if self.task.stacking and recipe.features:
            other, night = TASKS[self.task.stacking.task], self.task.specification.last_fit(self.site, self.cutoff)
            training = Training(self.lake, self.site, other, other.specification.last_issue(self.site, night))
            base = Base(*training.trained(target, other.default_model))
        return fit(self.task, self.tables[target], recipe, base=base)

    def _recipe(self, model: str) -> Recipe:
        return Recipe(model, self.cutoff, settings_of(self.site, self.task, model))

    def _once(self, slot: tuple[str, ...], inputs: Any, build: Callable[[], T]) -> T:
        return self._cached(slot, (self.evidence, inputs), build)

    def _cached(self, slot: tuple[str, ...], inputs: Any, build: Callable[[], T]) -> T:
        settings = [getattr(self.site, key) for key in FORECASTING]
        owner = (self.lake.store.location(), self.site.name, self.task.name)
        return cached((*owner, *slot), fingerprint(settings, self.cutoff, inputs), build)


def targets_of(lake: Lake, site: Site, task: Task) -> list[str]:
    """`task.targets`, for which only the columns of those quantities are read."""
    columns = ["time", *(name + suffix for name in task.specification.targets for suffix in ("", "_provisional"))]
    hourly, daily = (by_time(lake.read_all(f"{step}_observations", site.name, columns)) for step in ("hourly", "daily"))
    return task.targets(History(site, hourly, daily))
