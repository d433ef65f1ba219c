"""`blend`, the default model of power: physics at first, then an ensemble for whichever weather an interval has."""

from dataclasses import dataclass, field
from typing import Self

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
from solar_pipeline.forecasting.power import physical
from solar_pipeline.forecasting.power.carry_over import LAST_QUARTER, CarryOver
from solar_pipeline.forecasting.power.ensemble import PROBABILITIES, Ensemble
from solar_pipeline.forecasting.power.fading import Fading
from solar_pipeline.forecasting.power.recent import ENVELOPE_RATIO
from solar_pipeline.forecasting.power.recent_errors import RecentErrors
from solar_pipeline.forecasting.power.weather_features import OWN_INTERVAL
from solar_pipeline.forecasting.table import NO_WEATHER, Feature, Group, lead_groups, names

LEARNED_FROM = (Group.SUN, Group.SEASON, Group.ENVELOPE, Group.RECENT, Group.VIEW)
# From quantiles at PROBABILITIES to those at GRID, by straight lines against the normal score.
TO_GRID = make_interp_spline(ndtri(PROBABILITIES), np.eye(len(PROBABILITIES)), k=1)(ndtri(GRID)).T


@dataclass(frozen=True)
class Specialist:
    """The `ensemble` for the intervals that have these weather `variables`, the strongest first, or none at all.

    `share` is the part of the forecast that its days of history earn it. With too few, it is 0 and there is none.
    """

    variables: list[str]
    ensemble: Ensemble | None = None
    share: float = 0.0


@dataclass(repr=False, eq=False)
class Blend(Forecaster):
    """An interval that lacks its weather forecast, or a key variable of it, gets an ensemble that never relied on it.

    `fit` trains one for the latest training row's variables, and one for each other set among the `upcoming` rows. A
    set that nobody foresaw gets the fullest ensemble that it can feed, or else the physical model.

    The ensembles learn from forecasts for tomorrow, so tomorrow's is the same however far a site reaches. The days
    after it are read by the same ensembles, and then faded toward climatology by what such forecasts have been worth.

    Parameters
    ----------
    ensemble, calibration, recent_errors, carry_over : the settings of the learners, and of the daily update.
    fading, fading_days : the settings of the fading beyond tomorrow, and the latest days that it learns from.
    min_days, full_days : of history, between which the ensemble takes over from the physical model. Its share is the
        square root of days over `full_days`, as its error falls with the square root of its evidence. A day
        darker than the latest counts for less.
    key_share : a variable is key if it correlates with the clear-sky index by this share of the strongest's.
    """

    ensemble: Ensemble = field(default_factory=Ensemble)
    calibration: Calibration = field(default_factory=Calibration)
    recent_errors: RecentErrors = field(default_factory=RecentErrors)
    carry_over: CarryOver = field(default_factory=CarryOver)
    fading: Fading = field(default_factory=Fading)
    fading_days: int = 150
    min_days: int = 5
    full_days: int = 60
    key_share: float = 0.7
    random_state: int = 0

    tasks = ("day_ahead",)

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        """The derived features that vary, and those that the physical model reads from a site's first day on."""
        return [*names(_varying(X, features)), ENVELOPE_RATIO, LAST_QUARTER, *physical.INPUTS]

    def fit(self, X: pd.DataFrame, y: pd.Series, features: list[Feature], upcoming: pd.DataFrame) -> Self:  # type: ignore[override]
        is_near = lead_groups(X) == 0
        near, near_y = (X, y) if is_near.all() else (X[is_near], y[is_near])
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
        tested, quantiles = self._out_of_fold(X.iloc[near] if len(near) < len(X) else X)
        rows = np.r_[near[tested], later]
        quantiles = np.vstack([quantiles, self.fading_.apply(X.iloc[later], _on_grid(self.later_))])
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
        ensemble = self.specialists_[0].ensemble
        return (
            pd.Series(ensemble.forest_.feature_importances_, ensemble.columns_) if ensemble else super().importances()
        )

    def _fit_specialists(self, X: pd.DataFrame, y: pd.Series, features: list[Feature], upcoming: pd.DataFrame) -> None:
        learned = _varying(X, features)
        own = pd.DataFrame([each for each in learned if each.view == OWN_INTERVAL], columns=list(Feature._fields))
        with np.errstate(invalid="ignore", divide="ignore"):
            own["strength"] = X[own.name].corrwith(clear_sky_index(X, y)).abs().fillna(0).to_numpy()
        own = own.sort_values("strength", ascending=False, kind="stable").drop_duplicates("variable")
        # A variable's marker is its own interval's column: where that is NaN, the variable is missing.
        self.variables_, self.markers_ = list(own.variable), list(own.name)
        self.is_key_ = (own.strength >= self.key_share * own.strength.max()).to_numpy()

        main = next(iter(self._by_variables(X.tail(1))), ())
        specialists = {main: self._fit_specialist(X, y, learned, main)}
        for variables, rows in self._by_variables(upcoming).items():
            specialists[variables] = specialists.get(variables) or self._fit_specialist(X, y, learned, variables)
            if specialists[variables].share < 1 and not physical.has_sky(upcoming.iloc[rows]).all():
                specialists[()] = specialists.get(()) or self._fit_specialist(X, y, learned, ())
        self.specialists_ = list(specialists.values())

    def _unfaded(self, X: pd.DataFrame, unseen: bool = False) -> np.ndarray:
        """Quantiles (rows, PROBABILITIES) as if each row were tomorrow's. Those left to climatology stay at zero."""
        quantiles = np.zeros((len(X), len(PROBABILITIES)))
        if len(read := np.flatnonzero(lead_groups(X) != NO_WEATHER)):
            for variables, rows in self._by_variables(X.iloc[read]).items():
                quantiles[read[rows]] = self._quantiles(X.iloc[read[rows]], variables, unseen)
        return quantiles

    def _out_of_fold(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """`out_of_sample` for the rows that the ensembles learned from."""
        main = self.specialists_[0]
        if main.ensemble is None:
            return np.full(len(X), True), _on_grid(physical.quantiles(X, PROBABILITIES))
        tested, quantiles = self._has_strongest(X, tuple(main.variables)), main.ensemble.out_of_fold_
        tested[tested] = main.ensemble.is_tested_
        if main.share < 1:
            quantiles = main.share * quantiles + (1 - main.share) * physical.quantiles(X[tested], PROBABILITIES)
        return tested, _on_grid(quantiles)

    def _by_variables(self, X: pd.DataFrame) -> dict[tuple[str, ...], np.ndarray]:
        """The positions of the rows that go to each set of variables. Beside a key one, a minor one may be missing."""
        present = X[self.markers_].notna().to_numpy(bool)
        counted = present | (~self.is_key_ & (present & self.is_key_).any(axis=1, keepdims=True))
        sets, which = np.unique(counted, axis=0, return_inverse=True)
        return {
            tuple(np.array(self.variables_)[own].tolist()): np.flatnonzero(which == n) for n, own in enumerate(sets)
        }

    def _has_strongest(self, X: pd.DataFrame, variables: tuple[str, ...]) -> np.ndarray:
        """Marks the rows that the ensemble for `variables` learns from: those that have the first of them."""
        markers = [self.markers_[self.variables_.index(variable)] for variable in variables[:1]]
        return X[markers].notna().all(axis=1).to_numpy(copy=True)

    def _fit_specialist(
        self, X: pd.DataFrame, y: pd.Series, features: list[Feature], variables: tuple[str, ...]
    ) -> Specialist:
        rows = self._has_strongest(X, variables)
        days = X.valid_at[rows].dt.floor("D").nunique()
        if days < self.min_days:
            return Specialist(list(variables))
        own = [feature for feature in _varying(X[rows], features) if feature.variable in ("", *variables)]
        ensemble = clone(self.ensemble).fit(X[rows], y[rows], own, np.random.default_rng(self.random_state))
        return Specialist(list(variables), ensemble, min(_days_of_evidence(X[rows]) / self.full_days, 1) ** 0.5)

    def _quantiles(self, X: pd.DataFrame, variables: tuple[str, ...], unseen: bool) -> np.ndarray:
        """A young ensemble leans on physics where the sky is forecast, and elsewhere on the one without weather."""
        fed = (each for each in self.specialists_ if set(each.variables) <= set(variables))
        specialist = max(fed, key=lambda each: len(each.variables), default=Specialist([]))
        has_sky = physical.has_sky(X)
        shares = np.where(has_sky & (not specialist.variables), 0, specialist.share)[:, None]
        learned = np.zeros((len(X), len(PROBABILITIES)))
        if specialist.ensemble:
            learned = specialist.ensemble.predict_unseen(X) if unseen else specialist.ensemble.predict(X)
        if (shares == 1).all():
            return learned
        prior = physical.quantiles(X, PROBABILITIES)
        if specialist.variables and not has_sky.all():
            prior[~has_sky] = self._quantiles(X[~has_sky], (), unseen)
        return shares * learned + (1 - shares) * prior


def _days_of_evidence(X: pd.DataFrame) -> float:
    """The days among the rows, each counted by its clear sky's energy as a share of the last week's best, up to 1.

    A dark winter teaches little of the spring.
    """
    energy = X.scale.groupby(X.valid_at.dt.floor("D")).sum()
    return float((energy / energy.tail(7).max()).clip(upper=1).sum())


def _varying(X: pd.DataFrame, features: list[Feature]) -> list[Feature]:
    """The features to learn from that tell rows apart, in an order that does not depend on the table's."""
    values = X[names(features, *LEARNED_FROM)]
    varies = set(values.columns[values.max() > values.min()])
    return sorted(feature for feature in features if feature.name in varies)


def _on_grid(quantiles: np.ndarray) -> np.ndarray:
    return (quantiles @ TO_GRID).clip(0)
