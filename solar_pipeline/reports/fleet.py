"""One page for all sites, with those that need attention first."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

import pandas as pd

from solar_pipeline.reports.attention import SEVERITIES, Notice, by_urgency
from solar_pipeline.reports.page import render
from solar_pipeline.sites import Site


@dataclass(frozen=True)
class Summary:
    """What the fleet page needs of a report, stored beside it.

    `data_ended` says that forecasts are issued as of the end of old data. `notices` are those that time leaves alone.
    """

    inputs: str
    data_ended: bool
    measured_until: pd.Timestamp | None
    issued: dict[str, pd.Timestamp]
    notices: list[Notice]
    total: str
    verdict: str

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), default=str, indent=1).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        given = json.loads(content)
        given["measured_until"] = given["measured_until"] and pd.Timestamp(given["measured_until"])
        given["issued"] = {horizon: pd.Timestamp(time) for horizon, time in given["issued"].items()}
        return cls(**given | {"notices": [Notice(*notice) for notice in given["notices"]]})


@dataclass
class Entry:
    """A line of the page. `site` is None where its file is broken, and `summary` where it has no report."""

    name: str
    site: Site | None = None
    summary: Summary | None = None
    notices: list[Notice] = field(default_factory=list)

    @property
    def severity(self) -> str:
        return by_urgency(self.notices)[0].severity if self.notices else "good"

    def rank(self) -> list[int]:
        return [-sum(notice.severity == severity for notice in self.notices) for severity in SEVERITIES]


def page(entries: list[Entry], now: pd.Timestamp) -> str:
    """Sites by their number of errors, then of warnings, then by name."""
    return render("fleet.html", entries=sorted(entries, key=lambda entry: (entry.rank(), entry.name)), now=now)
