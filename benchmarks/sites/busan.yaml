latitude: 35.09
longitude: 129.0
timezone: Asia/Seoul
plant: {capacity_kw: 187}
day_ahead: {issue_time: "12:00"}
sources:
  - files: "solar_*.csv" # hours as columns, 1 to 24
    columns:
      ac_power: {from: value, unit: kWh}
  - files: "kma_forecast/*" # a known format
