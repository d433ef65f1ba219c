"""How much a weather forecast says about a day's normal score, and how fast that fades with the forecast's age."""

from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.forecasting.outlook.daily_weather import AGE, INDEX
from solar_pipeline.forecasting.outlook.regression import Standardiser, ridge

REACHES = (7.5, 4, 15, np.inf)  # days at which a forecast's say has fallen to 1/e; the first is assumed
REACH_EVIDENCE = 10  # the drop in squared error that it takes to believe another
USUAL_CORRELATION = 0.75  # assumed between a fresh radiation forecast and the day, until the site shows its own
PRIOR_DAYS = 15  # the days of evidence that the assumptions count for


class WeatherSkill:
    """Rows hold the forecast's features; `history` and `deviation`, the score's mean and spread without a forecast;
    and `radiation`, the score if a radiation forecast came true.
    """

    def fit(self, X: pd.DataFrame, scores: np.ndarray, weights: np.ndarray, inputs: list[str]) -> Self:
        """Regresses what `history` leaves of the `scores` on `radiation` and on the features in `inputs`."""
        reached = _age(X) < np.inf
        X, weights = X[reached], weights[reached]
        surprise = scores[reached] - X.history.to_numpy()
        self.inputs_ = Standardiser.of(X[inputs])

        design = self._design(X)
        prior = np.r_[USUAL_CORRELATION, -(USUAL_CORRELATION**2), np.zeros(design.shape[1] - 2)]
        days = np.full(len(prior), PRIOR_DAYS)
        fits = []
        for reach in REACHES if len(X) else REACHES[:1]:
            faded = design * _fade(X, reach)[:, None]
            coefficients = ridge(faded, surprise, weights, prior, days)
            errors = (surprise - faded @ coefficients) ** 2
            fits.append((weights @ errors + REACH_EVIDENCE * (reach != REACHES[0]), reach, coefficients, errors))
        _, self.reach_, self.coefficients_, errors = min(fits, key=lambda fit: fit[0])

        # The share of the variance that a fresh forecast explains: without radiation, and with it.
        say, optimism = _fade(X, self.reach_) ** 2, 1 + 2 * len(prior) / (weights.sum() + PRIOR_DAYS)
        kind = X.radiation.notna().to_numpy(int)
        explained = np.bincount(kind, weights * say * (1 - optimism * errors), 2)
        usual = PRIOR_DAYS * np.array([0, USUAL_CORRELATION**2])
        self.explained_ = ((explained + usual) / (np.bincount(kind, weights * say**2, 2) + PRIOR_DAYS)).clip(0, 0.9)
        return self

    def predict(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each row's score."""
        fade = _fade(X, self.reach_)
        mean = X.history.to_numpy() + fade * (self._design(X) @ self.coefficients_)
        left = 1 - self.explained_[X.radiation.notna().to_numpy(int)]
        return mean, np.sqrt(fade**2 * left + (1 - fade**2) * X.deviation.to_numpy() ** 2)

    def importances(self) -> pd.Series:
        weights = pd.Series(np.abs(self.coefficients_[4:]), self.inputs_.columns)
        return weights.add(abs(self.coefficients_[0]) * (weights.index == INDEX))

    def _design(self, X: pd.DataFrame) -> np.ndarray:
        radiation, history = X.radiation.to_numpy(), X.history.to_numpy()
        leading = [radiation, history * ~np.isnan(radiation), history, np.ones(len(X))]
        return np.nan_to_num(np.column_stack([*leading, self.inputs_.transform(X)]))


def _age(X: pd.DataFrame) -> np.ndarray:
    """Days. Infinite where no forecast reaches."""
    return X[AGE].fillna(np.inf).to_numpy().clip(0)


def _fade(X: pd.DataFrame, reach: float) -> np.ndarray:
    """How much of its say each row's forecast has left, from 1 to 0."""
    age = _age(X)
    return np.isfinite(age) * np.exp(-((np.nan_to_num(age, posinf=0) / reach) ** 2))
