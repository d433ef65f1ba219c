latitude: 37.94
longitude: -91.88
timezone: Etc/GMT+6
