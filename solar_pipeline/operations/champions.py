"""Which model issues each horizon's forecasts, and the history of why."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.registry import make_model
from solar_pipeline.forecasting.task import Task
from solar_pipeline.forecasting.tasks import task_of
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations.timing import now

Action = Literal["promoted", "pinned", "rolled back", "unpinned"]
CHALLENGERS = ("ridge", "random-forest", "xgboost", "lightgbm")  # quick enough to try on every site every week


@dataclass(frozen=True)
class Champion:
    model: str
    reason: str
    pinned: bool = False


def decisions(lake: Lake, site: Site, horizon: str) -> pd.DataFrame:
    """`decided_at`, `action`, `model`, `replaced`, `reason`, and `as_of`, the end of the evidence for a promotion."""
    return lake.read(Part("champions", site.name, horizon))


def champion(lake: Lake, site: Site, horizon: str, at: pd.Timestamp | None = None) -> Champion:
    """The model for an issue at `at`. A promotion that rests on evidence from then or later does not count."""
    task = task_of(horizon)
    if named := getattr(site, task.name).model:
        return Champion(named, "named in the site file", pinned=True)
    history = decisions(lake, site, horizon)
    if len(history) and at is not None:
        history = history[~(history.as_of >= at)]
    if history.empty:
        return Champion(task.default_model, "the default, which no challenger has clearly beaten here")
    last = history.iloc[-1]
    return Champion(last.model, last.reason, last.action in ("pinned", "rolled back"))


def settings_of(site: Site, task: Task, model: str) -> dict[str, Any]:
    """The site file's `settings` belong to the model that it names, or else to the default."""
    given = getattr(site, task.name)
    return given.settings if model == (given.model or task.default_model) else {}


def record(lake: Lake, site: Site, horizon: str, action: Action, new: Champion, as_of: Any = pd.NaT) -> None:
    row = {"horizon": horizon, "decided_at": now(), "action": action, "model": new.model, "reason": new.reason}
    rows = pd.DataFrame([row | {"replaced": champion(lake, site, horizon).model}])
    rows["as_of"] = pd.Series([as_of], dtype="datetime64[us, UTC]")
    lake.write(Part("champions", site.name, horizon), pd.concat([decisions(lake, site, horizon), rows]))


def pin(lake: Lake, site: Site, horizon: str, model: str) -> None:
    """Keep `model` as the champion, whatever the backtests say."""
    make_model(model, task_of(horizon).name, {})
    _refuse_if_named(site, horizon)
    record(lake, site, horizon, "pinned", Champion(model, "pinned by a user"))


def unpin(lake: Lake, site: Site, horizon: str) -> None:
    """Let challengers replace the champion again."""
    _refuse_if_named(site, horizon)
    if (current := champion(lake, site, horizon)).pinned:
        record(lake, site, horizon, "unpinned", Champion(current.model, "unpinned by a user, and open to challengers"))


def roll_back(lake: Lake, site: Site, horizon: str) -> None:
    """Return to the previous champion, pinned so that the same evidence does not replace it again."""
    _refuse_if_named(site, horizon)
    history = decisions(lake, site, horizon)
    changes = history[history.model != history.replaced] if len(history) else history
    if changes.empty:
        raise DataError(f"{site.name} has had only one {horizon} champion, so there is none to roll back to.")
    last = changes.iloc[-1]
    record(lake, site, horizon, "rolled back", Champion(last.replaced, f"a user rolled back from {last.model}"))


def _refuse_if_named(site: Site, horizon: str) -> None:
    task = task_of(horizon).name
    if getattr(site, task).model:
        raise DataError(f"sites/{site.name}.yaml names the {task} model. Change or remove `{task}.model` there.")
