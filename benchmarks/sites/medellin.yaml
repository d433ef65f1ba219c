latitude: 6.4
longitude: -75.0
timezone: Etc/GMT+5
