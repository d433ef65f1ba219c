"""The supervised table that every task makes and every model learns from: context, outcomes and declared features."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from solar_pipeline.condition.delivery import TERMS
from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.schedule import Schedule
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.subdivision import Subdivision

# Every model receives these, and then the features that were selected for it.
CONTEXT = {
    "issued_at": "When the forecast is made. The row holds nothing that was unknown then.",
    "valid_at": "Start of the interval forecast.",
    "valid_until": "End of the interval forecast.",
    "scale": "Roughly what a cloudless interval gives, in the target's unit. Models never see rows where it is 0.",
    "limit": "The most that the interval can give, or infinity.",
    "persistence": "The latest clear-sky index (the target over `scale`) that was known, or NaN.",
}
# Tables of power give models this too. Rows of one group err alike, and are calibrated together. It is 0 until the end
# of tomorrow. After that it is the days beyond tomorrow, plus the whole days that the weather forecast was old at the
# issue; or NO_WEATHER where none reaches.
LEAD_GROUP, NO_WEATHER, LAST_LEAD_GROUP = "lead_group", -1, 10
# A plant's tables give models this too: the sun's height at noon, in degrees. It says what to expect of a plant that
# has measured little, so in a table of power it is NaN once the basis can no longer be `physics`.
NOON_HEIGHT = "noon_height"
OWN_CONTEXT = [LEAD_GROUP, NOON_HEIGHT]  # what only some tables have
# No model receives these as inputs.
OUTCOME = {
    "observed": "What models learn: the target as first measured, or NaN. For a plant, what it could have made.",
    "available_at": "When `observed` arrived.",
    "withdrawn_at": "When a finding withdrew `observed`, if one did.",
    "metered": "What forecasts are scored on: the target as the lake now has it.",
    "irradiance": "A plant's hours only: W/m² as first measured, for a model that learns it on the way to power.",
    "size": "Forecasts only: the plant's kW as known at the issue, on which `scale` rests.",
    "trains": "Whether models learn from the row. The same whichever issue times were asked for.",
    "scored": "Whether verification counts the row: daylight, and within the specification's scored span.",
    "basis": "What the forecast had to go on.",
    "whole_day": "Tables of power only: the label of the row's day in `Table.days`, or -1.",
    **TERMS,
}
CLOCK = ["zenith", "azimuth", "hour", "day_of_year"]  # the plainest features of a table of hours


class Group(StrEnum):
    """What a feature tells of. Models choose their inputs by group, never by a pattern in a name."""

    CLOCK = auto()  # the sun's angles, the hour, the day of the year and the lead, as plain numbers
    LEAD = auto()  # the days beyond tomorrow and the weather forecast's age, at a site that reaches so far
    SUN = auto()  # the sun's place and the envelope's height, in the form that networks learn best
    SEASON = auto()  # the time of year, and what is normal then
    ENVELOPE = auto()  # the site's fitted clear sky against the physical model's
    RECENT = auto()  # the clear-sky indices of the last hours and days
    TODAY = auto()  # how the hour before the issue ended, which tells only of the next hours
    WEATHER = auto()  # a weather variable in the interval itself
    VIEW = auto()  # a weather variable in its context: the hours around, the whole day, the days before
    AGE = auto()  # the age of one source's forecast, at a site with several
    SPREAD = auto()  # how much the sources disagree. Only `blend` makes these, from their views
    RIVAL = auto()  # someone else's forecast of the plant's power, in the terms of `observed`
    CURVE = auto()  # a weather variable at one hour of a daily row
    DAY_AHEAD = auto()  # the day-ahead forecast that an intraday one corrects, and its latest errors
    LAG = auto()  # one earlier day's value, difference or anomaly
    LEVEL = auto()  # a fading mean of the earlier days' anomalies


OF_A_SOURCE = (Group.AGE, Group.RIVAL)  # a source is missing where its features of these groups are


class Feature(NamedTuple):
    """A column of the table. `variable` is the weather that it comes from, and `view` what it says of that.

    At a site with several sources, `source` names the one that it comes from. Without it, it is each row's leader's.
    """

    name: str
    group: Group
    variable: str = ""
    view: str = ""
    source: str = ""

    def of_source(self, source: str) -> "Feature":
        """The same of one source, named `<source>.<name>`. With "", the same of each row's leader."""
        name = self.name.removeprefix(f"{self.source}.") if self.source else self.name
        return self._replace(name=f"{source}.{name}" if source else name, source=source)


def declared(group: Group, columns: Any) -> dict[Feature, Any]:
    """`columns`, a frame or a dict of arrays by name, as features of `group`. Plain weather is its own variable."""
    return {Feature(name, group, name * (group is Group.WEATHER)): values for name, values in columns.items()}


def free_name(column: str) -> str:
    """A user's extra variable keeps its name, unless the table has a use for that name, or for names that begin so."""
    taken = column in (*CONTEXT, *OWN_CONTEXT, *OUTCOME, *CLOCK, *Group)
    return f"{column}_weather" if taken and column != "issued_at" else column.replace(":", "_")


def names(features: list[Feature], *groups: Group) -> list[str]:
    """The names of `features`: all, or those in `groups`."""
    return [feature.name for feature in features if not groups or feature.group in groups]


def varying(X: pd.DataFrame, features: list[Feature]) -> list[Feature]:
    """Those of `features` that tell the rows of `X` apart, in an order that does not depend on the table's."""
    values = X[names(features)]
    varies = set(values.columns[values.max() > values.min()])
    return sorted(feature for feature in features if feature.name in varies)


@dataclass(frozen=True)
class Table:
    """`rows` hold CONTEXT, OUTCOME and `features`: a row for each pair of an issue and an interval.

    `memory` has a row for each issue time, with all that its rows took from long before it, such as the plant's size.
    A fitted model keeps its cut-off's, so that issuing needs only the last weeks of history.
    `plant` is the site, where the target is its plant's output. The rows then hold the TERMS of its delivery.

    A table of hours may also have, for the issues asked for, the `parts` that are forecast in place of its hours, and
    the whole `days` whose totals are forecast too. A day's `per_mean` is its total for each unit of an hour's mean.
    """

    rows: pd.DataFrame
    features: list[Feature]
    memory: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"size": []}, pd.DatetimeIndex([], tz="UTC")))
    plant: Site | None = None
    parts: Subdivision | None = None
    days: pd.DataFrame | None = None

    @property
    def intervals(self) -> pd.DataFrame:
        """The rows at the step that is issued."""
        return self.rows if self.parts is None else self.parts.rows

    @classmethod
    def of(cls, rows: pd.DataFrame, features: dict[Feature, Any], **more: Any) -> Self:
        """`rows` with each of `features` as a column."""
        columns = pd.DataFrame({feature.name: np.asarray(values) for feature, values in features.items()}, rows.index)
        return cls(pd.concat([rows, columns], axis=1), list(features), **more)


def lead_groups(rows: pd.DataFrame) -> np.ndarray:
    """Each row's LEAD_GROUP, which is 0 in a table that has none."""
    return rows[LEAD_GROUP].to_numpy() if LEAD_GROUP in rows else np.zeros(len(rows), int)


def clear_output(plant: Site | None, rows: pd.DataFrame) -> pd.Series:
    """The rows' `scale`, which is of a plant at its first level and size, for the plant as it then stood."""
    if plant is None:
        return rows.scale
    schedule = Schedule.of(plant)
    return rows.scale * rows.level * schedule.mean(schedule.size, rows.valid_at, rows.valid_until)


def main_basis(basis: np.ndarray, scale: np.ndarray) -> str:
    """A total's basis, from those of its intervals: the one that holds most of the clear sky's sum."""
    kinds, kind = np.unique(basis, return_inverse=True)
    return kinds[np.bincount(kind, scale + 1e-9).argmax()]


def training_rows(rows: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    """Those of a table's `rows` that a model may learn from at `cutoff`: lit, and measured by then."""
    return rows[is_learnable(rows) & Measurements.of(rows).is_known(cutoff)]


def is_learnable(rows: pd.DataFrame) -> np.ndarray:
    """Marks those of a table's `rows` that are training rows once they are measured."""
    return rows.trains.to_numpy() & (rows.scale.to_numpy() > 0)
