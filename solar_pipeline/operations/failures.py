"""The table `last_run`: each asset that failed when it last ran, which `status` shows until it succeeds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import pandas as pd

from solar_pipeline.core.errors import LakeError, PipelineError, Refused, TimeError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import site_horizons
from solar_pipeline.lake import Lake, Part


def failures(lake: Lake, site: str) -> pd.DataFrame:
    """`asset` and `error`. The asset is null where a run failed outside its steps; any success ends that."""
    return lake.read(Part("last_run", site)).reindex(columns=["asset", "error"]).dropna(subset="error").astype("str")


def standing_errors(lake: Lake, site: Site) -> list[str]:
    """Each error once, but for those of a horizon that the site no longer issues, or a year that it no longer has."""
    rows = failures(lake, site.name)
    if rows.empty:
        return []
    keys = rows.asset.fillna("").str.partition("/")[2]
    years = (
        " ".join(lake.read(Part("landed_files", site.name), ["years"]).get("years", [])).split()
        if keys.str.isdigit().any()
        else []
    )
    return list(rows.error[keys.isin(["", *site_horizons(site), *years])].unique())


@contextmanager
def recorded(lake: Lake, site: str, *assets: str) -> Iterator[None]:
    """Note how the block ends for `assets`, such as `forecasts/7d` or `raw_observations/2024`.

    A refused year has a finding of its own, and a wrong time is no fault of the site.
    """
    try:
        yield
    except (Refused, TimeError):
        raise
    except Exception as error:
        with suppress(LakeError):  # such as the full disk that caused it
            _note(lake, site, assets, explain(error))
        raise
    _note(lake, site, assets, None)


def note_run(lake: Lake, site: str, error: BaseException) -> None:
    """Note what stopped a command's run, unless one of its steps has."""
    with suppress(PipelineError):  # such as the full disk that caused it
        if failures(lake, site).empty:
            _note(lake, site, [None], explain(error))


def explain(error: BaseException) -> str:
    """The error as one message for the user."""
    if isinstance(error, PipelineError):
        return str(error)
    cause = getattr(error, "orig", error)  # the database's own words, such as "disk is full", without the SQL
    return f"{type(cause).__name__}: {cause}. `solar-pipeline --verbose run` shows where."


def _note(lake: Lake, site: str, assets: Sequence[str | None], error: str | None) -> None:
    part = Part("last_run", site)
    if error is None and not lake.store.exists(part.path):
        return
    rows = failures(lake, site)
    rows = rows[rows.asset.notna() & ~rows.asset.isin(assets)]
    rows = pd.concat([rows, pd.DataFrame({"asset": list(assets), "error": error}, dtype="str")]) if error else rows
    if len(rows):
        lake.write(part, rows)
    else:
        lake.remove(part)
