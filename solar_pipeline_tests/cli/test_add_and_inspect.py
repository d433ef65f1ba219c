import sys

import pytest
from typer.testing import CliRunner

from solar_pipeline.cli import adding, app
from solar_pipeline.core.errors import LakeError, SiteError
from solar_pipeline.operations.landing.adding import add_site
from solar_pipeline.stages.ingestion import landed_files
from solar_pipeline_tests.ingest.reading import series

PLACE = ["--latitude", "52", "--longitude", "13", "--timezone", "Europe/Berlin"]
POWER = series("Power (W)", [1000, 2000])
ONE_DAY = "Time,Power (W)\n05/06/2024 10:00,1\n05/06/2024 11:00,2\n"


def run(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed)


def test_add_writes_what_it_inferred_for_next_months_file_too(lake, write):
    folder = write("roof 2024-06.csv", POWER).parent
    write("more/no: #1 [x].csv", series("Temp: out #1 (°C)", [1, 2]))
    assert run("add", "roof", folder, *PLACE).exit_code == 0
    site = lake.site("roof")
    (source,) = (each for each in site.sources if each.matches("roof 2024-07.csv"))
    assert (source.columns["ac_power"].unit, source.time.marks) == ("W", "start")
    assert landed_files(lake, site)[["source", "rows"]].to_numpy().tolist() == [[0, 2], [1, 2]]


def test_add_keeps_edits_and_comments(lake, write):
    text = "# my roof\nlatitude: 52 # surveyed\nlongitude: 13\ntimezone: UTC\nday_ahead: {issue_time: 12:00}\n"
    lake.store.put("sites/roof.yaml", text.encode())
    assert run("add", "roof", write("a.csv", POWER), "--capacity-kw", 5).exit_code == 0
    after = lake.store.get("sites/roof.yaml")
    assert after.decode().startswith("# my roof\nlatitude: 52 # surveyed\n")
    site = lake.site("roof")
    assert (site.day_ahead.issue_time.hour, site.plant.capacity_kw, len(site.sources)) == (12, 5, 1)
    assert run("add", "roof", write("a.csv", POWER)).exit_code == 0
    assert lake.store.get("sites/roof.yaml") == after


def test_a_landed_file_is_replaced_only_on_request(lake, write):
    run("add", "roof", write("a.csv", POWER), *PLACE)
    other = write("a.csv", POWER.replace("2000", "3000"))
    assert "--replace" in run("add", "roof", other).stderr
    assert lake.store.get("landing/roof/a.csv").decode() == POWER
    assert run("add", "roof", other, "--replace").exit_code == 0
    assert b"3000" in lake.store.get("landing/roof/a.csv")


def test_a_bad_file_is_named_and_the_others_land(lake, write):
    result = run("add", "roof", write("a.csv", POWER), write("b.csv", ""), *PLACE)
    assert (result.exit_code, result.stderr) == (1, "Error: b.csv was not added. It is empty.\n")
    assert [file.name for file in lake.landed("roof")] == ["a.csv"]


def test_an_open_question_names_its_option_and_makes_no_site(lake, write):
    file = write("a.csv", ONE_DAY)
    assert "--latitude --longitude --timezone" in str(run("add", "roof", file).exception)
    assert "--set time.order=" in run("add", "roof", file, *PLACE).stderr
    assert lake.site_names() == lake.landed("roof") == []
    assert run("add", "roof", file, *PLACE, "--set", "time.order=dmy").exit_code == 0
    assert lake.site("roof").sources[0].time.order == "dmy"
    assert run("add", "roof", file, "--set", "time.order=dmy").exit_code == 0
    refused = run("add", "roof", file, "--set", "time.order=mdy")
    assert (refused.exit_code, "add --replace" in refused.stderr) == (1, True)
    assert run("add", "roof", file, "--set", "time.order=mdy", "--replace").exit_code == 0
    assert [source.time.order for source in lake.site("roof").sources] == ["mdy"]


def test_a_terminal_is_asked(lake, write, monkeypatch):
    terminal = type("Terminal", (), {"stdin": type("In", (), {"isatty": lambda: True}), "stderr": sys.stderr})
    monkeypatch.setattr(adding, "sys", terminal)
    files = write("a1.csv", ONE_DAY), write("a2.csv", ONE_DAY), write("b.csv", ONE_DAY.replace("(W)", "(kW)"))
    assert run("add", "roof", *files, typed="52\n13\nUTC\nmdy\ndmy\n").exit_code == 0
    assert list(landed_files(lake, lake.site("roof"))["first"].dt.month) == [5, 5, 6]


def test_one_file_settles_the_order_of_dates_for_its_like(lake, write):
    files = write("day1.csv", ONE_DAY), write("day2.csv", ONE_DAY.replace("05/", "25/"))
    assert run("add", "roof", *files, *PLACE).exit_code == 0
    assert list(landed_files(lake, lake.site("roof"))["first"].dt.day) == [5, 25]


def test_coordinates_come_from_a_file_that_states_them(lake, write):
    text = "Date,Longitude,Latitude,Elevation,Solar\n6/21/2004,{0},52.5,40,1\n6/22/2004,{0},52.5,40,2\n"
    result = run("add", "roof", write("a.csv", text.format(13)), write("b.csv", text.format(-13)), "--timezone", "UTC")
    site = lake.site("roof")
    assert (site.latitude, site.longitude, site.altitude) == (52.5, 13, 40)
    assert "b.csv was not added. It is from 52.5, -13" in result.stderr


def test_a_new_plant_needs_no_files(lake):
    assert run("add", "new", *PLACE, "--capacity-kw", 8).exit_code == 0
    assert lake.site("new").plant.capacity_kw == 8


def test_a_failure_leaves_no_half_made_site(lake, write):
    settings, files = {"latitude": 52, "longitude": 13, "timezone": "UTC"}, [write("a.csv", POWER)]
    with pytest.raises(SiteError, match="latitude"):
        add_site(lake, "roof", files, settings | {"latitude": 152})
    lake.store.put("sites", b"a file where the folder should be")
    with pytest.raises((LakeError, OSError)):
        add_site(lake, "roof", files, settings)
    assert lake.landed("roof") == []


def test_inspect_describes_and_prints_hours_that_read_back(write):
    file = write("a.csv", series("Energy Produced (Wh)", [500, 500, 1000, 1000], step="30min"))
    assert "--timezone" in run("inspect", file).stderr
    assert "step      30 min" in run("inspect", file, "--timezone", "Asia/Kolkata").stdout
    hours = run("inspect", file, "--timezone", "Asia/Kolkata", "--hourly").stdout
    assert hours == "time,ac_power\n2024-06-01T04:30:00Z,1\n2024-06-01T05:30:00Z,2\n"
    assert run("inspect", write("b.csv", hours), "--timezone", "Asia/Kolkata", "--hourly").stdout == hours


def test_a_longitude_that_lost_its_sign_is_refused(lake):
    with pytest.raises(SiteError, match="West is negative: -105"):
        add_site(lake, "roof", [], {"latitude": 40, "longitude": 105, "timezone": "America/Denver"})
    for longitude, zone in [(76, "Asia/Shanghai"), (149, "UTC"), (-172, "Pacific/Apia"), (-8.7, "Europe/Madrid")]:
        add_site(lake, "roof", [], {"latitude": 40, "longitude": longitude, "timezone": zone})
        assert lake.site("roof").longitude == longitude


def test_add_names_unread_columns_and_files_that_contradict_each_other(lake, write):
    files = write("east.csv", POWER), write("west.csv", series("Power (W),Grid (W)", ["5,1", "6,1"]))
    assert "east.csv and west.csv give different power" in run("add", "roof", *files, *PLACE).stderr
    assert "Not read: Grid (W)" in run("add", "roof", *files, *PLACE, "--set", "sum_over=none").stdout


def test_inspect_takes_a_folder_and_settings_in_any_case(write):
    folder = write("a.csv", POWER).parent
    printed = run("inspect", folder, "--timezone", "UTC", "--hourly", "--set", "time.marks=END").stdout
    assert printed.splitlines()[1:] == ["2024-06-01T09:00:00Z,1", "2024-06-01T10:00:00Z,2"]


def test_a_bad_line_is_named_wherever_users_look(lake, write):
    file, said = write("a.csv", series("Power (kW)", [1, "2x5", 3, 4])), "Skipped line 3: '2x5' in 'Power (kW)'"
    assert said in run("inspect", file, "--timezone", "UTC").stdout
    assert said in run("inspect", file, "--timezone", "UTC", "--hourly").stderr
    assert said in run("add", "roof", file, *PLACE).stdout
    assert said in landed_files(lake, lake.site("roof"))["skipped"].item()
    assert f"WARNING: bad_lines\n  - a.csv: {said}" in run("quality", "roof").stdout
