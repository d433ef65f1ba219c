"""The site file, and the site's own clock."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from itertools import pairwise
from typing import Annotated, Any, Self

import pandas as pd
import yaml
from pydantic import AfterValidator, Field, ValidationError, model_validator

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.open_meteo_settings import DEFAULT_MODELS, LONG_RANGE, OpenMeteoOrOff
from solar_pipeline.core.plant_settings import Availability, Design, Plant
from solar_pipeline.core.schema import LEVELS
from solar_pipeline.core.settings import NAME, Settings, TimeZone, load_yaml, what_is_invalid
from solar_pipeline.core.sources import Source
from solar_pipeline.core.task_settings import DayAheadSettings, IntradaySettings, TaskSettings

FURTHER_NOTICE = datetime(2200, 1, 1)


def checked_name(name: str) -> str:
    """Names become folders and partition keys, so they hold nothing that a path or a key would act on."""
    if not re.fullmatch(NAME, name):
        raise SiteError(f"{name!r} cannot be a name. Use up to 64 letters, digits, '_' and '-'.")
    return name


class Exclusion(Settings):
    """Local days, both included, on which the plant was held below what it could produce."""

    first: date
    last: date
    reason: str = "curtailment or maintenance"

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"last ({self.last}) is before first ({self.first})")
        return self


class Site(Settings):
    name: str = Field(repr=False)  # no part of a fingerprint: a renamed site keeps what was built
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    timezone: TimeZone
    altitude: float | None = Field(default=None, ge=-500, le=9000)  # without it, pvlib reads its own coarse map
    plant: Plant = Plant()
    sources: tuple[Source, ...] = ()
    availability: tuple[Availability, ...] = ()
    exclude: tuple[Exclusion, ...] = ()
    day_ahead: DayAheadSettings = DayAheadSettings()
    intraday: IntradaySettings = IntradaySettings()
    outlook: TaskSettings = TaskSettings()
    estimate: TaskSettings = TaskSettings()
    quantiles: tuple[Annotated[float, Field(ge=0.001, le=0.999)], ...] = ()
    open_meteo: OpenMeteoOrOff = None
    portfolios: tuple[Annotated[str, AfterValidator(checked_name)], ...] = ()

    @model_validator(mode="after")
    def _one_thing_at_a_time(self) -> Self:
        if not self.availability and not self.plant.changes:
            return self
        starts, ends = self.availability_spans()
        spans = sorted(zip(self.local(starts), self.local(ends), starts, ends, strict=True), key=lambda span: span[2])
        for first, last, start, end in spans:
            if end <= start:
                raise ValueError(f"availability: the entry from {_typed(first)} must end later, not at {_typed(last)}")
        for (first, last, _, end), (following, _, start, _) in pairwise(spans):
            if start < end:
                lasts = "has no `until`" if last == FURTHER_NOTICE else f"lasts until {_typed(last)}"
                raise ValueError(
                    f"availability: the entry from {_typed(following)} overlaps the one from {_typed(first)}, which "
                    f"{lasts}. End one where the other begins; an `until` without a time includes its whole day"
                )
        times = self.local(self._moments(change.since for change in self.plant.changes))
        keys = [(time, key) for time, change in zip(times, self.plant.changes, strict=True) for key in change.given]
        for time, key in keys:
            if keys.count((time, key)) > 1:
                raise ValueError(f"plant.changes: two entries set {key} from {_typed(time)}. Keep one")
        return self

    @property
    def issues_intraday(self) -> bool:
        """Whether the site file has an `intraday` block. A backtest needs none."""
        return "intraday" in self.model_fields_set

    @property
    def levels(self) -> list[float]:
        """The quantiles that this site's forecasts hold."""
        return sorted({*LEVELS, *self.quantiles})

    @property
    def source_names(self) -> list[str]:
        """By the lake's `source`: those listed, then the files that none of them names, then `fetched_sources`."""
        given = [*(source.name for source in self.sources), None, *self.fetched_sources]
        return [name or f"source_{number}" for number, name in enumerate(given, 1)]

    @property
    def fetched_sources(self) -> list[str]:
        """Open-Meteo's own mix of models, which earlier versions fetched; the long range; and the named models.

        With `open_meteo` off, those are the default ones, so that what was fetched of them stays in use.
        """
        return ["open_meteo", LONG_RANGE, *getattr(self.open_meteo, "models", DEFAULT_MODELS)]

    def local(self, times: Any) -> pd.DatetimeIndex:
        """What the site's clock reads at UTC `times`, without a zone."""
        return pd.DatetimeIndex(times).tz_convert(self.timezone).tz_localize(None)

    def dates(self, times: Any) -> pd.DatetimeIndex:
        """The site's calendar date at UTC `times`."""
        return self.local(times).normalize()

    def utc(self, clock: Any) -> pd.DatetimeIndex:
        """The first moment at which the site's clock reads, or has skipped past, each of `clock`."""
        readings = pd.DatetimeIndex(clock).as_unit("us")
        summer = [True] * len(readings)
        return readings.tz_localize(self.timezone, ambiguous=summer, nonexistent="shift_forward").tz_convert("UTC")

    def year_span(self, year: int) -> tuple[pd.Timestamp, pd.Timestamp]:
        """The start of the site's `year` and of the next."""
        start, end = self.utc([f"{year}-01-01", f"{year + 1}-01-01"])
        return start, end

    def designs(self) -> tuple[pd.DatetimeIndex, list[Design]]:
        """When the plant changed, in UTC and in order; and the plant before the first change and after each."""
        times = self._moments(change.since for change in self.plant.changes)
        designs: list[Design] = [self.plant]
        for position in times.argsort():
            designs.append(designs[-1].model_copy(update=self.plant.changes[position].given))
        return times.sort_values(), designs

    def export_limits(self) -> tuple[pd.DatetimeIndex, list[float | None]]:
        """When each of `plant.changes` that states an export limit takes effect, in UTC and in order; and its kW."""
        changes = [change for change in self.plant.changes if "export_limit_kw" in change.given]
        times = self._moments(change.since for change in changes)
        return times.sort_values(), [changes[position].export_limit_kw for position in times.argsort()]

    def availability_spans(self) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
        """The start and the end of each entry of `availability`, in UTC."""
        return (
            self._moments(entry.since for entry in self.availability),
            self._moments(entry.until or FURTHER_NOTICE for entry in self.availability),
        )

    def _moments(self, typed: Iterable[datetime]) -> pd.DatetimeIndex:
        """Times of the site file in UTC. They are on the site's clock, unless they state an offset."""
        times = [pd.Timestamp(each).tz_convert("UTC") if each.tzinfo else self.utc([each])[0] for each in typed]
        return pd.DatetimeIndex(times, tz="UTC").as_unit("us")


def _typed(clock: pd.Timestamp) -> str:
    return f"{clock:%Y-%m-%d %H:%M}"


def parse_site(name: str, text: bytes | str) -> Site:
    """The site that a site file describes."""
    where = f"sites/{checked_name(name)}.yaml"
    try:
        given = load_yaml(text)
        if not isinstance(given, dict):
            raise SiteError(f"{where} must hold at least latitude, longitude and timezone, one `key: value` a line.")
        if (switch := given.get("intraday", False)) is None or isinstance(switch, bool):
            given["intraday"] = None if switch is False else {}  # the bare key switches it on, as `true` does
        return Site.model_validate({key: value for key, value in given.items() if value is not None} | {"name": name})
    except ValidationError as error:
        raise SiteError(f"{where}: {what_is_invalid(error)}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SiteError(f"{where} is not valid YAML: {error}") from None
