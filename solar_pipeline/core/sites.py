"""The site file, and the site's own clock."""

import re
from datetime import date
from typing import Annotated, Any, Self

import pandas as pd
import yaml
from pydantic import AfterValidator, Field, ValidationError, model_validator

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.schema import LEVELS
from solar_pipeline.core.settings import Settings, TimeZone, explain, load_yaml
from solar_pipeline.core.sources import Source
from solar_pipeline.core.task_settings import DayAheadSettings, IntradaySettings, TaskSettings

NAME = r"\w[\w-]{0,63}"


def checked_name(name: str) -> str:
    """Names become folders and partition keys, so they hold nothing that a path or a key would act on."""
    if not re.fullmatch(NAME, name):
        raise SiteError(f"{name!r} cannot be a name. Use up to 64 letters, digits, '_' and '-'.")
    return name


class Plant(Settings):
    capacity_kw: float | None = Field(default=None, gt=0)
    tilt: float | None = Field(default=None, ge=0, le=90)
    azimuth: float | None = Field(default=None, ge=0, le=360)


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
    altitude: float = Field(default=0, ge=-500, le=9000)
    plant: Plant = Plant()
    sources: tuple[Source, ...] = ()
    exclude: tuple[Exclusion, ...] = ()
    day_ahead: DayAheadSettings = DayAheadSettings()
    intraday: IntradaySettings = IntradaySettings()
    outlook: TaskSettings = TaskSettings()
    estimate: TaskSettings = TaskSettings()
    quantiles: tuple[Annotated[float, Field(ge=0.001, le=0.999)], ...] = ()
    open_meteo: bool = False
    portfolios: tuple[Annotated[str, AfterValidator(checked_name)], ...] = ()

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
        """By the lake's `source`: those listed, then the files that none of them names, then the fetched ones."""
        given = [*(source.name for source in self.sources), None, "open_meteo"]
        return [name or f"source_{number}" for number, name in enumerate(given, 1)]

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


def parse_site(name: str, text: bytes | str) -> Site:
    """The site that a site file describes."""
    where = f"sites/{checked_name(name)}.yaml"
    try:
        given = load_yaml(text)
        if not isinstance(given, dict):
            raise SiteError(f"{where} must hold at least latitude, longitude and timezone, one `key: value` a line.")
        return Site.model_validate({key: value for key, value in given.items() if value is not None} | {"name": name})
    except ValidationError as error:
        raise SiteError(f"{where}: {explain(error)}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SiteError(f"{where} is not valid YAML: {error}") from None
