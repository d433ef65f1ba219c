import gc
from pathlib import Path

import pytest
from hypothesis import settings

from solar_pipeline.lake import Lake
from solar_pipeline.threads import collect_seldom, limit_threads

limit_threads()
collect_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries stay loaded, so the garbage collector need not walk them again."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real files, which cannot be shipped with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real files in ../shared/data")
    return folder


@pytest.fixture
def lake(tmp_path, monkeypatch):
    """An empty lake, which the command line uses too."""
    monkeypatch.setenv("SOLAR_LAKE", str(tmp_path / "lake"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    return Lake()
