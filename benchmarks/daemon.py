"""What Dagster's own processes add: a night through the real daemon or through Celery, and a large fleet's ticks.

    python benchmarks/daemon.py night --plants 20 --data ../shared/data
    python benchmarks/daemon.py celery --plants 20     # needs the servers that .ci/run installs
    python benchmarks/daemon.py intraday --plants 100
    python benchmarks/daemon.py ticks --plants 1000

night     copies of Dangjin's real plant, with 35 months of history. One more day's files have landed, and every horizon
          is due. `run` does the same night for three more copies.
celery    the same through two Celery workers, with Postgres and Redis on loopback.
intraday  copies of a synthetic plant with last night's model. A file has landed, and an intraday issue is due.
ticks     synthetic sites with three years of (empty) archive files, when none is due and when all are.

CPU time is that of every process that the daemon or the workers start, with their start-up and waiting. Linux only.
"""

import argparse
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from solar_pipeline.lake import Lake  # first, as it turns Dagster's usage reporting off

# isort: split
import dagster as dg
import pandas as pd
from measure import PIPELINE, measure
from speed_sites import clone, describe_dangjin, land_dangjin, show_as_read

from solar_pipeline.core.specification import HORIZONS, site_horizons
from solar_pipeline.core.sun import DAY
from solar_pipeline.operations import archive, timing
from solar_pipeline.orchestration.home import dagster_home, instance_at
from solar_pipeline.orchestration.tags import UNFINISHED
from solar_pipeline.stages.years import ingest
from solar_pipeline.threads import limit_threads

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY))
from solar_pipeline_tests import servers, synthetic_site  # noqa: E402
from solar_pipeline_tests.orchestration.ticking import Ticks  # noqa: E402

ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER
ONLY_INTRADAY = """
import dagster as dg
from solar_pipeline import definitions as real
kept = {key: getattr(real.defs, key) for key in ("assets", "jobs", "resources", "executor")}
defs = dg.Definitions(**kept, schedules=[real.defs.resolve_schedule_def("intraday")])
"""


@contextmanager
def timed(label: str, plants: int, folder: Path, *command: str) -> Iterator[None]:
    """Run a program until the block ends, and print the CPU time of it and of all its descendants."""
    program, started, seconds = Path(sys.executable).with_name(command[0]), time.monotonic(), 0.0
    with (folder / f"{label}.log").open("w") as log:
        group = subprocess.Popen([program, *command[1:]], cwd=folder, stdout=log, stderr=log, process_group=0).pid
        try:
            yield
        finally:
            os.killpg(group, signal.SIGKILL)
            with suppress(ChildProcessError):
                while usage := os.wait4(-group, 0)[2]:
                    seconds += usage.ru_utime + usage.ru_stime
    print(f"{label}: {seconds / plants:.1f} CPU s a plant, {time.monotonic() - started:.0f} s in all", flush=True)


def copies(lake: Lake, instance: dg.DagsterInstance, names: list[str]) -> None:
    """Copies of the site `first`, which Dagster shows as read."""
    for name in names:
        clone(lake, "first", name)
        ingest(lake, name)
        show_as_read(lake, instance, name)
    lake.store.remove("sites/first.yaml")


def wait_until_idle(instance: dg.DagsterInstance, is_done: Callable[[], bool]) -> None:
    while not is_done() or instance.get_run_records(dg.RunsFilter(statuses=UNFINISHED), limit=1):
        time.sleep(3)
    runs = (record.dagster_run for record in instance.get_run_records())
    ends = pd.Series([f"{run.job_name} {run.status.value}" for run in runs if "user" not in run.tags])
    print(ends.value_counts().sort_index().to_string())


def night(folder: Path, data: Path, plants: int, with_celery: bool) -> None:
    lake, names, by_command = Lake(), [f"copy{number}" for number in range(plants)], ["run1", "run2", "run3"]
    describe_dangjin(lake, "first")
    land_dangjin(lake, "first", data, "2018-01-01", "2021-01-26")
    measure(PIPELINE, "run")
    with ExitStack() as stack:
        instance = stack.enter_context(instance_at(dagster_home(lake)))
        copies(lake, instance, [*names, *by_command])
        for name in (*names, *by_command):
            land_dangjin(lake, name, data, "2021-01-27", "2021-01-27")
        cost, _ = measure(PIPELINE, "run", *by_command, "--workers", 1)
        print(f"run: {cost['cpu_s'] / len(by_command):.1f} CPU s a plant", flush=True)
        for name in by_command:
            lake.store.remove(f"sites/{name}.yaml")
        before = archive.latest_issue(lake, names[0], "28d")

        os.environ["DAGSTER_HOME"] = str(dagster_home(lake))
        worker = ("celery", "--app", "solar_pipeline.orchestration.worker", "worker", "--concurrency", "2")
        if with_celery:
            stack.enter_context(timed("workers", plants, folder, *worker))
        stack.enter_context(
            timed("daemon", plants, folder, "dagster-daemon", "run", "-m", "solar_pipeline.definitions")
        )
        due = [(name, horizon) for name in names for horizon in site_horizons(lake.site(name))]
        wait_until_idle(instance, lambda: all(archive.has_issued_since(lake, *each, before + DAY) for each in due))


def intraday(folder: Path, plants: int) -> None:
    lake, names, now = Lake(), [f"copy{number}" for number in range(plants)], timing.now()
    today = now.tz_localize(None).normalize()
    measured, forecast = synthetic_site.weather(today - 365 * DAY, today + 3 * DAY)
    measured = measured.set_index("time").resample("15min").interpolate().reset_index()
    earlier = now - pd.Timedelta(hours=6)
    lake.store.put("sites/first.yaml", f"{synthetic_site.SITE_FILE}intraday: {{every_minutes: 360}}".encode())
    synthetic_site.land(lake, "first", "forecast.csv", forecast)
    synthetic_site.land(lake, "first", "meter.csv", measured[measured.time < earlier])
    measure(PIPELINE, "run", "--horizon", "intraday")
    shutil.rmtree(lake.store.location("forecasts"))
    with instance_at(dagster_home(lake)) as instance:
        copies(lake, instance, names)
        for name in names:
            synthetic_site.land(lake, name, "latest.csv", measured[measured.time.between(earlier, now)][:-1])
        (folder / "only_intraday.py").write_text(ONLY_INTRADAY)
        os.environ["DAGSTER_HOME"] = str(dagster_home(lake))
        with timed("daemon", plants, folder, "dagster-daemon", "run", "-f", "only_intraday.py"):
            wait_until_idle(instance, lambda: all(lake.parts("forecasts", name) for name in names))


def ticks(plants: int) -> None:
    lake, now = Lake(), timing.now()
    for name in (f"site{number}" for number in range(plants)):
        lake.store.put(f"sites/{name}.yaml", synthetic_site.SITE_FILE.encode())
        ingest(lake, name)
    site = lake.site("site0")
    for horizon in site_horizons(site):
        last = HORIZONS[horizon].last_issue(site, now)
        folder = Path(lake.store.location(f"forecasts/site=site0/{horizon}"))
        folder.mkdir(parents=True)
        for day in range(3 * 365):
            (folder / f"{last - day * DAY:{archive.STAMP}}-r0001.parquet").touch()
    for name in lake.site_names()[1:]:
        Path(lake.store.location(f"forecasts/site={name}")).symlink_to("site=site0")
    for name in ("nightly_day_ahead", "nightly_7d", "years_before_issue", "intraday", "new_files", "members_issued"):
        for state, at in {"none due": now, "all due": now + DAY}.items():
            print(f"{name}, {state}: ", end="", flush=True)
            subprocess.run([sys.executable, __file__, "tick", "--tick", name, at.isoformat()], check=True)


def tick(name: str, at: str) -> None:
    """One tick in a new process, as after the daemon has reloaded its code. A sensor is given two."""
    with instance_at(dagster_home(Lake())) as instance:
        automation = Ticks(instance)
        is_sensor = name in [sensor.name for sensor in automation.definitions.get_repository_def().sensor_defs]
        for _ in range(1 + is_sensor):
            started = time.monotonic()
            requests = automation.sensor(name) if is_sensor else automation.schedule(name, pd.Timestamp(at))
            print(f"{time.monotonic() - started:.1f} s for {len(requests)} runs. ", end="")
        print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["night", "celery", "intraday", "ticks", "tick"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the real files")
    parser.add_argument("--plants", type=int, default=20)
    parser.add_argument("--tick", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.part == "tick":
        tick(*options.tick)
        return
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1)
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        os.environ.update(SOLAR_LAKE=str(folder / "lake"), XDG_CACHE_HOME=str(folder / "cache"))
        if options.part == "celery":
            os.environ["SOLAR_POSTGRES_URL"] = stack.enter_context(servers.postgres())
            os.environ["SOLAR_REDIS_URL"] = stack.enter_context(servers.redis(folder / "redis"))
            Lake().store.put(".dagster/dagster.yaml", (REPOSITORY / "deploy" / "dagster.yaml").read_bytes())
        if options.part == "ticks":
            ticks(options.plants)
        elif options.part == "intraday":
            intraday(folder, options.plants)
        else:
            night(folder, options.data.absolute(), options.plants, options.part == "celery")


if __name__ == "__main__":
    limit_threads()
    main()
