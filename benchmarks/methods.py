"""Our Gaussian process and forest elimination beside the literal scikit-learn recipes, on real days.

    python benchmarks/methods.py --data DIR [--ours-only]

DIR holds `cfsr/weatherdata-64-750.csv`, NCEP's CFSR near Medellín. Times are CPU seconds on one thread, and errors
are the RMSE of later days' insolation in kWh/m². The literal recipes take several minutes.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.preprocessing import StandardScaler

from solar_pipeline.papers.rfe_lags.model import KEEP, Selected, rank_lags
from solar_pipeline.papers.rfe_lags.study import supervised
from solar_pipeline.papers.stacked_gp.model import Layers, StackedGP, gp_inputs
from solar_pipeline.threads import limit_threads

ROWS, MANY_ROWS = 1800, 12_000
Predictor = Callable[[pd.DataFrame], np.ndarray]


def literal_gp(X: pd.DataFrame, y: pd.Series) -> Predictor:
    scaler, target = StandardScaler().fit(gp_inputs(X)), (y - y.mean()) / y.std()
    first, second = (
        GaussianProcessRegressor(RBF() + WhiteKernel(), n_restarts_optimizer=10, random_state=0) for _ in "12"
    )
    inputs = scaler.transform(gp_inputs(X))
    second.fit(first.fit(inputs, target).predict(inputs)[:, None], target)
    return lambda X: y.mean() + y.std() * second.predict(first.predict(scaler.transform(gp_inputs(X)))[:, None])


def our_gp(X: pd.DataFrame, y: pd.Series) -> Predictor:
    layers = Layers(X, y, share=1)
    return lambda X: layers.predict(X)[0]


def literal_rfe(X: pd.DataFrame, y: pd.Series) -> Predictor:
    return RFE(RandomForestRegressor(random_state=0), n_features_to_select=KEEP).fit(X, y).predict


def our_rfe(X: pd.DataFrame, y: pd.Series) -> Predictor:
    return Selected(X[rank_lags(X, y, "forest").query("selected").feature], y, "forest").predict


def measure(name: str, fit: Callable[..., Predictor], X: pd.DataFrame, y: pd.Series, rows: int) -> tuple[float, float]:
    """Fit the first `rows`, and test on the next two years."""
    start, later = time.process_time(), slice(rows, rows + 730)
    predict = fit(X[:rows], y[:rows])
    seconds, error = time.process_time() - start, np.sqrt(np.mean((predict(X[later]) - y[later]) ** 2))
    print(f"{name:52} {rows:6,} rows {seconds:7.1f} s   RMSE {error:.4f}", flush=True)
    return seconds, error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--ours-only", action="store_true", help="skip the literal recipes")
    options = parser.parse_args()
    if not (path := options.data / "cfsr/weatherdata-64-750.csv").is_file():
        sys.exit(f"Skipped: there is no {path}")

    raw = pd.read_csv(path, index_col=False)
    days = raw.iloc[:, 4:].assign(Solar=raw.Solar / 3.6).set_axis(pd.to_datetime(raw.Date, utc=True))
    weather = {"temp_air": days.iloc[:, :2].mean(axis=1), "relative_humidity": days["Relative Humidity"]}
    X = pd.DataFrame(weather).assign(valid_at=days.index, valid_until=days.index + pd.Timedelta(days=1))
    X, y = X.reset_index(drop=True), days.Solar.reset_index(drop=True)
    lags, differences = supervised(days.asfreq("D"), 365)
    complete = lags.notna().all(axis=1) & differences.Solar.notna()

    measure("stacked-gp, choosing among ten shares", lambda X, y: StackedGP().fit(X, y).predict, X, y, MANY_ROWS)
    measure("two Gaussian processes, ours", our_gp, X, y, MANY_ROWS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"  peak memory of the process so far: {peak:.0f} MB")
    for name, ours, literal, data in [
        ("two Gaussian processes", our_gp, literal_gp, (X, y)),
        ("forest elimination, 72 lags to 24", our_rfe, literal_rfe, (lags[complete], differences.Solar[complete])),
    ]:
        seconds, error = measure(f"{name}, ours", ours, *data, ROWS)
        if not options.ours_only:
            their_seconds, their_error = measure(f"{name}, literal", literal, *data, ROWS)
            print(f"  {their_seconds / seconds:.0f} times as fast, error {error / their_error - 1:+.1%}")


if __name__ == "__main__":
    limit_threads()
    main()
