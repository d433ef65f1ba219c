# Dagster's settings for a lake on one machine. The copy in Dagster's home is yours to edit.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: -1 # it would also count each site's steps, which run inside a launched run
    tag_concurrency_limits:
      - key: dagster/code_location
        limit: 2 # runs at once: one for each core that the pipeline may use
run_monitoring:
  enabled: true
  max_runtime_seconds: 7200 # or a run that died with the machine would hold its place in the queue for ever
python_logs:
  managed_python_loggers: [solar_pipeline]
  python_log_level: INFO
retention:
  schedule:
    purge_after_days: {skipped: 7}
  sensor:
    purge_after_days: {skipped: 1}
