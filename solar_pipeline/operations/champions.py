"""Which model issues each horizon's forecasts, and the history of why."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.registry import make_model
from solar_pipeline.forecasting.task import Task
from solar_pipeline.forecasting.tasks import task_of
from solar_pipeline.lake import Lake, Part, stack

Action = Literal["promoted", "pinned", "rolled back", "unpinned"]
PINNING = ("pinned", "rolled back")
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
    task, history = task_of(horizon), decisions(lake, site, horizon)
    if at is not None and (chosen := _chosen(lake, site, horizon, at, history)):
        return Champion(chosen, "chosen for this issue", pinned=True)
    if named := getattr(site, task.name).model:
        return Champion(named, "named in the site file", pinned=True)
    if len(history) and at is not None:
        history = history[~(history.as_of >= at)]
    if history.empty:
        return Champion(task.default_model, "the default, which no challenger has clearly beaten here")
    last = history.iloc[-1]
    return Champion(last.model, last.reason, last.action in PINNING)


def choose(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, model: str) -> None:
    """Have `model` make one issue and all of its revisions, in place of the champion."""
    make_model(model, task_of(horizon).name, {})
    if _chosen(lake, site, horizon, issued_at, decisions(lake, site, horizon)) != model:
        part = Part("chosen_models", site.name, horizon)
        row = {"horizon": horizon, "issued_at": issued_at, "model": model, "decided_at": pd.Timestamp.now("UTC")}
        lake.write(part, stack([lake.read(part), pd.DataFrame([row])]))


def _chosen(lake: Lake, site: Site, horizon: str, issued_at: pd.Timestamp, history: pd.DataFrame) -> str | None:
    """The model that a user last chose for the issue, unless they have since pinned or rolled back in `history`."""
    choices = lake.read(Part("chosen_models", site.name, horizon))
    if choices.empty or (own := choices[choices.issued_at == issued_at]).empty:
        return None
    last = own.iloc[-1]
    is_overruled = len(history) and (history.action.isin(PINNING) & (history.decided_at > last.decided_at)).any()
    return None if is_overruled else last.model


def settings_of(site: Site, task: Task, model: str) -> dict[str, Any]:
    """The site file's `settings` belong to the model that it names, or else to the default."""
    given = getattr(site, task.name)
    return given.settings if model == (given.model or task.default_model) else {}


def record(lake: Lake, site: Site, horizon: str, action: Action, new: Champion, as_of: Any = pd.NaT) -> None:
    row = {
        "horizon": horizon,
        "decided_at": pd.Timestamp.now("UTC"),
        "action": action,
        "model": new.model,
        "reason": new.reason,
    }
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
