"""The record of each `rename` and `remove`: in `renaming/` until it is complete, and from then on in `renamed/`."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ValidationError

from solar_pipeline.core.errors import LakeError, SiteError
from solar_pipeline.core.sites import checked_name
from solar_pipeline.lake import Lake

UNFINISHED, FINISHED, SET_ASIDE = "renaming", "renamed", "removed"
Name = Annotated[str, AfterValidator(checked_name)]  # it becomes a path, and anyone may have edited the record


class Change(BaseModel, frozen=True):
    """`old` is removed, if there is no `new`. It `merges` where `new` is a site already, as after a rename by hand.

    `portfolios` are those that lack a plant, or a part of their archive, while it is under way.
    """

    kind: Literal["site", "portfolio"]
    old: Name
    new: Name | None
    at: AwareDatetime
    merges: bool = False
    portfolios: tuple[Name, ...] = ()

    @property
    def names(self) -> list[str]:
        return [self.old, self.new] if self.new else [self.old]

    @property
    def command(self) -> str:
        option = " --portfolio" if self.kind == "portfolio" else ""
        return f"solar-pipeline {'rename' if self.new else 'remove'} {' '.join(self.names)}{option}"

    @property
    def unfinished(self) -> str:
        return f"`{self.command}` has not finished. Unless it is still at work, run it again."

    @property
    def key(self) -> str:
        return f"{self.kind}-{self.old}-{self.at:%Y%m%dT%H%M%S.%f}"

    def record(self, folder: str) -> str:
        return f"{folder}/{self.key}.json"

    @property
    def aside(self) -> str:
        """The folder for what it takes out of the lake, which is laid out as a lake itself."""
        return f"{SET_ASIDE}/{self.key}"


def changes_in(lake: Lake, folder: str) -> list[Change]:
    """The changes in UNFINISHED or FINISHED, the oldest first."""
    found = []
    for name in (name for name in lake.store.names(folder) if name.endswith(".json")):
        try:
            found.append(Change.model_validate_json(lake.store.get(f"{folder}/{name}")))
        except FileNotFoundError:  # it has just been finished
            continue
        except (ValidationError, SiteError):
            location = lake.store.location(f"{folder}/{name}")
            raise LakeError(f"{location} is damaged. Restore it from a backup, or delete it.") from None
    return sorted(found, key=lambda change: change.at)


def present_name(finished: list[Change], name: str, then: datetime) -> str | None:
    """What the site is called now that had `name` at that time. None if it has been removed since."""
    for change in finished:
        if change.kind == "site" and change.old == name and change.at >= then:
            if change.new is None:
                return None
            name = change.new
    return name
