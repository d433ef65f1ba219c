"""Runs as of a time that the user gives. A replay archives its forecasts, and changes nothing that describes today."""

import pandas as pd

from solar_pipeline.errors import TimeError
from solar_pipeline.evaluation.track_record import CURRENT_FOR, IN_TIME
from solar_pipeline.lake import Lake, Part
from solar_pipeline.sites import Site
from solar_pipeline.stages import archive, clock


def is_replay(lake: Lake, site: Site, as_of: pd.Timestamp) -> bool:
    """Whether `as_of` lies in the past of a site in operation: over six hours ago, or before its last live issue.

    A site that is only history, or has never issued for the present, has no present that a run could replace.
    """
    live = archive.last_live_issues(lake, site.name)
    if not live or as_of >= max(clock.now() - IN_TIME, *live.values()):
        return False
    return clock.end_of_old_data(lake, site) is None


def may_promote(lake: Lake, site: Site, as_of: pd.Timestamp) -> bool:
    """Evidence that ends in the past never chooses the champion of a site that has newer data."""
    return as_of > clock.now() - CURRENT_FOR or clock.end_of_old_data(lake, site) is not None


def check_as_of(lake: Lake, site: Site, as_of: pd.Timestamp) -> None:
    """Refuse a time that is still to come, or over 30 days before the site's first row, such as a mistyped year."""
    refusal = f"Forecasts cannot be issued as of {site.local([as_of])[0].isoformat(' ', 'minutes')}"
    if as_of > clock.now():
        raise TimeError(f"{refusal}, which is still to come.")
    firsts = lake.read(Part("landed_files", site.name), ["first"]).get("first", [])
    first = min((time for time in firsts if time <= clock.now()), default=None)
    if first is not None and as_of < first - clock.LONG_PAST:
        raise TimeError(f"{refusal}, long before the data, which begin on {site.local([first])[0]:%Y-%m-%d}.")
