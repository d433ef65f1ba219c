"""The options that `add` and `inspect` share. Each sets one key of a source."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from solar_pipeline.errors import ReadError, SiteError, Unsettled

if TYPE_CHECKING:
    from solar_pipeline.sources import Source

Timezone = Annotated[str | None, typer.Option(help="The site's time zone, such as Europe/Berlin.")]
CapacityKw = Annotated[float | None, typer.Option(help="The plant's capacity.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Say how to read the files, with a source's keys in the site file: time.order=dmy, time.zone=UTC, "
        "time.marks=end, 'columns={ac_power: {from: P, unit: kW}}', 'where={Plant: Roof}'. May be repeated.",
    ),
]


def hints(sets: list[str] | None) -> "Source":
    """The source that `--set` options describe."""
    import yaml
    from pydantic import ValidationError

    from solar_pipeline.settings import explain, load_yaml
    from solar_pipeline.sources import Source

    keys: dict[str, Any] = {"files": "*"}
    try:
        for each in sets or ():
            path, _, value = each.partition("=")
            *blocks, key = path.strip().split(".")
            block = keys
            for name in blocks:
                block = block.setdefault(name, {})
            block[key] = load_yaml(value) if value.lstrip().startswith(("{", "[", '"')) else value.strip()
        return Source.model_validate(keys)
    except ValidationError as error:
        raise SiteError(f"--set: {explain(error)}") from None
    except (yaml.YAMLError, TypeError, AttributeError):
        raise SiteError(f"--set {each}: write KEY=VALUE, with the value as in the site file.") from None


def reason(error: ReadError) -> str:
    """Why a file was not read and, if it is a matter of saying more, the option that does."""
    return f"{error.doubt} Add --set {error.key}=... ({error.example})." if isinstance(error, Unsettled) else str(error)


def some_of(headers: list[str], most: int = 20) -> str:
    """Headers may hold commas, and end in serial numbers."""
    shown = [header if len(header) <= 40 else f"{header[:39]}…" for header in headers[:most]]
    return "; ".join(shown) + (f"; and {len(headers) - most} more" if len(headers) > most else "")
