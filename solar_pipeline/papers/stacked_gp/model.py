"""`stacked-gp`: two Gaussian processes, of which the second takes the first's output.

Year, month, day, temperature and humidity are standardised and go to a process with an RBF and a white-noise kernel.
Both processes train on a seeded random share of the days. The quality checks do the paper's cleaning.

Where this departs from the paper, and why:

- An outlook reads the last known day's weather. The paper reads that of the test days, which makes it an estimate.
- The share is chosen on the latest fifth of the training days. The paper chooses it on the test days.
- The first layer's uncertainty is carried through the second, as the intervals would otherwise ignore it.
- An outlier lies three interquartile ranges beyond a quartile. The paper gives no rule.
- For speed, the kernel has rank 400 at most and is tuned on 2,000 rows, with restarts spread evenly over the length
  scale.
- Hourly rows add the sun's zenith as an input. The paper has only days.
- The study's four horizons begin on one day, so that they can share a fit as an outlook's do.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.forecaster import Forecaster, latest_rows
from solar_pipeline.forecasting.table import Feature
from solar_pipeline.papers.inputs import check_settings, day_of, having_values, standardise, standardiser
from solar_pipeline.papers.stacked_gp.gaussian_process import GaussianProcess

SHARES = tuple(tenths / 10 for tenths in range(1, 11))
FEWEST_DAYS = 8  # a share never leaves fewer
FENCE = 3  # interquartile ranges beyond the quartiles: Tukey's "far out"
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)  # for averaging over a normal distribution
WEATHER = ["temp_air", "relative_humidity"]


def gp_inputs(X: pd.DataFrame) -> pd.DataFrame:
    """The date, and temperature and humidity: the interval's own in an estimate, the last day's in an outlook."""
    day = day_of(X).dt
    suffix = "_lag_1" if "lead" in X else ""
    weather = {name: X.get(name + suffix, np.nan) for name in WEATHER}
    hourly = {"zenith": X.zenith} if "zenith" in X else {}
    return pd.DataFrame({"year": day.year, "month": day.month, "day": day.day} | weather | hourly, dtype=float)


class Layers:
    """The two processes, fitted to a seeded random `share` of the days."""

    def __init__(self, X: pd.DataFrame, y: pd.Series, share: float, restarts: int = 10, seed: int = 0) -> None:
        rows = _sample(X, share, seed)
        inputs, target = gp_inputs(X.loc[rows]), y[rows]
        usual = ~_far_out(inputs[WEATHER].assign(target=target))
        inputs, target = inputs[usual], target[usual].to_numpy()

        self.standardiser = standardiser().fit(inputs)
        self.centre, self.spread = target.mean(), target.std() or 1
        scaled, target = standardise(self.standardiser, inputs), (target - self.centre) / self.spread
        self.first = GaussianProcess(restarts, seed).fit(scaled, target)
        self.second = GaussianProcess(restarts, seed).fit(self.first.predict(scaled)[0][:, None], target)

    def predict(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """An observation's mean and deviation, averaged over what the first layer's output might be."""
        hidden, hidden_variance = self.first.predict(standardise(self.standardiser, gp_inputs(X)))
        possible = hidden[:, None] + np.sqrt(hidden_variance)[:, None] * NODES
        means, variances = (part.reshape(possible.shape) for part in self.second.predict(possible.reshape(-1, 1)))
        mean = np.average(means, axis=1, weights=NODE_WEIGHTS)
        variance = np.average(variances + (means - mean[:, None]) ** 2, axis=1, weights=NODE_WEIGHTS)
        return self.centre + self.spread * mean, self.spread * np.sqrt(variance + self.second.noise_level)

    def quantiles(self, X: pd.DataFrame) -> np.ndarray:
        mean, deviation = self.predict(X)
        return mean[:, None] + deviation[:, None] * ndtri(GRID)


class StackedGP(Forecaster):
    """`share` is the part of the days to train on. Left unset, it is whichever of SHARES does best on earlier days."""

    tasks = ("outlook", "estimate")

    def __init__(self, share: float | None = None, restarts: int = 10, random_state: int = 0) -> None:
        self.share = share
        self.restarts = restarts
        self.random_state = random_state

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return having_values(X, features)

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        check_settings(self, share=(0.01, 1), restarts=(0, 100))
        self.held_out_ = held_out = latest_rows(X)
        trials = {
            share: Layers(X[~held_out], y[~held_out], share, self.restarts, self.random_state)
            for share in (SHARES if self.share is None else [self.share])
        }
        self.share_ = min(trials, key=lambda share: ((trials[share].predict(X[held_out])[0] - y[held_out]) ** 2).sum())
        self.held_out_quantiles_ = trials[self.share_].quantiles(X[held_out])
        self.layers_ = Layers(X, y, self.share_, self.restarts, self.random_state)
        return self

    def predict_quantiles(self, X: pd.DataFrame) -> np.ndarray:
        return self.layers_.quantiles(X)

    def out_of_sample(self, X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return self.held_out_, self.held_out_quantiles_


def _sample(X: pd.DataFrame, share: float, seed: int) -> pd.Index:
    """An outlook's table holds a day once a lead. A process would take the repeats for proof that there is no noise."""
    days = day_of(X.sample(frac=1, random_state=seed).drop_duplicates("valid_at"))
    shuffled = days.unique()
    return days.index[days.isin(shuffled[: max(FEWEST_DAYS, round(share * len(shuffled)))])]


def _far_out(values: pd.DataFrame) -> pd.Series:
    low, high = values.quantile(0.25), values.quantile(0.75)
    reach = FENCE * (high - low).where(high > low)
    return ((values < low - reach) | (values > high + reach)).any(axis=1)
