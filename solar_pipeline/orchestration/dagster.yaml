# Dagster's settings for a lake on one machine. The copy in Dagster's home is yours to edit.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2 # one for each core that the pipeline may use
    tag_concurrency_limits:
      - {key: site, value: {applyLimitPerUniqueValue: true}, limit: 1} # a site's runs go in order
      - {key: dagster/backfill, limit: 1} # so that a forecast never waits for a backfill
run_monitoring:
  enabled: true
  max_runtime_seconds: 7200 # or a run that died with the machine would hold its place in the queue for ever
compute_logs: # capturing a run's stdout would start two more processes, and its messages are in the event log
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
python_logs:
  managed_python_loggers: [solar_pipeline]
  python_log_level: INFO
retention:
  schedule:
    purge_after_days: {skipped: 1, success: 30, failure: 30}
  sensor:
    purge_after_days: {skipped: 1, success: 30, failure: 30}
