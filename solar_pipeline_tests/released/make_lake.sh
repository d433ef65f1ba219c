#!/bin/sh
# How lake.tar.xz was made, from synthetic data. Run it in a checkout of commit f552604, with that commit installed:
#   sh make_lake.sh ARCHIVE
set -eu
work=$(mktemp -d)
export SOLAR_LAKE="$work/lake" XDG_CACHE_HOME="$work/cache" DAGSTER_HOME="$work/dagster"

plants() {
    python -B -c "
from solar_pipeline.lake import Lake
from solar_pipeline_tests.synthetic_site import add_plant, land
lake = Lake()
$1"
}

plants "
add_plant(lake, 'east', '2023-02-01', '2023-02-13', 'portfolios: [both]')
add_plant(lake, 'west', '2023-02-03', '2023-02-13', 'portfolios: [both]\nquantiles: [0.01]')"
solar-pipeline champion east --horizon 7d --pin persistence
solar-pipeline run --workers 1 --as-of 2023-02-10T12:00 --horizon day_ahead
solar-pipeline run --workers 1 --as-of 2023-02-11T12:00

# A corrected weather forecast revises the last issue.
plants "
from solar_pipeline_tests.synthetic_site import weather
_, forecast = weather('2023-02-01', '2023-02-13')
land(lake, 'east', 'forecast.csv', forecast.assign(ghi=forecast.ghi.where(forecast.time < '2023-02-12', forecast.ghi / 2)))"
solar-pipeline run east --as-of 2023-02-11T12:00

for name in east west both; do solar-pipeline export $name --output "$work/$name.csv"; done
tar --create --xz --file "$1" --directory "$work" --owner=0 --group=0 --numeric-owner --exclude=.locks \
    lake east.csv west.csv both.csv
rm -r "$work"
