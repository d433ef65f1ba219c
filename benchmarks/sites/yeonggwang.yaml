latitude: 35.28
longitude: 126.48
timezone: Asia/Seoul
