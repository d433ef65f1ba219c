# All of Belgium's solar power. The only predictor is the grid operator's forecast of 11:00 on the day before.
latitude: 50.8
longitude: 4.6
timezone: Etc/GMT-1
day_ahead: {issue_time: "12:00"}
sources:
  - files: "elia_*.csv.gz"
    time: {column: datetime, marks: start}
    columns:
      ac_power: {from: measured, unit: MW}
  - name: operator
    files: "elia_*.csv.gz"
    time: {column: datetime, marks: start}
    forecast: {issued: "11:00", days_before: 1}
    columns:
      ac_power: {from: dayahead11hforecast, unit: MW}
    extra:
      low: dayahead11hconfidence10
      high: dayahead11hconfidence90
