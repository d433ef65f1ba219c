"""The options that `add` and `inspect` share. Each sets one key of a source."""

import json
import re
import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solar_pipeline.core.errors import Blank, ReadError, SiteError, Unsettled

if TYPE_CHECKING:
    from solar_pipeline.core.sources import Source

Timezone = Annotated[str | None, typer.Option(help="The site's time zone, such as Europe/Berlin.")]
CapacityKw = Annotated[float | None, typer.Option(help="The plant's capacity.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Say how to read the files, with a source's keys in the site file: time.order=dmy, time.zone=UTC, "
        "time.marks=end, 'units={P: kW}', sum_over=files, 'columns={ac_power: {from: P, unit: kW}}', "
        "'where={Plant: Roof}'. May be repeated.",
    ),
]


def hints(sets: list[str] | None) -> "Source":
    """The source that `--set` options describe."""
    import yaml
    from pydantic import ValidationError

    from solar_pipeline.core.settings import load_yaml, what_is_invalid
    from solar_pipeline.core.sources import Source

    keys: dict[str, Any] = {"files": "*"}
    try:
        for each in sets or ():
            path, _, value = each.partition("=")
            *blocks, key = path.strip().split(".")
            block = keys
            for name in blocks:
                block = block.setdefault(name, {})
            given = load_yaml(value) if value.lstrip().startswith(("{", "[", '"')) else value.strip()
            block[key] = block.get(key, {}) | given if key == "units" else given
        return Source.model_validate(keys)
    except ValidationError as error:
        raise SiteError(f"--set: {what_is_invalid(error)}") from None
    except (yaml.YAMLError, ValueError, TypeError, AttributeError):
        raise SiteError(f"--set {each}: write KEY=VALUE, with the value as in the site file.") from None


def reason(error: ReadError, questions: list[Unsettled] | None = None) -> str:
    """Why a file was not read and, if it is a matter of saying more, all its `questions` and the likely options."""
    if not isinstance(error, Unsettled):
        return str(error)
    questions = questions or [error]
    lines = [f"{each.doubt} Add --set {each.key}=... ({each.example})." for each in questions]
    proposals: dict[str, Any] = {}
    for each in (each for each in questions if each.proposal is not None):
        earlier = proposals.get(each.key) if each.key == "units" else None
        proposals[each.key] = earlier | each.proposal if earlier else each.proposal
    if proposals:
        options = " ".join(f"--set {shlex.quote(f'{key}={as_typed(value)}')}" for key, value in proposals.items())
        lines.append(f"Likely{', with each ... filled in' * ('...' in options)}: {options}")
    return "\n  ".join(lines)


def as_typed(value: Any) -> str:
    """`value` in YAML on one line, with `...` for each blank."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_typed(key)}: {as_typed(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_typed, value))}]"
    is_plain = re.fullmatch(r"(?i)(?!(yes|no|on|off|true|false|null)$)[a-z][\w/]*", value)
    return "..." if isinstance(value, Blank) else value if is_plain else json.dumps(value, ensure_ascii=False)


def some_of(headers: list[str], most: int = 20) -> str:
    """Headers may hold commas, and end in serial numbers."""
    shown = [header if len(header) <= 40 else f"{header[:39]}…" for header in headers[:most]]
    return "; ".join(shown) + (f"; and {len(headers) - most} more" if len(headers) > most else "")
