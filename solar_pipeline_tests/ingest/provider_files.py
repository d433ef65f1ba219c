"""Small made-up files in the providers' layouts."""

import io
import json
import zipfile

import numpy as np
import pytest


def open_meteo(hourly=None, **more):
    """Three hours in Berlin's summer."""
    hourly = hourly or {"shortwave_radiation": [100, 300, None], "temperature_2m": [50, 68, 86]}
    units = {name: "°F" if "temp" in name else "°" if "wind" in name else "W/m²" for name in hourly}
    times = ["2024-06-21T08:00", "2024-06-21T09:00", "2024-06-21T10:00"]
    answer = {"latitude": 52.5, "longitude": 13.4, "utc_offset_seconds": 7200, "hourly_units": units}
    return json.dumps(answer | {"hourly": {"time": times} | hourly} | more, ensure_ascii=False)


def solcast(key="forecasts"):
    ends = ["2024-06-21T10:30:00.0000000Z", "2024-06-21T11:00:00.0000000Z"]
    rows = [{"ghi": 500, "pv_estimate": 2.5, "pv_estimate10": 1, "period_end": end, "period": "PT30M"} for end in ends]
    return json.dumps({key: rows})


def forecast_solar(offset=""):
    energy = {"08:20:00": 0, "09:00:00": 100, "10:00:00": 600, "11:00:00": 500, "11:10:00": 20}
    info = {"latitude": 52.5, "longitude": 13.4, "timezone": "Europe/Berlin", "time_utc": "2024-12-20T16:56:01+00:00"}
    result = {"watt_hours_period": {f"2024-12-21 {clock}{offset}": each for clock, each in energy.items()}}
    return json.dumps({"result": result, "message": {"code": 0, "info": info}})


def mosmix(prolog=""):
    """Frankfurt, and Tempelhof with twice its radiation."""
    stations = "".join(
        f"<kml:Placemark><kml:name>{name}</kml:name><kml:description>MÜHLE</kml:description><kml:ExtendedData>"
        f'<dwd:Forecast dwd:elementName="Rad1h"><dwd:value> {light} - </dwd:value></dwd:Forecast>'
        '<dwd:Forecast dwd:elementName="TTT"><dwd:value> 283.15 285.15 </dwd:value></dwd:Forecast>'
        f"</kml:ExtendedData><kml:Point><kml:coordinates>{place},50.0</kml:coordinates></kml:Point></kml:Placemark>"
        for name, light, place in [("10637", 360, "8.6,50.05"), ("10384", 720, "13.4,52.47")]
    )
    return (
        f'<?xml version="1.0" encoding="ISO-8859-1"?>{prolog}<kml:kml xmlns:kml="http://www.opengis.net/kml/2.2" '
        'xmlns:dwd="https://opendata.dwd.de/weather/lib/pointforecast_dwd_extension_V1_0.xsd"><kml:Document>'
        "<dwd:ProductDefinition><dwd:IssueTime>2024-06-21T03:00:00.000Z</dwd:IssueTime><dwd:ForecastTimeSteps>"
        "<dwd:TimeStep>2024-06-21T08:00:00.000Z</dwd:TimeStep><dwd:TimeStep>2024-06-21T09:00:00.000Z</dwd:TimeStep>"
        f"</dwd:ForecastTimeSteps></dwd:ProductDefinition>{stations}</kml:Document></kml:kml>"
    ).encode("latin-1")


def kmz(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("MOSMIX.kml", content)
    return packed.getvalue()


def grib(centre, parameter, steps, value, kind="instant", date=20240621, **more):
    """One message on a grid of 1° around Berlin. Only 52 N 13 E has `value`. `parameter` is a category and a number."""
    codes = pytest.importorskip("eccodes")
    message = codes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
    keys = {"centre": centre, "dataDate": date, "dataTime": 0, "Ni": 3, "Nj": 3, "stepType": kind}
    keys |= {"parameterCategory": parameter[0], "parameterNumber": parameter[1], "stepRange": steps, "bitsPerValue": 24}
    keys |= {"latitudeOfFirstGridPointInDegrees": 54, "latitudeOfLastGridPointInDegrees": 52}
    keys |= {"longitudeOfFirstGridPointInDegrees": 12, "longitudeOfLastGridPointInDegrees": 14}
    keys |= {"iDirectionIncrementInDegrees": 1, "jDirectionIncrementInDegrees": 1}
    for key, each in (keys | more).items():
        codes.codes_set(message, key, each)
    codes.codes_set_values(message, np.where(np.arange(9) == 7, float(value), 0))
    content = codes.codes_get_message(message)
    codes.codes_release(message)
    return content


def netcdf(folder, name, unit, values, hours, attributes=None, run=True, bounds=None, **options):
    """A series from 21 June 2024 at 52 N 13 E, on a grid of 1° that is 0 elsewhere."""
    xarray = pytest.importorskip("xarray")
    start, hour = np.datetime64("2024-06-21T00", "ns"), np.timedelta64(1, "h")
    cube = np.zeros((len(values), 2, 2))
    cube[:, 0, 1] = values
    data = xarray.Dataset(
        {name: (("time", "lat", "lon"), cube, {"units": unit} | (attributes or {}))},
        {"time": start + np.array(hours) * hour, "lat": [52.0, 53.0], "lon": [12.0, 13.0]},
    )
    if run:
        data["forecast_reference_time"] = start
    if bounds:
        data["time_bnds"], data["time"].attrs["bounds"] = (("time", "nv"), start + np.array(bounds) * hour), "time_bnds"
    data.to_netcdf(folder / "made.nc", encoding={"time": {"units": "hours since 2024-06-21"}}, **options)
    return (folder / "made.nc").read_bytes()
