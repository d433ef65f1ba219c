"""What the meter read in each forecast's interval. An interval that it did not wholly read is null, never zero."""

from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import QUARTER_HOUR
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.forecasting.rows import steps_of
from solar_pipeline.lake import Lake
from solar_pipeline.operations.actuals import Actuals
from solar_pipeline.operations.naming.changes import FINISHED, changes_in, present_name
from solar_pipeline.queries.subjects import Subject


def metered(lake: Lake, subject: Subject, rows: pd.DataFrame) -> pd.Series:
    """In the unit of each row's target. A total's is the sum over its `members`, and needs every one of them."""
    years = range((rows.valid_at.min() - DAY).year, (rows.valid_until.max() + DAY).year + 1)

    @cache
    def actuals(name: str) -> Actuals:
        return Actuals(lake, lake.site(name), years)

    found = pd.Series(np.nan, rows.index)
    members = _present_members(lake, rows) if subject.portfolio else pd.Series(subject.name, rows.index)
    for (names, target, step), own in rows.groupby([members, rows.target, steps_of(rows)]):
        with suppress(SiteError):  # a member's site file is gone or broken
            readings = [_read(actuals(name), subject.clock, own, target, step) for name in names.split()]
            found[own.index] = np.sum(readings, axis=0) if readings else np.nan
    return found


def _present_members(lake: Lake, rows: pd.DataFrame) -> pd.Series:
    """Each total's `members` by the names that they have now. Blank where one has been removed since."""
    if not (changes := changes_in(lake, FINISHED)):
        return rows.members

    @cache
    def renamed(members: str, then: pd.Timestamp) -> str:
        names = [present_name(changes, name, then) or "" for name in members.split()]
        return " ".join(names) if all(names) else ""

    written = rows.written_at if "written_at" in rows else [pd.NaT] * len(rows)  # a total summed now has none
    return pd.Series(map(renamed, rows.members.fillna(""), written), rows.index)


def _read(actuals: Actuals, clock: Site, rows: pd.DataFrame, target: str, step: pd.Timedelta) -> np.ndarray:
    values, starts = actuals.at(target, step).metered, pd.DatetimeIndex(rows.valid_at)
    if step > HOUR:
        return _over_days(values.set_axis(actuals.site.dates(values.index)), clock, rows)
    found = values.reindex(starts).to_numpy(float)
    if step == HOUR and (actuals.site.local(starts).minute != 0).any():  # these hours are another clock's
        quarters = actuals.at(target, QUARTER_HOUR).metered
        return np.mean([quarters.reindex(starts + part * QUARTER_HOUR) for part in range(4)], axis=0)
    return found


def _over_days(by_date: pd.Series, clock: Site, rows: pd.DataFrame) -> np.ndarray:
    """The sum over each row's days. A portfolio's row is longer than its days by the difference between its clocks."""
    length = rows.valid_until - rows.valid_at
    counts = ((length + HOUR) // DAY).to_numpy()
    firsts = clock.dates(rows.valid_at + (length - (counts - 1) * DAY) / 2)
    days = (pd.date_range(first, periods=count) for first, count in zip(firsts, counts, strict=True))
    return np.array([by_date.reindex(own).sum(skipna=False) for own in days])
