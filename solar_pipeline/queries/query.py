"""What can be asked of the forecasts. The fields are `export`'s options and the API's parameters."""

import re
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from solar_pipeline.core.errors import QueryError
from solar_pipeline.core.schema import FIRST_YEAR
from solar_pipeline.core.settings import suggestion, what_is_invalid
from solar_pipeline.core.sites import FURTHER_NOTICE, Site
from solar_pipeline.core.specification import HORIZONS, QUARTER_HOUR
from solar_pipeline.core.sun import DAY, HOUR

STEPS = {"15min": QUARTER_HOUR, "30min": HOUR / 2, "1h": HOUR, "1d": DAY}
NAMED_DAYS = {"yesterday": -DAY, "today": 0 * DAY, "tomorrow": DAY}


def _as_text(given: Any) -> Any:
    """Python's dates and times stand for what a user would type."""
    return given.isoformat() if isinstance(given, date) else given


def _day(text: str) -> str:
    if text in NAMED_DAYS:
        return text
    try:
        day = date.fromisoformat(text.removesuffix("T00:00:00"))
    except ValueError:
        raise ValueError(f"{text!r} is not a day. Write it as in 2024-06-30, or as today or tomorrow") from None
    _check_year(day)
    return day.isoformat()


def _time(text: str) -> str:
    unencoded = re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", text)  # in an address, a bare `+` arrives as a space
    try:
        time = datetime.fromisoformat(unencoded)
    except ValueError:
        raise ValueError(f"{text!r} is not a time. Write it year first, as in 2024-06-30T15:00") from None
    _check_year(time)
    return time.isoformat()


def _check_year(day: date) -> None:
    if not FIRST_YEAR <= day.year < FURTHER_NOTICE.year:
        raise ValueError(f"the year must be from {FIRST_YEAR} to {FURTHER_NOTICE.year - 1}, not {day.year}")


def _listed(given: Any) -> Any:
    """A list may be given as one text or several, with commas. What is repeated counts once."""
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return given
    return tuple(dict.fromkeys(item.strip() for text in texts for item in text.split(",")))


def _horizons(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name.lower() not in HORIZONS:
            raise ValueError(f"There is no horizon {name!r}; choose from {', '.join(HORIZONS)}")
    return tuple(name for name in HORIZONS if name in map(str.lower, names))


Day = Annotated[str, BeforeValidator(_as_text), AfterValidator(_day)]
Time = Annotated[str, BeforeValidator(_as_text), AfterValidator(_time)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Options(BaseModel):
    """Without any, the answer is the latest issue of each horizon, as it was archived."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    day: Day | None = Field(None, description="A delivery day on the site's clock: 2024-06-30, today or tomorrow.")
    start: Day | None = Field(None, description="The first day of a period.")
    end: Day | None = Field(None, description="Its last day, which is included.")
    as_of: Time | None = Field(
        None, description="Only what was issued by this time: on the site's clock, unless it has an offset."
    )
    revised: bool = Field(False, description="With `as_of`, also take revisions that were written after it.")
    horizon: Annotated[Names, AfterValidator(_horizons)] = Field((), description=f"Of {', '.join(HORIZONS)}.")
    target: Literal["ac_power", "ghi"] | None = Field(None, description="Only output, or only irradiance.")
    step: Literal["15min", "30min", "1h", "1d"] | None = Field(None, description="By default, as it was issued.")
    unit: Literal["W", "kW", "MW"] = Field("kW", description="Of power. Energy is then in Wh, kWh or MWh.")
    local: bool = Field(False, description="Times on the site's clock, with their offset, in place of UTC.")
    columns: Names = Field((), description="The values to give, such as mean,q10,q90.")
    wide: bool = Field(False, description="One row for each interval, with the sites side by side.")
    actuals: bool = Field(False, description="Add `metered`, which is null where nothing was metered.")
    portfolio: bool = Field(False, description="The portfolio, where a site has its name.")

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        if self.day and (self.start or self.end):
            raise ValueError("give either a day, or a start and an end")
        if bool(self.start) != bool(self.end):
            raise ValueError("a period needs both a start and an end")
        if self.step not in (None, "1d") and self.horizon and all(HORIZONS[name].is_daily for name in self.horizon):
            raise ValueError(f"an outlook has days only, and no step of {self.step}")
        return self

    @property
    def has_period(self) -> bool:
        return bool(self.day or self.start)

    @property
    def is_timeline(self) -> bool:
        """Whether it asks for one row for each interval, from whichever issue is the newest to have it."""
        return self.has_period or self.step is not None or self.wide

    def days(self, clock: Site, at: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        """The first and the last day of the period, without a zone. Today is the day of `at` on the `clock`."""
        if not self.has_period:
            return None
        first, last = (
            clock.dates([at])[0] + NAMED_DAYS[text] if text in NAMED_DAYS else pd.Timestamp(text)
            for text in (self.day or self.start, self.day or self.end)
        )
        if last < first:
            raise QueryError(f"The period ends on {last:%Y-%m-%d}, before it starts on {first:%Y-%m-%d}.")
        return first, last


class Query(Options):
    """`names` are those of sites and portfolios."""

    names: Names = Field(min_length=1)

    @classmethod
    def of(cls, *names: str, **options: Any) -> Self:
        """Checked, with a `QueryError` that says what is wrong. An option that is None has its default."""
        for key in options:
            if key not in Options.model_fields:
                raise QueryError(f"There is no option {key!r}; {suggestion(key, Options.model_fields)}")
        try:
            return cls(names=names, **{key: value for key, value in options.items() if value is not None})
        except ValidationError as error:
            raise QueryError(what_is_invalid(error)) from None
