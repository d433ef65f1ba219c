"""The standing backtest of each horizon: renewed once a week, it is the evidence for leaderboards and promotions."""

import math
from collections.abc import Sequence
from functools import cache, partial

import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.names import BASELINES, RIVAL
from solar_pipeline.forecasting.registry import model_names, models_for
from solar_pipeline.forecasting.task import Task
from solar_pipeline.forecasting.tasks import task_of
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import LEARNERS
from solar_pipeline.lake.stage import FORECASTING, stage
from solar_pipeline.operations import champions
from solar_pipeline.operations.history import HISTORY, read_history
from solar_pipeline.operations.measured import measured_until
from solar_pipeline.operations.replaying import digest_until, replay_days
from solar_pipeline.operations.timing import now

TABLE = "backtests"
HELD_OUT_DAYS = {"day_ahead": 91, "outlook": 364, "intraday": 56}
MIN_DAYS = {"day_ahead": 7, "outlook": 28, "intraday": 7}
MAX_FITS = 3


@stage(
    by="horizon",
    version=10,
    inputs=(*HISTORY, "validated_observations", "champions", "chosen_models"),
    settings=FORECASTING,
    libraries=LEARNERS,
    writes_itself=True,
    describes_today=True,
)
def backtests(lake: Lake, site: Site, horizon: str, as_of: pd.Timestamp, challengers: Sequence[str] = ()) -> None:
    """Held-out forecasts of the champion, the baselines, any challengers and any rivals, renewed once a week.

    It replays the latest whole weeks, so its fingerprint holds only the history up to their end.
    """
    task, slot = task_of(horizon), (lake.store.location(), site.name, HORIZONS[horizon].task, TABLE)
    challengers, history = _for_task(task, challengers), cache(partial(read_history, lake, site))

    def held_out() -> tuple[tuple[pd.Timestamp, pd.Timestamp] | None, list[str] | None]:
        days = _held_out_days(history(), task, min(as_of, measured_until(lake, site, now()) or as_of))
        return days, digest_until(history(), site.utc([days[1] + DAY])[0]) if days else None

    stored = [lake.digests(table, site.name) for table in HISTORY]  # a task's horizons look at the history once
    days, digests = cached((*slot, "held out"), backtests.fingerprint_of(site, stored, as_of), held_out)
    inputs = backtests.fingerprint_of(site, days, digests)
    for part in lake.parts(TABLE, site.name, horizon):
        if not lake.is_current(part, inputs):
            lake.remove(part)
    if days is None:
        return
    champion = champions.champion(lake, site, horizon)
    names = dict.fromkeys([champion.model, task.default_model, *BASELINES, *challengers])
    due = [name for name in names if not lake.is_current(Part(TABLE, site.name, f"{horizon}/{name}"), inputs)]
    if not due:
        return
    fit_lasts = math.ceil((days[1] - days[0] + DAY).days / MAX_FITS)
    replayed = cached(slot, fingerprint(inputs, due), lambda: replay_days(history(), task, days, due, fit_lasts))
    rows = HORIZONS[horizon].cut(replayed).assign(horizon=horizon)
    for name, own in rows.groupby(rows.model.mask(rows.model.str.startswith(RIVAL), "rivals")):
        lake.write(Part(TABLE, site.name, f"{horizon}/{name}"), own, inputs)


def _for_task(task: Task, challengers: Sequence[str]) -> list[str]:
    """Those of `challengers` that serve the task."""
    if not challengers:  # listing the models would import every learner
        return []
    for name in challengers:
        if name not in (*model_names(), "all"):
            raise SiteError(f"There is no model {name!r}; {suggestion(name, model_names())}")
    return [name for name in models_for(task.name) if name in challengers or "all" in challengers]


def _held_out_days(history: History, task: Task, until: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    """First and last day to replay: up to the last Sunday, and at most the later half of the history."""
    if history.daily.empty or not task.targets(history):
        return None
    today = history.site.dates([until])[0]
    last = today - (today.weekday() + 1) * DAY
    days = min(HELD_OUT_DAYS[task.name], (last - history.daily.date.min()).days // 14 * 7)
    return (last - (days - 1) * DAY, last) if days >= MIN_DAYS[task.name] else None
