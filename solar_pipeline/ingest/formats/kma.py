"""The Korea Meteorological Administration's station exports (ASOS) and its archive of village forecasts."""

import re
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sources import Forecast, Time
from solar_pipeline.ingest.bad_lines import require_few
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, column, present
from solar_pipeline.ingest.table import Table

KOREA = {"timezone": "Asia/Seoul"}
OBSERVED = {
    "일사(MJ/m2)": ("ghi", "MJ/m2"),
    "합계 일사량(MJ/m2)": ("ghi", "MJ/m2"),
    "합계 일사(MJ/m2)": ("ghi", "MJ/m2"),
    "기온(°C)": ("temp_air", "degC"),
    "평균기온(°C)": ("temp_air", "degC"),
    "최고기온(°C)": ("temp_max", "degC"),
    "최저기온(°C)": ("temp_min", "degC"),
    "이슬점온도(°C)": ("temp_dew", "degC"),
    "평균 이슬점온도(°C)": ("temp_dew", "degC"),
    "습도(%)": ("relative_humidity", "%"),
    "평균 상대습도(%)": ("relative_humidity", "%"),
    "풍속(m/s)": ("wind_speed", "m/s"),
    "평균 풍속(m/s)": ("wind_speed", "m/s"),
    "풍향(16방위)": ("wind_direction", "deg"),
    "풍향(deg)": ("wind_direction", "deg"),
    "현지기압(hPa)": ("pressure", "hPa"),
    "평균 현지기압(hPa)": ("pressure", "hPa"),
    "강수량(mm)": ("precipitation", "mm"),
    "일강수량(mm)": ("precipitation", "mm"),
    "적설(cm)": ("snow_depth", "cm"),
    "일 최심신적설(cm)": ("snowfall", "cm"),
    "전운량(10분위)": ("cloud_cover", "tenths"),
    "평균 전운량(1/10)": ("cloud_cover", "tenths"),
}
# The archive names its variable only in the file's name. Those without a unit become extra columns.
FORECAST = {
    "최고기온": ("day_temp_max", None),
    "최저기온": ("day_temp_min", None),
    "기온": ("temp_air", "degC"),
    "습도": ("relative_humidity", "%"),
    "풍속": ("wind_speed", "m/s"),
    "풍향": ("wind_direction", "deg"),
    "하늘상태": ("sky", None),  # 1 clear to 4 overcast
    "강수확률": ("rain_chance", None),  # %
    "강수형태": ("rain_type", None),  # 0 none, 1 rain, 2 sleet, 3 snow, 4 showers
    "6시간강수량": ("rain_6h", None),  # mm
    "강수량": ("rain_1h", None),
    "적설": ("snow", None),  # cm
}
ROW = r"^\W*(?P<day>\d\d?)\W+(?P<hour>\d{1,4})[^\w+]+\+?(?P<lead>\d+)[^\w.-]+(?P<value>-?[\d.,]*\d)\W*$"


def asos(file: File) -> Layout | None:
    """Local time. Radiation and rain are totals up to the stamp; rain and snow are left blank when there is none."""
    table = file.table
    if not (table.find("지점") and table.find("일시")):
        return None
    columns = present(table, OBSERVED)
    if by_minute := table.find("일사(MJ/m^2)"):  # may count up through the day
        columns["ghi"] = [column(by_minute, "MJ/m2")]
    for name in {"precipitation", "snowfall", "snow_depth"} & set(columns):
        header = columns[name][0].headers[0]
        flag = table.find("강수량 QC플래그") if name == "precipitation" else None
        is_blank = pc.and_(table.column(header).is_null(), table.column("일시").is_valid())
        none = pc.and_not(is_blank, table.text(flag).is_valid() if flag else False)
        table = table.with_column(header, pc.if_else(none, "0", table.text(header)).combine_chunks())
    return Layout(table, Time(column=("일시",), zone="Asia/Seoul", marks="end"), columns, place=KOREA)


def forecast_archive(file: File) -> Layout | None:
    """Rows of day, UTC hour of issue, lead in hours and value, under a `Start :` line for each month."""
    if not re.search(r"format: *day\W+hour\W+forecast\W+value", file.head[:500], re.IGNORECASE):
        return None
    name, unit = next((each for word, each in FORECAST.items() if word in normalize("NFC", file.name)), ("", None))
    if not name:
        raise ReadError(f"A KMA forecast file's name must hold its variable, one of {', '.join(FORECAST)}.")
    lines = pa.array(file.content.decode().splitlines())
    months = pc.fill_null_forward(pc.struct_field(pc.extract_regex(lines, r"(?i)start *: *(?P<month>\d{6})"), 0))
    parts = pc.extract_regex(lines, ROW)
    stray = pc.and_(parts.is_null(), pc.match_substring_regex(lines, r"^\W*\d"))
    bad = dict.fromkeys((np.flatnonzero(stray) + 1).tolist(), "it is not a day, an hour, a lead and a value")
    day, hour, lead, value = (pc.struct_field(parts, position) for position in range(4))
    issued = pc.binary_join_element_wise(months, pc.utf8_lpad(day, 2, "0"), " ", pc.utf8_lpad(hour, 4, "0"), "")
    if not unit:  # no code, chance or amount is negative
        value = value if "temp" in name else pc.if_else(pc.starts_with(value, "-"), None, value)
    table = Table.of(pa.table({"issued": issued, "lead": lead, name: value})).take(np.flatnonzero(parts.is_valid()))
    return Layout(
        table.without(require_few(bad, len(lines), "Correct it.")),
        Time(zone="UTC", marks="instant"),
        {name: [column(name, unit)]} if unit else {},
        {} if unit else {name: column(name)},
        Forecast(issued_column=("issued",), lead_column="lead"),
        KOREA,
    )
