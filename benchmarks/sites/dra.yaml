# SURFRAD's station Desert Rock. The forecasts state no issue time: 14:00 on the day before is assumed.
latitude: 36.624
longitude: -116.019
timezone: Etc/GMT+8
day_ahead: {issue_time: "14:00"}
sources:
  - files: dra_obs.csv.gz
    time: {column: Time, marks: end}
    columns:
      ghi: {from: ghi, unit: W/m2}
  - files: dra_fcst.csv.gz
    time: {column: Time, marks: end}
    forecast: {issued: "14:00", days_before: 1}
    columns:
      ghi: {from: ssrd, unit: W/m2}
      temp_air: {from: t2m, unit: K}
      temp_dew: {from: d2m, unit: K}
      pressure: {from: sp, unit: hPa}
