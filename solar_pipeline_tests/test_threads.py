"""Commands and runs use one thread, and a program that only imports the package keeps its own settings."""

import json
import os
import subprocess
import sys

import pytest

REPORT = """
import json, os, sklearn.ensemble, threadpoolctl
pools = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
print(json.dumps([os.environ.get("OMP_NUM_THREADS"), os.environ.get("OPENBLAS_NUM_THREADS"), sorted(pools)]))
"""
COMMAND = """
import contextlib, solar_pipeline.cli
with contextlib.suppress(SystemExit):
    solar_pipeline.cli.main()
"""
RUN = """
from solar_pipeline.definitions import defs
defs.resolve_job_def("fetch_weather").execute_in_process()
"""


def settings_after(script, **variables):
    """The two variables and the sizes of the thread pools, in a new process that has run `script`."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")} | variables
    done = subprocess.run([sys.executable, "-c", script + REPORT], env=environment, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def test_importing_changes_no_thread_setting():
    assert settings_after("import solar_pipeline.cli, solar_pipeline.definitions") == settings_after("")


@pytest.mark.parametrize("script", [COMMAND, RUN], ids=["command", "run"])
def test_our_own_work_has_one_thread(lake, script):
    assert settings_after(script) == ["1", "1", [1]]


def test_the_user_s_own_setting_stands():
    assert settings_after(COMMAND, OMP_NUM_THREADS="2") == ["2", "1", [1, 2]]
