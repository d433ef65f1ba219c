"""What a command costs: CPU seconds of all its processes, wall seconds, and the peak memory of the largest. Linux only.

The command starts from a fresh, small process, because Linux counts a parent's memory toward its child's peak.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

Cost = dict[str, float]
PIPELINE = str(Path(sys.executable).with_name("solar-pipeline"))


def measure(*command: object) -> tuple[Cost, str]:
    """The cost and the output of a command. One that fails ends the benchmark."""
    with NamedTemporaryFile("r") as result:
        arguments = [sys.executable, __file__, "command", result.name, *map(str, command)]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
        return json.load(result), done.stdout


def measure_assets(*arguments: object) -> tuple[Cost, dict[str, Cost]]:
    """The cost of a solar-pipeline command that runs in one process, and of each asset's own work in it."""
    with NamedTemporaryFile("r") as result:
        cost, _ = measure(sys.executable, __file__, "assets", result.name, *arguments)
        assets = json.load(result)
    return cost | {"peak_mb": max(each["peak_mb"] for each in (cost, *assets.values()))}, assets


def _command(result: Path, command: list[str]) -> None:
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - started
    result.write_text(
        json.dumps({"cpu_s": usage.ru_utime + usage.ru_stime, "wall_s": wall, "peak_mb": usage.ru_maxrss / 1024})
    )
    sys.exit(os.waitstatus_to_exitcode(status))


def _assets(result: Path, arguments: list[str]) -> None:
    """The peak is reset after each asset, so it covers the asset and whatever came just before it."""
    from solar_pipeline.threads import share_one_heap

    share_one_heap()

    # isort: split
    from solar_pipeline import cli
    from solar_pipeline.orchestration import assets

    costs: dict[str, Cost] = {}
    step = assets._step

    @contextmanager
    def timed(scope: Any, context: Any, node: Any, *more: Any) -> Iterator[Any]:
        cost = costs.setdefault("/".join(node.path), {"cpu_s": 0, "wall_s": 0, "peak_mb": 0})
        cpu, wall = time.process_time(), time.perf_counter()
        with step(scope, context, node, *more) as occasion:
            yield occasion
        cost["cpu_s"] += time.process_time() - cpu
        cost["wall_s"] += time.perf_counter() - wall
        peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        cost["peak_mb"] = max(cost["peak_mb"], int(peak_kb) / 1024)
        Path("/proc/self/clear_refs").write_text("5")

    assets._step, sys.argv[1:] = timed, arguments
    try:
        cli.main()
    finally:
        result.write_text(json.dumps(costs))


if __name__ == "__main__":
    {"command": _command, "assets": _assets}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:])
