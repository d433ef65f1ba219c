"""What tables and stages declare is true, in a lake of sites that differ, with an archive from commit f552604."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from solar_pipeline.core.sites import Site
from solar_pipeline.core.table_schemas import TABLES
from solar_pipeline.lake import Lake
from solar_pipeline.lake.fingerprints import installed
from solar_pipeline.lake.stage import Stage
from solar_pipeline.operations import champions
from solar_pipeline.operations.occasion import Asked
from solar_pipeline.orchestration import graph
from solar_pipeline.orchestration.runs import run_sites
from solar_pipeline.stages.hindcasts import hindcasts
from solar_pipeline_tests.mixed_lake import AS_OF, add_differing_sites, unpack_released

STAGES = list(graph.STAGES)
ONLY_AFTER_A_FAILURE = ("last_run", "refused_years")
DECLARED = [name for name, table in TABLES.items() if table.columns and name not in ONLY_AFTER_A_FAILURE]
OWN_COLUMNS = r"(soiling|haze).*|q01|q02\.5"
RECORDED = Path(__file__).with_name("stage_results.json")
DICTIONARY = (Path(__file__).parents[1] / "docs" / "data-dictionary.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    """The lake after a run, and by stage the tables and the keys of the site file that it was seen to read."""
    folder, running = tmp_path_factory.mktemp("mixed"), [None]
    tables, keys = defaultdict(set), defaultdict(set)
    call, read, attribute, fields = Stage.__call__, Lake.read_arrow, Site.__getattribute__, set(Site.model_fields)

    def watched_call(stage, *arguments):
        running.append(stage.name)
        result = call(stage, *arguments)
        running.pop()
        return result

    def watched_read(lake, part, *arguments, **options):
        tables[running[-1]].add(part.table)
        return read(lake, part, *arguments, **options)

    def watched_attribute(site, name):
        if name in fields:
            keys[running[-1]].add(name)
        return attribute(site, name)

    lake = unpack_released(folder)
    add_differing_sites(lake)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.delenv("DAGSTER_HOME", raising=False)
        patch.setattr(Stage, "__call__", watched_call)
        patch.setattr(Lake, "read_arrow", watched_read)
        patch.setattr(Site, "__getattribute__", watched_attribute)
        champions.choose(lake, lake.site("station"), "21d", pd.Timestamp("2023-02-11 23:00Z"), "persistence")
        champions.pin(lake, lake.site("station"), "14d", "climatology")
        assert [outcome.problems for outcome in run_sites(lake, lake.site_names(), Asked(as_of=AS_OF))] == [[]] * 5
        hindcasts(lake, lake.site("station"), 2023)
    return lake, tables, keys


@pytest.fixture
def mixed(whole_run):
    return whole_run[0]


def files_of(lake, table):
    return sorted(Path(lake.store.location(table)).rglob("*.parquet"))


def values_in_files(lake, table):
    """How many values each column has, counted a file at a time."""
    return pd.concat([pq.ParquetFile(path).read().to_pandas().count() for path in files_of(lake, table)], axis=1).sum(
        axis=1
    )


@pytest.mark.parametrize("table", DECLARED)
def test_declared_columns_read_lake_wide_in_pandas_and_duckdb(mixed, table):
    names, folder = TABLES[table].schema.names, mixed.store.location(table)
    expected = values_in_files(mixed, table)[names].to_dict()
    # Only this folder holds more than Parquet files.
    in_pandas = pd.read_parquet(list(map(str, files_of(mixed, table))) if table == "reports" else folder)
    quoted = ", ".join(f'"{name}"' for name in names)
    in_duckdb = duckdb.sql(f"SELECT site, {quoted} FROM '{folder}/**/*.parquet'").df()
    for rows in (in_pandas, in_duckdb):
        assert rows[names].count().to_dict() == expected and rows.site.notna().all() and len(rows)
    assert in_pandas[names].dtypes.to_dict() == TABLES[table].dtypes


def test_every_table_and_column_is_declared_but_a_site_s_own(mixed):
    assert set(mixed.store.folders()) - {"sites", "landing", ".dagster", ".locks", *ONLY_AFTER_A_FAILURE} == set(
        DECLARED
    )
    written = {
        table: set(values_in_files(mixed, table).index) - {*TABLES[table].schema.names, *TABLES[table].optional}
        for table in DECLARED
    }
    assert [(table, name) for table in written for name in written[table] if not re.fullmatch(OWN_COLUMNS, name)] == []


@pytest.mark.parametrize("library", ["pd.concat", "duckdb.sql"])
@pytest.mark.parametrize("table", ["hourly_observations", "weather_forecasts", "forecasts", "reports"])
def test_the_documented_ways_lose_no_column_of_a_site_s_own(mixed, library, table):
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", DICTIONARY, re.DOTALL) if library in block]
    shown = {}
    exec(code.replace("data_lake/hourly_observations", mixed.store.location(table)), shown)
    assert shown["rows"].drop(columns="site").count().to_dict() == values_in_files(mixed, table).to_dict()
    assert "a-plant" in set(shown["rows"].site)


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.name)
def test_a_stage_reads_only_what_it_declares(whole_run, stage):
    _, tables, keys = whole_run
    assert tables[stage.name] and tables[stage.name] <= {*stage.inputs, *stage.outputs}
    if stage.by != "portfolio":  # whose fingerprint holds its members' whole site files
        reads_sources = "parsed_files" in (*stage.inputs, *stage.outputs) or "source_names" in stage.settings
        by_file = {"sources"} if reads_sources else set()
        by_file |= {"open_meteo"} if "source_names" in stage.settings else set()
        assert keys[stage.name] <= {"name", *by_file, *(key.split(".")[0] for key in stage.settings)}


def checksum(lake, tables):
    """The count of rows, a sum of the numbers in which small ones count too, and the length of the texts."""
    frames = [pq.ParquetFile(path).read().to_pandas() for table in tables for path in files_of(lake, table)]
    numbers = np.concatenate([frame.select_dtypes(["number", "bool"]).to_numpy(float).ravel() for frame in frames])
    texts = sum(frame[name].str.len().sum() for frame in frames for name in frame.select_dtypes("str"))
    return [sum(map(len, frames)), round(np.arcsinh(np.abs(numbers[np.isfinite(numbers)])).sum(), 3), int(texts)]


def about(result, stage):
    """Fitted models round differently on other processors."""
    follows_a_model = "scikit-learn" in stage.libraries or not {"forecasts", "estimates"}.isdisjoint(stage.inputs)
    return pytest.approx(result, rel=1e-3 if follows_a_model else 1e-6)


def test_a_stage_whose_result_has_changed_has_a_new_version(mixed):
    """Without one, users would keep the old result. Record the new one by running this with RECORD_STAGES=1.

    After a change to the test's own data, delete stage_results.json first.
    """
    may_record = bool(os.environ.get("RECORD_STAGES"))
    recorded = {"libraries": None} if may_record and not RECORDED.exists() else json.loads(RECORDED.read_text())
    found = {stage.name: {"version": stage.version, "result": checksum(mixed, stage.outputs)} for stage in STAGES}
    if recorded["libraries"] != installed() and not may_record:
        pytest.skip("the results were recorded with the libraries of constraints.txt")

    compared = [stage for stage in STAGES if stage.name in recorded] if recorded["libraries"] == installed() else []
    changed = [
        stage for stage in compared if found[stage.name]["result"] != about(recorded[stage.name]["result"], stage)
    ]
    changed_tables = {table for stage in changed for table in stage.outputs}
    forgotten = [
        stage.name
        for stage in changed
        if stage.version == recorded[stage.name]["version"] and changed_tables.isdisjoint(stage.inputs)
    ]
    assert not forgotten, f"Raise the version of {', '.join(forgotten)}: the same inputs now give another result."
    if may_record:
        lines = (
            f" {json.dumps(name)}: {json.dumps(value)}" for name, value in ({"libraries": installed()} | found).items()
        )
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        versions = [recorded.get(stage.name, {}).get("version") for stage in STAGES]
        assert not changed and versions == [stage.version for stage in STAGES], "Run this again with RECORD_STAGES=1."
