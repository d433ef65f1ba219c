latitude: 26.65
longitude: 71.65
timezone: Asia/Kolkata
