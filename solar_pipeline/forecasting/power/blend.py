"""`blend`, the default model of power: the weather sources' consensus, read by a specialist in what an interval has."""

from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri
from sklearn.base import clone

from solar_pipeline.core.distributions import mean_of
from solar_pipeline.core.schema import GRID
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.calibration import Calibration, Record
from solar_pipeline.forecasting.forecaster import Forecaster, clear_sky_index
from solar_pipeline.forecasting.power import physical, prior
from solar_pipeline.forecasting.power.carry_over import LAST_QUARTER, CarryOver
from solar_pipeline.forecasting.power.consensus import Consensus
from solar_pipeline.forecasting.power.days_ahead import OWN_INTERVAL
from solar_pipeline.forecasting.power.ensemble import PROBABILITIES, Ensemble
from solar_pipeline.forecasting.power.fading import Fading
from solar_pipeline.forecasting.power.pool import Pool
from solar_pipeline.forecasting.power.recent_errors import RecentErrors
from solar_pipeline.forecasting.power.specialist import Specialist
from solar_pipeline.forecasting.table import NO_WEATHER, OF_A_SOURCE, Feature, Group, lead_groups, names, varying

LEARNED_FROM = (Group.SUN, Group.SEASON, Group.ENVELOPE, Group.RECENT, Group.VIEW, Group.SPREAD)
FROM_THE_FIRST_DAY = (*prior.INPUTS, physical.CLOUD_COVER, LAST_QUARTER)
# From quantiles at PROBABILITIES to those at GRID, by straight lines against the normal score.
TO_GRID = make_interp_spline(ndtri(PROBABILITIES), np.eye(len(PROBABILITIES)), k=1)(ndtri(GRID)).T


class Supply(NamedTuple):
    """What an interval has: its weather `variables`, the strongest first, and its `sources` where there are several."""

    variables: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


@dataclass(repr=False, eq=False)
class Blend(Forecaster):
    """An interval that lacks a weather source, or a key variable, gets a specialist that never relied on it.

    `fit` trains one for the latest training row's supply, and one for each other among the `upcoming` rows. A supply
    that nobody foresaw gets the fullest specialist that it can feed, or else the prior or the physical model.

    They learn from forecasts for tomorrow, so tomorrow's is the same however far a site reaches. The days after it are
    read by the same specialists, and then faded toward climatology by what such forecasts have been worth.

    Parameters
    ----------
    consensus, ensemble, pool, calibration, recent_errors, carry_over : the settings of the learners and the update.
    fading, fading_days : the settings of the fading beyond tomorrow, and the latest days that it learns from.
    min_days, full_days, prior_days, physics_days : how the site's own ensemble takes over. See `Specialist`.
    key_share : a variable is key if it correlates with the clear-sky index by this share of the strongest's.
    """

    consensus: Consensus = field(default_factory=Consensus)
    ensemble: Ensemble = field(default_factory=Ensemble)
    pool: Pool = field(default_factory=Pool)
    calibration: Calibration = field(default_factory=Calibration)
    recent_errors: RecentErrors = field(default_factory=RecentErrors)
    carry_over: CarryOver = field(default_factory=CarryOver)
    fading: Fading = field(default_factory=Fading)
    fading_days: int = 150
    min_days: int = 5
    full_days: int = 60
    prior_days: float = 60.0
    physics_days: float = 10.0
    key_share: float = 0.7
    random_state: int = 0

    tasks = ("day_ahead",)

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        """The derived features that vary, and those that are read from a site's or a source's first day on."""
        always = [
            feature.name
            for feature in features
            if feature.group in OF_A_SOURCE or feature.of_source("").name in FROM_THE_FIRST_DAY
        ]
        return [*names(varying(X, _learnable(features))), *always]

    def fit(self, X: pd.DataFrame, y: pd.Series, features: list[Feature], upcoming: pd.DataFrame) -> Self:  # type: ignore[override]
        is_near = lead_groups(X) == 0
        near, near_y = (X, y) if is_near.all() else (X[is_near], y[is_near])
        self.consensus_ = clone(self.consensus).fit(near, near_y, features)
        self._fit_specialists(near, near_y, features, upcoming[lead_groups(upcoming) != NO_WEATHER])
        self.is_later_ = ~is_near & (X.valid_at > X.valid_at.max() - self.fading_days * DAY).to_numpy()
        later = X[self.is_later_]
        self.later_ = self._unfaded(later, unseen=True).astype(np.float32)
        means = mean_of(_on_grid(self.later_))
        self.fading_ = clone(self.fading).fit(near, near_y, later, y.to_numpy()[self.is_later_], means)
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        return self.fading_.apply(X, _on_grid(self._unfaded(X)))

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        near, later = np.flatnonzero(lead_groups(X) == 0), np.flatnonzero(self.is_later_)
        main = self.specialists_[0]
        rows = np.r_[near[main.is_tested_], later]
        quantiles = np.vstack([_on_grid(main.out_of_fold_), self.fading_.apply(X.iloc[later], _on_grid(self.later_))])
        return np.isin(np.arange(len(X)), rows), quantiles[np.argsort(rows)]

    def update(self, X: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
        """Of all forecasts of an hour, the last says most about the plant, so recent errors are a day ahead's.

        Today's next hours go by the last one measured. The further on, the more the last weeks' errors count instead.
        """
        is_near = lead_groups(record.rows) == 0
        near = record if is_near.all() else record.where(is_near)
        calibrated = self.calibration.apply(X, quantiles, record)
        carried, correlation = self.carry_over.of_today(X, calibrated, near)
        corrected = self.recent_errors.apply(X, calibrated, near)
        return corrected + (carried - calibrated) - correlation[:, None] * (corrected - calibrated)

    def importances(self) -> pd.Series:
        if not (ensembles := self.specialists_[0].ensembles_):
            return super().importances()
        return pd.Series(ensembles[0].forest_.feature_importances_, ensembles[0].columns_)

    def _fit_specialists(self, X: pd.DataFrame, y: pd.Series, features: list[Feature], upcoming: pd.DataFrame) -> None:
        agreed = self.consensus_.transform(X)
        learned = varying(agreed, _learnable(self.consensus_.features(features)))
        self._rank_variables(agreed, y, learned)
        of_sources = [feature for feature in features if feature.group in OF_A_SOURCE]
        self.sources_, self.source_markers_ = [feature.source for feature in of_sources], names(of_sources)

        main = next(iter(self._by_supply(agreed.tail(1))), Supply())
        wanted = {main: None}
        for supply, rows in self._by_supply(self.consensus_.transform(upcoming)).items():
            # Weather models end at different leads, and a far lead is not worth a specialist in those that are left.
            is_near = (lead_groups(upcoming)[rows] == 0).any()
            if is_near or supply.variables not in [each.variables for each in wanted]:
                wanted[supply] = None

        self.supplies_, self.specialists_ = list(wanted), []
        for variables, sources in wanted:
            markers = {variable: self.markers_[self.variables_.index(variable)] for variable in variables}
            rivals = [each.name for each in of_sources if each.group is Group.RIVAL and each.source in sources]
            own = self.consensus_.transform(X, only=list(sources))
            self.specialists_.append(self._specialist().fit(own, y, learned, markers, rivals))
        # For a supply that feeds none of them. It has only the prior or the physical model, and any rivals.
        rivals = names(of_sources, Group.RIVAL)
        seen = slice(None if rivals else 0)
        self.novice_ = self._specialist().set_params(min_days=len(X) + 1).fit(agreed[seen], y[seen], [], {}, rivals)

    def _specialist(self) -> Specialist:
        settings = self.min_days, self.full_days, self.prior_days, self.physics_days, self.random_state
        return Specialist(self.ensemble, self.pool, *settings)

    def _rank_variables(self, X: pd.DataFrame, y: pd.Series, features: list[Feature]) -> None:
        own = pd.DataFrame([each for each in features if each.view == OWN_INTERVAL], columns=list(Feature._fields))
        with np.errstate(invalid="ignore", divide="ignore"):
            own["strength"] = X[own.name].corrwith(clear_sky_index(X, y)).abs().fillna(0).to_numpy()
        own = own.sort_values("strength", ascending=False, kind="stable").drop_duplicates("variable")
        # A variable's marker is its own interval's column: where that is NaN, the variable is missing.
        self.variables_, self.markers_ = list(own.variable), list(own.name)
        self.is_key_ = (own.strength >= self.key_share * own.strength.max()).to_numpy()

    def _unfaded(self, X: pd.DataFrame, unseen: bool = False) -> np.ndarray:
        """Quantiles (rows, PROBABILITIES) as if each row were tomorrow's. Those left to climatology stay at zero."""
        quantiles = np.zeros((len(X), len(PROBABILITIES)))
        if len(read := np.flatnonzero(lead_groups(X) != NO_WEATHER)):
            agreed = self.consensus_.transform(X.iloc[read])
            for supply, rows in self._by_supply(agreed).items():
                quantiles[read[rows]] = self._specialist_in(supply).predict(agreed.iloc[rows], unseen)
        return quantiles

    def _by_supply(self, X: pd.DataFrame) -> dict[Supply, np.ndarray]:
        """The positions of the rows that have each supply. Beside a key variable, a minor one may be missing."""
        present = X[self.markers_].notna().to_numpy(bool)
        counted = present | (~self.is_key_ & (present & self.is_key_).any(axis=1, keepdims=True))
        has_source = X[self.source_markers_].notna().to_numpy(bool)
        kinds, which = np.unique(np.hstack([counted, has_source]), axis=0, return_inverse=True)
        found: dict[Supply, np.ndarray] = {}
        for number, (variables, sources) in enumerate(zip(*np.hsplit(kinds, [len(self.markers_)]), strict=True)):
            supply = Supply(
                tuple(compress(self.variables_, variables)), tuple(sorted({*compress(self.sources_, sources)}))
            )
            found[supply] = np.union1d(found.get(supply, []), np.flatnonzero(which == number)).astype(int)
        return found

    def _specialist_in(self, supply: Supply) -> Specialist:
        """Of those that the supply can feed, the one with the most variables, and then with the nearest sources."""
        fed = {
            (len(variables), -len(set(sources) ^ set(supply.sources))): specialist
            for (variables, sources), specialist in zip(self.supplies_[::-1], self.specialists_[::-1], strict=True)
            if set(variables) <= set(supply.variables)
        }
        return fed[max(fed)] if fed else self.novice_


def _learnable(features: list[Feature]) -> list[Feature]:
    return [feature for feature in features if feature.group in LEARNED_FROM]


def _on_grid(quantiles: np.ndarray) -> np.ndarray:
    return (quantiles @ TO_GRID).clip(0)
