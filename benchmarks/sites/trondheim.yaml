# The files state neither unit nor capacity: kW and 1,152 are assumed.
latitude: 63.6
longitude: 10.56
timezone: Etc/GMT-1
plant: {capacity_kw: 1152}
day_ahead: {issue_time: "12:00"}
sources:
  - files: train_targets.parquet
    time: {column: time, zone: UTC, marks: start}
    columns:
      ac_power: {from: pv_measurement, unit: kW}
  - files: X_train_estimated.parquet
    time: {column: date_forecast, zone: UTC, marks: start}
    forecast: {issued_column: date_calc}
    columns:
      ghi: {from: ["direct_rad:W", "diffuse_rad:W"], unit: W/m2}
      dhi: {from: "diffuse_rad:W", unit: W/m2}
      temp_air: {from: "t_1000hPa:K", unit: K}
      relative_humidity: {from: "relative_humidity_1000hPa:p", unit: "%"}
      wind_speed: {from: "wind_speed_10m:ms", unit: m/s}
      cloud_cover: {from: "effective_cloud_cover:p", unit: "%"}
      snow_depth: {from: "snow_depth:cm", unit: cm}
      snowfall: {from: "fresh_snow_1h:cm", unit: cm/h} # the last hour's, on each row of 15 minutes
    extra:
      direct: "direct_rad:W"
