"""One distribution from several: the site's own model, what stands in for it while it is young, and its rivals."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator

from solar_pipeline.forecasting.forecaster import days_among, recency_of
from solar_pipeline.forecasting.power.ensemble import PROBABILITIES
from solar_pipeline.forecasting.power.weighing import learned_changes, shares_of

SMOOTHING = 0.002  # of the clear sky's mean: the error within which the pinball loss's kink is rounded off


@dataclass(repr=False, eq=False)
class Pool(BaseEstimator):
    """A weighted mean of its members' quantiles (Vincent's average), with weights that follow their pinball loss.

    Each member is assumed to be worth so many days of evidence, until the site's record shows otherwise. A rival gives
    one value, which becomes a distribution by its own past errors. The pool can give all the weight to one rival, so
    a very good one is not made worse.

    Parameters
    ----------
    rival_days : what the rivals are together assumed to be worth.
    rival_error, rival_error_days : the standard deviation of a rival's `_relative` error before it has a record, and
        the days that this counts for.
    cases_a_day, doubt, rival_doubt : how fast the weights follow the evidence. See `weighing.learned_changes`.
    flattered_days : a model that is tested on days between those it saw looks better than it is, the more so the
        shorter its history. With so many days, the members' `doubt` is half.
    half_life_days : the age at which a row counts half in that evidence.
    """

    rival_days: float = 20.0
    rival_error: float = 0.2
    rival_error_days: float = 0.5
    cases_a_day: float = 1.0
    doubt: float = 1.0
    rival_doubt: float = 1.5
    flattered_days: float = 100.0
    half_life_days: float = 60.0

    def fit(self, X: pd.DataFrame, y: pd.Series, members: np.ndarray, worth: list[float], rivals: list[str]) -> Self:
        """`members` (members, rows, PROBABILITIES) never saw `y`, and are NaN where they have nothing to say.

        `worth` is in days for each member, and `rivals` name columns of `X`.
        """
        recency = recency_of(X, self.half_life_days)
        self.rivals_ = rivals
        self.errors_ = np.array([self._errors(X, y, X[name], recency) for name in rivals])
        assumed = np.log([*worth, *(self.rival_days / len(rivals) for _ in rivals)])
        self.log_weights_ = assumed
        if len(X):
            loss = partial(_pinball, y.to_numpy(), recency, SMOOTHING * X.scale.mean())
            days, candidates = days_among(X), self._with_rivals(X, members)
            evidence = self.cases_a_day * days * recency.mean()
            own_doubt = self.doubt * days / (days + self.flattered_days)
            doubt = np.repeat([own_doubt, self.rival_doubt], [len(members), len(rivals)])
            self.log_weights_ = assumed + learned_changes(candidates, assumed[:, None], loss, evidence, doubt)
        return self

    def apply(self, X: pd.DataFrame, members: np.ndarray, trust: np.ndarray | float = 1.0) -> np.ndarray:
        """Quantiles (rows, PROBABILITIES). Some member must have each row.

        `trust` (rows,) is a factor on the weight of the first member.
        """
        candidates = self._with_rivals(X, members)
        log_weights = self.log_weights_[:, None].repeat(len(X), axis=1)
        log_weights[0] += np.log(trust)
        shares = shares_of(~np.isnan(candidates[..., 0]), log_weights)
        return np.einsum("cr,crv->rv", shares, np.nan_to_num(candidates))

    def _with_rivals(self, X: pd.DataFrame, members: np.ndarray) -> np.ndarray:
        if not self.rivals_:
            return members
        values = X[self.rivals_].to_numpy(float).T
        dressed = values[..., None] + _relative(X.scale.to_numpy(), values)[..., None] * self.errors_[:, None]
        return np.concatenate([members, dressed])

    def _errors(self, X: pd.DataFrame, y: pd.Series, rival: pd.Series, recency: np.ndarray) -> np.ndarray:
        """The quantiles at PROBABILITIES of a rival's errors, each as a share of `_relative`."""
        assumed, rows = self.rival_error * ndtri(PROBABILITIES), rival.notna().to_numpy()
        if not rows.any():
            return assumed
        size = _relative(X.scale.to_numpy(), rival.to_numpy())[rows]
        errors = (y - rival).to_numpy()[rows] / size
        seen = np.quantile(errors, PROBABILITIES, weights=size * recency[rows], method="inverted_cdf")
        days = days_among(X[rows])
        return (days * seen + self.rival_error_days * assumed) / (days + self.rival_error_days)


def _relative(scale: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """What a rival's error grows with: the clear sky, and its own forecast."""
    return (scale + forecast) / 2


def _pinball(observed: np.ndarray, weights: np.ndarray, kink: float, quantiles: np.ndarray) -> tuple[float, np.ndarray]:
    """The pinball loss over all of a distribution, rounded off within `kink` of no error. A `weighing.Loss`."""
    above, weights = quantiles - observed[:, None], np.outer(weights, np.gradient(PROBABILITIES))
    size = np.sqrt(above**2 + kink**2)
    lean = 0.5 - PROBABILITIES
    return float((weights * (size / 2 + lean * above)).sum()), weights * (above / size / 2 + lean)
