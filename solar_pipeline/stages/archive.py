"""Issued forecasts: files that are written once, by site, horizon, issue time and revision."""

import numpy as np
import pandas as pd

from solar_pipeline.evaluation.track_record import was_live
from solar_pipeline.lake import Lake, Part

TABLE = "forecasts"
STAMP = "%Y%m%dT%H%M%SZ"


def issued_at(part: Part) -> pd.Timestamp:
    return pd.Timestamp(str(part.key).split("/")[1].split("-")[0]).as_unit("us")


def revisions(lake: Lake, site: str, horizon: str, at: pd.Timestamp) -> list[Part]:
    return [part for part in lake.parts(TABLE, site, horizon) if f"/{at:{STAMP}}-" in str(part.key)]


def latest_issue(lake: Lake, site: str, horizon: str) -> pd.Timestamp | None:
    parts = lake.parts(TABLE, site, horizon)
    return issued_at(parts[-1]) if parts else None


def last_live_issue(lake: Lake, site: str, horizon: str) -> pd.Timestamp | None:
    """The last issue time that was no replay's."""
    for part in reversed(lake.parts(TABLE, site, horizon)):
        if was_live(lake.read(part, ["issued_at", "written_at"])).any():
            return issued_at(part)
    return None


def issued_since(lake: Lake, site: str, horizon: str, at: pd.Timestamp) -> bool:
    last = latest_issue(lake, site, horizon)
    return last is not None and last >= at


def latest(lake: Lake, site: str, horizon: str, at: pd.Timestamp | None = None) -> pd.DataFrame:
    """The last revision of the last forecast, or of the last one issued by `at`. Empty when there is none."""
    for part in reversed(lake.parts(TABLE, site, horizon)):
        if at is None or issued_at(part) <= at:
            return lake.read(part)
    return pd.DataFrame()


def add(lake: Lake, site: str, forecast: pd.DataFrame) -> None:
    """Archive one issue of one horizon as a new revision, unless its last revision says the same."""
    horizon, at = forecast.horizon.iloc[0], forecast.issued_at.iloc[0]
    earlier = revisions(lake, site, horizon, at)
    last = lake.read(earlier[-1]) if earlier else None
    if last is not None and _same(last.drop(columns=["revision", "written_at"]), forecast):
        return
    revision = 1 if last is None else int(last.revision.iloc[0]) + 1
    rows = forecast.assign(revision=revision, written_at=pd.Timestamp.now("UTC"))
    try:
        lake.write(Part(TABLE, site, f"{horizon}/{at:{STAMP}}-r{revision:04d}"), rows, overwrite=False)
    except FileExistsError:  # another run took this revision
        add(lake, site, forecast)


def _same(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Equal but for the rounding that differs between machines."""
    if list(old) != list(new) or len(old) != len(new):
        return False
    numbers = new.select_dtypes("float").columns
    labels_agree = (old.drop(columns=numbers).to_numpy() == new.drop(columns=numbers).to_numpy()).all()
    return bool(labels_agree) and np.allclose(old[numbers], new[numbers], rtol=1e-6, atol=1e-9, equal_nan=True)
