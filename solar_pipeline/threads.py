"""One thread for each process that does our work. Thread pools only spin on small tables; sites run in parallel."""

import atexit
import gc
import os
from functools import cache

from threadpoolctl import threadpool_limits

POOLS = {"OMP_NUM_THREADS": "openmp", "OPENBLAS_NUM_THREADS": "blas"}


def limit_threads() -> None:
    """Limit the libraries that are loaded, and those that this process or its children load later.

    A variable that the user has set stands. Commands and Dagster's runs call this; importing the package does not.
    """
    for variable, pool in POOLS.items():
        if variable not in os.environ:
            os.environ[variable] = "1"
            threadpool_limits(1, pool)


def share_one_heap() -> None:
    """Arrow's own allocator keeps freed memory that NumPy cannot reuse. Commands call this before they load Arrow."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def collect_seldom() -> None:
    """At Python's threshold of 700, the garbage collector keeps walking the libraries' million objects."""
    gc.set_threshold(20_000)


@cache
def exit_quickly() -> None:
    """Leave those objects to the system when the process ends. Python would take a second to collect them."""
    atexit.register(gc.freeze)
