name: anomalies
version: 2
description: The points of a time series that lie far from their neighbours, with a chart.
parameters:
  threshold: {type: number, default: 3.5, min: 1, description: In robust standard deviations.}
  neighbours: {type: integer, default: 3, min: 2, max: 20, description: How many on each side give the expected value.}
  season: {type: integer, default: 1, min: 1, max: 366, description: "Compares points this far apart: 7 for days of the week."}
inputs:
  data:
    description: One row for each date. Rows with a NULL are left out.
    columns: {date: date, value: number}
output:
  type: metrics
  columns: {points: integer, count: integer}
tests:
  # Six points lie on a line, and one is 50 above it. The mean deviation is 50 / 7, so the score is 7 / 1.2533.
  - name: one spike in a rising series
    inputs:
      data:
        columns: [date, value]
        rows: [[2025-01-07, 70], [2025-01-01, 10], [2025-01-02, 20], [2025-01-03, 30], [2025-01-04, 90], [2025-01-05, 50], [2025-01-06, 60]]
    result: {points: 7, count: 1, anomalies: [{date: 2025-01-04, value: 90, expected: 40, score: 5.585254927}]}
  - name: a season of two on a falling trend, with a day missing
    parameters: {season: 2}
    inputs:
      data:
        columns: [date, value]
        rows:
          [[2025-01-01, 99.9], [2025-01-02, -0.2], [2025-01-03, 99.7], [2025-01-05, 99.5], [2025-01-06, -0.6],
           [2025-01-07, 99.3], [2025-01-08, -0.8], [2025-01-09, 99.1], [2025-01-10, -1]]
    result: {points: 9, count: 0}
  - name: a dip below zero in a flat series
    inputs:
      data:
        columns: [date, value]
        rows: [[2025-01-01, 0], [2025-01-02, 0], [2025-01-03, -9], [2025-01-04, 0], [2025-01-05, 0], [2025-01-06, 0]]
    result: {count: 1, anomalies: [{value: -9, expected: 0}]}
  - name: all zero
    inputs: {data: {columns: [date, value], rows: [[2025-01-01, 0], [2025-01-02, 0], [2025-01-03, 0], [2025-01-04, 0], [2025-01-05, 0]]}}
    result: {points: 5, count: 0}
  - name: too short to judge
    inputs: {data: {columns: [date, value], rows: [[2025-01-01, 1], [2025-01-02, 9]]}}
    error: needs 5
  - name: no rows
    inputs: {data: {columns: [date, value], rows: []}}
    result: {points: 0, count: 0, anomalies: []}
