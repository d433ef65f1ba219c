"""Logger, plant and weather files in; a validated Parquet lake and calibrated solar forecasts out."""

import os

# Both libraries report usage unless told otherwise, and read these before anything of ours runs.
os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
