"""The forecast for the intervals that have one set of weather variables: a pool of all that can speak of them."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds
from solar_pipeline.forecasting.forecaster import age_in_days, days_among
from solar_pipeline.forecasting.power import physical, prior
from solar_pipeline.forecasting.power.ensemble import OUT_OF_FOLD_DAYS, PROBABILITIES, Ensemble
from solar_pipeline.forecasting.power.experience import Experience
from solar_pipeline.forecasting.power.pool import Pool
from solar_pipeline.forecasting.power.spread_skill import SpreadSkill
from solar_pipeline.forecasting.table import NOON_HEIGHT, Feature, Group, names, varying


@dataclass(repr=False, eq=False)
class Specialist(BaseEstimator):
    """Its pool has these members, beside any rivals:

    - An ensemble of the days that have the strongest variable. It is worth its days, so it takes over as they grow,
      but on a day that lies beyond their `Experience`.
    - While that variable is new at an older site, an ensemble without the new ones. What the site has taught is kept.
    - The prior, where radiation is forecast. Elsewhere the physical model, until the site is no longer young.

    Parameters
    ----------
    ensemble, pool : their settings.
    min_days : of history, that an ensemble needs.
    full_days : a variable or a site with fewer days is young. A day darker than the latest counts for less.
    prior_days, physics_days : the days of the site's own history that these two are assumed to be worth.
    """

    ensemble: Ensemble = field(default_factory=Ensemble)
    pool: Pool = field(default_factory=Pool)
    min_days: int = 5
    full_days: int = 60
    prior_days: float = 60.0
    physics_days: float = 10.0
    random_state: int = 0

    def fit(
        self, X: pd.DataFrame, y: pd.Series, features: list[Feature], markers: dict[str, str], rivals: list[str]
    ) -> Self:
        """`markers` name, for each variable from the strongest on, the column that is NaN where it is missing."""
        self.started_ = seconds(X.valid_at).min(initial=np.iinfo(np.int64).max)
        rows = _with_strongest(X, markers)
        settled = {
            name: column for name, column in markers.items() if days_among(X[X[column].notna()]) >= self.full_days
        }
        wanted = [markers]
        if days_among(X[rows]) < self.full_days and days_among(X) > 2 * days_among(X[rows]):
            wanted.append(settled)

        self.ensembles_, self.needs_, worth = [], [], []
        for variables in wanted:
            own = _with_strongest(X, variables)
            if days_among(X[own]) >= self.min_days:
                learned = [each for each in varying(X[own], features) if each.variable in ("", *variables)]
                generator = np.random.default_rng(self.random_state)
                self.ensembles_.append(clone(self.ensemble).fit(X[own], y[own], learned, generator))
                self.needs_.append(list(variables.values())[:1])
                worth.append(_days_of_evidence(X[own]))
        worth[1:] = [min(days, self.full_days) for days in worth[1:]]
        self.experience_ = Experience().fit(X[rows])
        self.is_young_ = sum(worth) < self.full_days

        is_recent = age_in_days(X) < OUT_OF_FOLD_DAYS
        self.is_tested_ = is_recent & np.any([rows, *(_having(X, needs) for needs in self.needs_)], axis=0)
        tested, outcomes, own = X[self.is_tested_], y[self.is_tested_], rows[self.is_tested_]
        members = self._members(tested, unseen=True)
        worth += [self.prior_days, self.physics_days]
        self.pool_ = clone(self.pool).fit(tested[own], outcomes[own], members[:, own], worth, rivals)
        pooled, disagreements = self.pool_.apply(tested, members), names(features, Group.SPREAD)
        self.spread_skill_ = SpreadSkill().fit(tested, outcomes, pooled, disagreements)
        self.out_of_fold_ = self.spread_skill_.apply(tested, pooled).astype(np.float32)
        return self

    def predict(self, X: pd.DataFrame, unseen: bool = False) -> np.ndarray:
        """Quantiles (rows, PROBABILITIES). With `unseen`, for days of the training, by members that never saw them."""
        trust = self.experience_.of(X) if self.ensembles_ else 1.0
        return self.spread_skill_.apply(X, self.pool_.apply(X, self._members(X, unseen), trust))

    def _members(self, X: pd.DataFrame, unseen: bool) -> np.ndarray:
        """(members, rows, PROBABILITIES): the ensembles, the prior and the physical model. NaN where one is silent."""
        learned = [each.predict_unseen(X) if unseen else each.predict(X) for each in self.ensembles_]
        for quantiles, needs in zip(learned, self.needs_, strict=True):
            quantiles[~_having(X, needs)] = np.nan
        days = (seconds(X.issued_at) - self.started_).clip(0) / SECONDS_A_DAY
        from_others = prior.quantiles(X, days)
        from_physics = np.full(from_others.shape, np.nan)
        if self.is_young_ and (rows := np.isnan(from_others[:, 0])).any():
            # The member is weighed as it will speak from now on, and not as in the site's first days.
            given = X.drop(columns=NOON_HEIGHT, errors="ignore") if unseen else X
            from_physics[rows] = physical.quantiles(given[rows], PROBABILITIES)
        return np.stack([*learned, from_others, from_physics])


def _with_strongest(X: pd.DataFrame, markers: dict[str, str]) -> np.ndarray:
    """Marks the rows that have the first of these variables. Without any, all."""
    return _having(X, list(markers.values())[:1])


def _having(X: pd.DataFrame, columns: list[str]) -> np.ndarray:
    return X[columns].notna().all(axis=1).to_numpy()


def _days_of_evidence(X: pd.DataFrame) -> float:
    """The days among the rows, each counted by its clear sky's energy as a share of the last week's best, up to 1.

    A dark winter teaches little of the spring.
    """
    energy = X.scale.groupby(X.valid_at.dt.floor("D")).sum()
    return float((energy / energy.tail(7).max()).clip(upper=1).sum())
