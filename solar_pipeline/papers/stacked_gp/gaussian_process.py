"""Gaussian process regression with an RBF kernel plus white noise, at a cost linear in the number of rows.

The kernel matrix is replaced by a pivoted Cholesky factor, which is exact to TOLERANCE unless MAX_RANK is reached
first (Harbrecht, Peters and Schneider 2012). Given a length scale, the factor's spectrum yields the likelihood at
every noise level, so the search for the two parameters is a search for one.
"""

from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist

MAX_RANK = 400
TOLERANCE = 1e-5  # of the kernel's unit variance
RESTART_ROWS = 400  # enough to tell which start is in the right valley
TUNING_ROWS = 2000  # two parameters gain nothing from more
LENGTH_SCALES = (0.1, 100)  # in standard deviations of the inputs
NOISE_LEVELS = (1e-5, 10)  # in variances of the target


class GaussianProcess:
    """scikit-learn's `GaussianProcessRegressor(RBF() + WhiteKernel())`, for standardised inputs and targets."""

    def __init__(self, restarts: int = 10, seed: int = 0) -> None:
        self.restarts = restarts
        self.seed = seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        order = np.random.default_rng(self.seed).permutation(len(y))
        few, many = order[:RESTART_ROWS], order[:TUNING_ROWS]
        shortest, longest = np.log(LENGTH_SCALES)
        starts = np.linspace(shortest, longest, self.restarts + 3)[1:-1]
        best = min(starts, key=lambda start: _misfit(X[few], y[few], np.exp(start))[0])
        reach = 1.5 * (starts[0] - shortest)
        found = minimize_scalar(
            lambda log_length: _misfit(X[many], y[many], np.exp(log_length))[0],
            bounds=(best - reach, best + reach),
            options={"xatol": 0.02},
        )
        self.length_scale = float(np.exp(found.x))
        self.noise_level = _misfit(X[many], y[many], self.length_scale)[1]

        pivots, factor = _pivoted_cholesky(X[many], self.length_scale)
        self._pivots, self._root = X[many][pivots], factor[:, pivots].T
        basis = self._basis(X)
        self._covariance = np.linalg.inv(basis @ basis.T / self.noise_level + np.eye(len(pivots)))
        self._weights = self._covariance @ (basis @ y) / self.noise_level
        return self

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The function's mean and variance at `X`. An observation's variance is greater by `noise_level`."""
        basis = self._basis(X)
        variance = 1 - (basis * (basis - self._covariance @ basis)).sum(axis=0)
        return self._weights @ basis, variance.clip(0)

    def _basis(self, X: np.ndarray) -> np.ndarray:
        return solve_triangular(self._root, _rbf(self._pivots, X, self.length_scale), lower=True)


def _rbf(A: np.ndarray, B: np.ndarray, length_scale: float) -> np.ndarray:
    return np.exp(cdist(A, B, "sqeuclidean") / (-2 * length_scale**2))


def _pivoted_cholesky(X: np.ndarray, length_scale: float) -> tuple[list[int], np.ndarray]:
    """The rows that explain the kernel best, and a factor F for which F'F is nearly the kernel matrix."""
    factor, unexplained = np.zeros((min(MAX_RANK, len(X)), len(X))), np.ones(len(X))
    pivots: list[int] = []
    while (rank := len(pivots)) < len(factor) and unexplained[pivot := int(unexplained.argmax())] > TOLERANCE:
        covariances = _rbf(X[pivot : pivot + 1], X, length_scale)[0] - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = covariances / np.sqrt(unexplained[pivot])
        unexplained -= factor[rank] ** 2
        pivots.append(pivot)
    return pivots, factor[: len(pivots)]


def _misfit(X: np.ndarray, y: np.ndarray, length_scale: float) -> tuple[float, float]:
    """Minus twice the log marginal likelihood, up to a constant, at the best noise level; and that level.

    What the factor leaves unexplained is charged as in the variational bound of Titsias (2009).
    """
    factor = _pivoted_cholesky(X, length_scale)[1]
    spectrum, axes = np.linalg.eigh(factor @ factor.T)
    projections = (axes.T @ (factor @ y)) ** 2

    def at(log_noise: float) -> float:
        noise = np.exp(log_noise)
        residual = y @ y - (projections / (spectrum + noise)).sum() + len(y) - spectrum.sum()
        return residual / noise + np.log1p(spectrum / noise).sum() + len(y) * log_noise

    found = minimize_scalar(at, bounds=np.log(NOISE_LEVELS))
    return found.fun, float(np.exp(found.x))
