# Dagster's settings for a lake on one machine. The copy in Dagster's home is yours to edit.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2 # one for each core that the pipeline may use
python_logs:
  managed_python_loggers: [solar_pipeline]
  python_log_level: INFO
retention:
  schedule:
    purge_after_days: {skipped: 7}
  sensor:
    purge_after_days: {skipped: 1}
