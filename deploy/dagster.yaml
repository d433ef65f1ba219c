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
    max_concurrent_runs: -1 # it would also count each site's steps, which run inside a launched run
    tag_concurrency_limits:
      - key: dagster/code_location
        limit: 2 # the sum of all workers' --concurrency
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  start_timeout_seconds: 1800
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
    purge_after_days: {skipped: 7}
  sensor:
    purge_after_days: {skipped: 1}
telemetry:
  enabled: false
nux:
  enabled: false
