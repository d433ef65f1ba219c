import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.errors import LakeError, SiteError
from solar_pipeline.lake import Lake, Part
from solar_pipeline.lake.cache import cached
from solar_pipeline_tests.synthetic_site import lake_files

HOUR = pd.DataFrame({"time": pd.to_datetime(["2023-06-01 12:00Z"]), "ghi": [800.0]})
PART = Part("hourly_observations", "roof", 2023)


def test_a_table_s_folder_reads_whole_in_pandas_although_its_years_have_other_columns(lake):
    lake.write(PART, HOUR)
    lake.write(Part(PART.table, "roof", 2024), HOUR.rename(columns={"ghi": "ac_power"}))
    table = pd.read_parquet(lake.store.location(PART.table))
    assert (table.ghi.sum(), table.ac_power.sum(), list(table.site)) == (800, 800, ["roof", "roof"])
    pd.testing.assert_frame_equal(lake.read(PART), HOUR)


def test_a_part_is_built_once_for_the_same_inputs(lake):
    lake.refresh([PART], "inputs", lambda: HOUR)
    written = lake_files(lake)
    lake.refresh([PART], "inputs", lambda: pytest.fail("built again"))
    lake.write(PART, HOUR, "inputs")
    assert lake_files(lake) == written
    lake.refresh([PART], "other inputs", lambda: HOUR.iloc[:0])
    assert lake.parts(PART.table, "roof") == []


def test_a_damaged_part_is_rebuilt(lake):
    lake.write(PART, HOUR, "inputs")
    lake.store.put(PART.path, lake.store.get(PART.path)[:100])
    with pytest.raises(LakeError, match="damaged"):
        lake.read(PART)
    lake.refresh([PART], "inputs", lambda: HOUR)
    assert lake.read(PART).ghi.item() == 800


def test_a_write_once_object_is_not_replaced(lake):
    lake.store.put("a/b", b"first", overwrite=False)
    with pytest.raises(FileExistsError):
        lake.store.put("a/b", b"second", overwrite=False)
    assert [path.read_bytes() for path in Path(lake.store.location("a")).iterdir()] == [b"first"]


def test_a_lake_of_a_newer_format_is_refused(lake):
    lake.write(PART, HOUR)
    assert lake.store.get("format_version") == b"1\n"
    lake.store.put("format_version", b"2\n")
    with pytest.raises(LakeError, match=r"has format 2.*Upgrade"):
        Lake()


@pytest.mark.parametrize("name", ["../roof", "/tmp/roof", "a/b", "..", "", "a|2024", "a\\b", "roof\n", "*"])
def test_a_site_name_cannot_reach_outside_the_lake(lake, name):
    for use in (lake.site, lake.landed, lambda site: lake.write(Part(PART.table, site), HOUR)):
        with pytest.raises(SiteError, match="cannot be a name"):
            use(name)


def test_the_cache_keeps_the_latest_result_outside_the_lake(lake):
    results = [
        cached((lake.store.location(), "site", "slot"), inputs, lambda n=n: n)
        for n, inputs in enumerate(["a", "a", "b", "a"])
    ]
    assert results == [0, 0, 2, 3]
    assert not Path(lake.store.root).exists()


@pytest.mark.parametrize("where", [0.1, 0.3, 0.5, 0.7])
def test_damage_in_the_middle_of_a_part_is_told_and_never_read_as_values(lake, where):
    part = Part("estimates", "roof", "ghi")
    lake.write(part, pd.DataFrame({"ghi": np.random.default_rng(0).random(5000)}))
    content = bytearray(lake.store.get(part.path))
    content[int(where * len(content))] ^= 0xFF
    lake.store.put(part.path, bytes(content))
    with pytest.raises(LakeError, match=r"ghi\.parquet is damaged\. Delete it and run again"):
        lake.read(part)


def test_a_part_that_pandas_saved_again_is_read_and_then_rebuilt(lake):
    lake.write(PART, HOUR, "inputs")
    path = lake.store.location(PART.path)
    pd.read_parquet(path).assign(ghi=1.0).set_axis([7]).to_parquet(path, index=True)
    assert lake.read(PART).ghi.to_dict() == {0: 1}
    lake.refresh([PART], "inputs", lambda: HOUR)
    assert lake.read(PART).ghi.item() == 800


@pytest.mark.parametrize("name", ["2023 (copy)", "2023-old", "2023.bak", "Copy of 2023", "old/2023"])
def test_a_copy_beside_a_part_is_named_and_not_counted(lake, caplog, name):
    lake.write(PART, HOUR)
    lake.store.put(PART.path.replace("2023", name), lake.store.get(PART.path))
    assert len(lake.read_all(PART.table, "roof")) == 1
    assert f"{name}.parquet, which is no part of its table" in caplog.text


@pytest.mark.parametrize("linked", ["exports", "exports/june.csv"])
def test_a_change_behind_a_link_is_seen(lake, tmp_path, linked):
    file, landing = tmp_path / "exports" / "june.csv", Path(lake.store.location("landing/roof"))
    file.parent.mkdir()
    file.write_text("1")
    landing.mkdir(parents=True)
    (landing / Path(linked).name).symlink_to(tmp_path / linked)
    (landing / "loop").symlink_to(landing)
    (before,) = lake.landed("roof")
    file.write_text("2")
    os.utime(file, (0, 0))
    (after,) = lake.landed("roof")
    assert after.version != before.version and lake.store.get(after.path) == b"2"
