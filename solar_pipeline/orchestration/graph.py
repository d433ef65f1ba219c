"""The graph of assets, which follows from what the stages declare."""

from functools import cache
from typing import NamedTuple

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake.stage import Stage
from solar_pipeline.stages import years
from solar_pipeline.stages.backtests import backtests
from solar_pipeline.stages.champions import champions
from solar_pipeline.stages.estimates import estimates
from solar_pipeline.stages.features import lag_windows, plant_condition, seasonal_differences
from solar_pipeline.stages.findings import findings
from solar_pipeline.stages.forecasts import forecasts, selected_features, trained_models
from solar_pipeline.stages.health import health
from solar_pipeline.stages.hindcasts import hindcasts
from solar_pipeline.stages.ingestion import landed_files
from solar_pipeline.stages.portfolios import portfolio_forecasts
from solar_pipeline.stages.reports import reports
from solar_pipeline.stages.track_record import track_record

FEATURES = (plant_condition, seasonal_differences, lag_windows)
ISSUING = (selected_features, trained_models, forecasts)
BY_HORIZON = (*ISSUING, track_record, backtests, champions)
REPORTING = (findings, estimates, health, reports)
GROUPS = {
    "observations": (landed_files, *years.BY_YEAR),
    "features": FEATURES,
    "forecasting": BY_HORIZON,
    "reporting": REPORTING,
    "history": (hindcasts,),
    "portfolios": (portfolio_forecasts,),
}
STAGES = {stage: group for group, stages in GROUPS.items() for stage in stages}


class Node(NamedTuple):
    """One asset: a stage and, if it goes by horizon, one of them."""

    stage: Stage
    horizon: str | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return (self.stage.name, self.horizon) if self.horizon else (self.stage.name,)

    def reads(self, other: "Node") -> bool:
        """Whether it reads what `other` writes. A champion counts from the next issue: only the report waits for it."""
        if self.horizon and other.horizon and self.horizon != other.horizon:
            return False
        if other.stage is champions and self.stage is not reports:
            return False
        if self.stage is champions:
            return other.stage is backtests
        return other != self and not set(other.stage.outputs).isdisjoint(self.stage.inputs)

    @property
    def priority(self) -> int:
        """Of steps that are ready, those that lead to a forecast go first, and the shorter horizons first of those."""
        if self.stage not in (*FEATURES, *ISSUING):
            return 0
        return len(HORIZONS) - list(HORIZONS).index(self.horizon) if self.horizon else len(HORIZONS) + 1


NODES = [Node(stage, horizon) for stage in STAGES for horizon in (HORIZONS if stage.by == "horizon" else [None])]


def parents(node: Node) -> list[Node]:
    """What it reads, but for what it reaches through another parent anyway.

    That keeps the lineage legible, and Dagster looks up every parent's state in its history at every step.
    """
    read = [other for other in NODES if node.reads(other)]
    return [other for other in read if not any(other in ancestors(through) for through in read)]


@cache
def ancestors(node: Node) -> frozenset[Node]:
    read = [other for other in NODES if node.reads(other)]
    return frozenset(read).union(*map(ancestors, read))
