latitude: 38.1831
longitude: 117.4572
timezone: Asia/Shanghai
plant: {capacity_kw: 20000} # tilt and azimuth are fitted when they are not given
day_ahead: {issue_time: "12:00"}
sources:
  - files: "station*.csv" # relative to the site's landing folder
    time: {column: date_time, zone: UTC, marks: start} # start, end or instant
    columns:
      ac_power: {from: power, unit: MW}
      ghi: {from: lmd_totalirrad, unit: W/m2}
      temp_air: {from: lmd_temperature, unit: degC}
  - files: "station*.csv"
    time: {column: date_time, zone: UTC, marks: start}
    forecast: {issued: "12:00", days_before: 1} # for files with no column of issue times
    columns:
      ghi: {from: nwp_globalirrad, unit: W/m2}
      temp_air: {from: nwp_temperature, unit: degC}
      relative_humidity: {from: nwp_humidity, unit: "%"}
      wind_speed: {from: nwp_windspeed, unit: m/s}
      wind_direction: {from: nwp_winddirection, unit: deg}
      pressure: {from: nwp_pressure, unit: hPa}
    extra: [nwp_directirrad] # other numeric predictors, kept under their own names
