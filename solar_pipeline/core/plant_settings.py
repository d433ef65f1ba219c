"""The blocks of the site file that describe the plant: what it is, when that changed, and when it is held back."""

import re
from datetime import date, datetime, timedelta
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from solar_pipeline.core.settings import Settings

MOMENT = re.compile(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"([ T]+(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d))? ?(?P<offset>Z|[+-]\d\d:?\d\d)?)?"
)
YEARS = range(1900, 2200)


def _moment(given: Any, date_alone_means: timedelta) -> datetime:
    """A time as people type it. A date alone stands for so long after its midnight, and 24:00 for the next one."""
    typed = MOMENT.fullmatch((given.isoformat() if isinstance(given, date) else str(given)).strip())
    if not typed or int(typed["year"]) not in YEARS:
        raise ValueError(f'write a date as 2024-06-02 and a time as "2024-06-02 08:00", not {given!r}')
    year, month, day, hour, minute, second = (
        int(typed[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")
    )
    zone = datetime.strptime(typed["offset"], "%z").tzinfo if typed["offset"] else None
    try:
        if (hour, minute, second) == (24, 0, 0):
            return datetime(year, month, day, tzinfo=zone) + timedelta(days=1)
        moment = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    except ValueError as error:
        raise ValueError(f"there is no such time as {given!r}: {error}") from None
    return moment if typed["hour"] else moment + date_alone_means


Start = Annotated[datetime, BeforeValidator(partial(_moment, date_alone_means=timedelta(0)))]
End = Annotated[datetime, BeforeValidator(partial(_moment, date_alone_means=timedelta(days=1)))]


class Design(Settings):
    """A plant as it is built and connected. A `tracker` turns about one axis, which `tilt` and `azimuth` describe."""

    capacity_kw: float | None = Field(default=None, gt=0)
    export_limit_kw: float | None = Field(default=None, gt=0)
    mount: Literal["fixed", "tracker"] | None = None
    tilt: float | None = Field(default=None, ge=0, le=90)
    azimuth: float | None = Field(default=None, ge=0, le=360)


class PlantChange(Design):
    """From `since` on, the keys that it gives have these values. `export_limit_kw: null` lifts a limit."""

    since: Start = Field(alias="from")
    reason: str = ""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.given:
            raise ValueError(f"say what changed: any of {', '.join(Design.model_fields)}")
        if self.given.get("capacity_kw", 1) is None:
            raise ValueError("capacity_kw needs a number. For a plant that is shut down, use `availability`")
        return self

    @property
    def given(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in Design.model_fields if key in self.model_fields_set}

    def __repr__(self) -> str:
        """Fingerprints go by this, and must tell a key that is left out from one that is null."""
        return f"PlantChange({self.since!r}, {self.given!r})"


class Plant(Design):
    """Its own keys describe it before the first of its `changes`."""

    changes: tuple[PlantChange, ...] = ()

    @model_validator(mode="after")
    def _has_a_first_capacity(self) -> Self:
        if self.capacity_kw is None and any(change.capacity_kw for change in self.changes):
            raise ValueError("a change of capacity_kw needs `plant.capacity_kw` too: the capacity before the change")
        return self

    @property
    def largest_kw(self) -> float | None:
        """The greatest capacity that is stated for any time."""
        return max(filter(None, (each.capacity_kw for each in (self, *self.changes))), default=None)


class Availability(Settings):
    """From `since` up to `until`, only a `share` of the plant runs, or it exports at most `limit_kw`, or both.

    Without `until` it lasts until further notice.
    """

    since: Start = Field(alias="from")
    until: End | None = None
    share: float | None = None
    limit_kw: float | None = Field(default=None, ge=0)
    reason: str = ""

    @model_validator(mode="after")
    def _holds_something_back(self) -> Self:
        if self.share is None and self.limit_kw is None:
            raise ValueError("give the `share` of the plant that runs (0 for an outage), or a `limit_kw`")
        if self.share is not None and not 0 <= self.share <= 1:
            raise ValueError(f"share is between 0 and 1, such as 0.5 for half of the plant, not {self.share:g}")
        return self
