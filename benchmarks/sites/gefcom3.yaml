# GEFCom2014 publishes no coordinates; these roughly match the plants' solar noon and day length.
latitude: -35.3
longitude: 149.1
timezone: UTC
plant: {capacity_kw: 1}
day_ahead: {issue_time: "00:00"}
sources:
  - files: train16.csv
    where: {ZONEID: 3}
    time: {column: TIMESTAMP, zone: UTC, marks: end}
    columns:
      ac_power: {from: POWER, unit: fraction}
  - files: [predictors1.csv, solar_test.csv]
    where: {ZONEID: 3}
    time: {column: TIMESTAMP, zone: UTC, marks: end}
    forecast: {issued: "00:00", days_before: 0, covers: month}
    columns:
      ghi: {from: VAR169, unit: J/m2, counter: daily}
      temp_air: {from: VAR167, unit: K}
      relative_humidity: {from: VAR157, unit: "%"}
      cloud_cover: {from: VAR164, unit: fraction}
      pressure: {from: VAR134, unit: Pa}
      wind_speed: {from: [VAR165, VAR166], unit: m/s}
      precipitation: {from: VAR228, unit: m, counter: daily}
    extra:
      cloud_water: VAR78
      cloud_ice: VAR79
      wind_u: VAR165
      wind_v: VAR166
      thermal: {from: VAR175, unit: J/m2, counter: daily}
      top_net: {from: VAR178, unit: J/m2, counter: daily}
