"""Whether a `rename` or a `remove` can be done, and what it will be. Nothing is written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.core.sites import checked_name
from solar_pipeline.lake import Lake
from solar_pipeline.operations.naming.changes import FINISHED, UNFINISHED, Change, changes_in
from solar_pipeline.operations.naming.moving import folders_of, locked
from solar_pipeline.operations.portfolios import Portfolio, portfolios


def planned(lake: Lake, old: str, new: str | None, is_portfolio: bool = False) -> Change:
    """The change from `old` to `new`, or to nothing; or the same one, if it was begun before. Raises SiteError."""
    names = [checked_name(name) for name in (old, new) if name is not None]
    for change in changes_in(lake, UNFINISHED):
        if change.names == names:
            return change
        if not set(names).isdisjoint([*change.names, *change.portfolios]):
            raise SiteError(change.unfinished)
    if new and old.lower() == new.lower():  # on many disks, both would be one folder
        raise SiteError("The names must differ by more than their letter case. Go by way of a third name.")

    sites, groups, now = lake.site_names(), portfolios(lake), pd.Timestamp.now("UTC")
    if not is_portfolio and (old in sites or (old not in groups and _has_files(lake, "site", old))):
        _check_site(lake, old, new, sites, groups)
        touched = tuple(name for name, group in groups.items() if not set(names).isdisjoint(group.members))
        return Change(kind="site", old=old, new=new, at=now, merges=new in sites, portfolios=touched)
    if old in groups or _has_files(lake, "portfolio", old):
        _check_portfolio(lake, old, new, sites, groups)
        return Change(kind="portfolio", old=old, new=new, at=now, portfolios=tuple(names))

    earlier = [change for change in changes_in(lake, FINISHED) if change.old == old]
    if earlier and earlier[-1].names == names and (new is None or new in (*sites, *groups)):
        return earlier[-1]  # it is done already, as when a run has finished it
    known = list(groups) if is_portfolio else [*sites, *groups]
    hint = f"; {suggestion(old, known)}" if known else "."
    raise SiteError(f"No {'' if is_portfolio else 'site or '}portfolio {old!r} in {lake.store.location()}{hint}")


@contextmanager
def replanned(lake: Lake, change: Change) -> Iterator[Change]:
    """`change`, planned again under its locks: a question may have stood for an hour, and a run may take minutes."""
    with locked(lake, change):
        again = planned(lake, change.old, change.new, change.kind == "portfolio")
        if (again.kind, again.merges, again.portfolios) != (change.kind, change.merges, change.portfolios):
            raise SiteError("The site files have changed meanwhile, so nothing was done. Run it again.")
        yield again


def _check_site(lake: Lake, old: str, new: str | None, sites: list[str], groups: dict[str, Portfolio]) -> None:
    if lake.store.is_local and os.path.ismount(landing := lake.store.location(f"landing/{old}")):
        raise SiteError(f"{landing} is a mount point, and cannot be moved. Unmount it first.")
    if new is None:
        return
    if new in groups:
        raise SiteError(f"There is a portfolio {new!r} already. Choose another name.")
    if old in sites and new in sites:
        raise SiteError(f"There is a site {new!r} already. Choose another name, or remove that one first.")
    if new not in sites and old not in sites:
        raise SiteError(f"There is neither sites/{old}.yaml nor sites/{new}.yaml. Put the site's file back first.")
    if lake.landed(old) and (lake.store.all_names(f"landing/{new}") or lake.store.is_link(f"landing/{new}")):
        raise SiteError(f"Both landing/{old} and landing/{new} are in use. Keep one of the two, and run again.")
    made = (folder for folder in folders_of(lake, "site", new) if folder != f"landing/{new}")
    if new not in sites and any(map(lake.store.names, made)):
        raise SiteError(f"The lake has files of an earlier {new}. Run `solar-pipeline remove {new}` first.")


def _check_portfolio(lake: Lake, old: str, new: str | None, sites: list[str], groups: dict[str, Portfolio]) -> None:
    for name in groups[old].members if old in groups else ():
        try:
            lake.site(name)
            lake.store.get(f"sites/{name}.yaml").decode()
        except (SiteError, UnicodeError):
            raise SiteError(f"sites/{name}.yaml names {old}, but is broken or not UTF-8. Correct it first.") from None
    if new in (*sites, *groups):
        raise SiteError(f"There is a {'site' if new in sites else 'portfolio'} {new!r} already. Choose another name.")
    if new and _has_files(lake, "portfolio", new):
        raise SiteError(
            f"The lake has totals of an earlier {new}. Run `solar-pipeline remove {new} --portfolio` first."
        )


def _has_files(lake: Lake, kind: str, name: str) -> bool:
    return any(map(lake.store.names, folders_of(lake, kind, name)))
