# Dagster's settings for a fleet. The daemon, the web server and every worker have this file in their DAGSTER_HOME.
# Addresses and secrets come from the environment; docs/deployment.md lists the variables.
storage:
  postgres:
    postgres_url: {env: SOLAR_POSTGRES_URL}
run_launcher:
  module: solar_pipeline.orchestration.launcher
  class: FleetLauncher
  config:
    broker: {env: SOLAR_REDIS_URL}
    backend: {env: SOLAR_REDIS_URL}
    config_source:
      worker_disable_prefetch: true # a busy worker leaves waiting runs to the others
concurrency:
  runs:
    max_concurrent_runs: 2 # the sum of all workers' --concurrency
    tag_concurrency_limits:
      - {key: site, value: {applyLimitPerUniqueValue: true}, limit: 1} # a site's runs go in order
      - {key: dagster/backfill, limit: 1} # under max_concurrent_runs, so that a forecast never waits for a backfill
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  start_timeout_seconds: 1800
  cancel_timeout_seconds: 60
  max_runtime_seconds: 7200 # a scheduled issue has 1800
  max_resume_run_attempts: 0
run_retries:
  enabled: true
  max_retries: 3
  retry_on_asset_or_op_failure: false # a lost worker is worth another try; a bad file would fail again
compute_logs: # a worker's disk is out of the web server's reach, so messages go to Postgres instead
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
telemetry:
  enabled: false
nux:
  enabled: false
