"""What every block of the site file shares: strict keys, clock times, time zones, and YAML as people type it."""

import difflib
import re
from datetime import time
from functools import cache
from typing import Annotated, Any
from zoneinfo import available_timezones

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

NAME = r"\w[\w-]{0,63}"  # of a site, portfolio, source or plug-in: any may become the name of a file


def suggestion(word: str, choices: Any) -> str:
    """The closest of `choices` as a question, or all of them when none is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


class Settings(BaseModel):
    """A block of the site file. An unknown key is an error that suggests the right one, and an empty key has its
    default. Where that is None, the key still counts as given: `export_limit_kw: null` lifts a limit.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        for key in given:
            if key not in known:
                raise ValueError(f"unknown key {key!r}; {suggestion(str(key), known)}")
        defaulted = {key for key, field in known.items() if not field.is_required() and field.default is not None}
        return {key: value for key, value in given.items() if value is not None or key not in defaulted}


def time_zone(name: str) -> str:
    zones = _zones()
    if name.lower() not in zones:
        close = difflib.get_close_matches(name.lower(), zones, n=1)
        raise ValueError(f"unknown time zone {name!r}; use a name such as {zones[close[0]] if close else 'Asia/Seoul'}")
    return zones[name.lower()]


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def _clock_time(given: Any) -> Any:
    """Pydantic would take a bare 12 for twelve seconds past midnight, and refuse 9:00."""
    if isinstance(given, time):
        return given
    if not re.fullmatch(r"\d\d?:\d\d(:00)?", str(given)):
        raise ValueError(f"write the time of day as HH:MM, not {given!r}")
    hour, minute = given.split(":")[:2]
    return time(int(hour), int(minute))


TimeZone = Annotated[str, AfterValidator(time_zone)]
ClockTime = Annotated[time, BeforeValidator(_clock_time)]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would let the second of two equal keys win in silence."""
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise ValueError(f"line {key.start_mark.line + 1} gives {key.value!r} twice")
        return super().construct_mapping(node, deep)

    def whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads an unquoted 12:00 as 720, and 030 as 24. Here the first stays text and the second is 30."""
        return node.value if ":" in node.value else int(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.whole_number)


def load_yaml(text: bytes | str) -> Any:
    return yaml.load(text, _Loader)


def what_is_invalid(error: ValidationError) -> str:
    """Each problem as `key.path: what is wrong`."""
    problems = (
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")) for problem in error.errors()
    )
    return "; ".join(f"{key}: {message}" if key else message for key, message in problems)
