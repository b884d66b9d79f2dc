name: cohort_retention
version: 2
description: The share of each cohort of customers that is active again in each later period.
parameters:
  period: {type: string, default: month, choices: [day, week, month, quarter, year], description: Weeks start on Monday.}
  periods: {type: integer, default: 12, min: 1, max: 400, description: How many periods to follow a cohort for.}
inputs:
  data:
    description: A row for each time that a customer was active. Rows with a NULL are left out.
    columns: {customer: any, date: date}
output:
  type: dataframe
  columns: {cohort: date, periods_later: integer, cohort_size: integer, active: integer, retention: number}
expect:
  - {check: range, column: retention, min: 0, max: 1}
tests:
  - name: two cohorts across a new year, with a month in which nobody returns
    inputs:
      data:
        columns: [customer, date]
        rows:
          [[a, 2024-11-03], [a, 2024-11-20], [b, 2024-11-30], [a, 2025-01-02],
           [c, 2024-12-01], [c, 2025-01-31], [null, 2025-03-01], [d, null]]
    result:
      - {cohort: 2024-11-01, periods_later: 0, cohort_size: 2, active: 2, retention: 1}
      - {cohort: 2024-11-01, periods_later: 1, cohort_size: 2, active: 0, retention: 0}
      - {cohort: 2024-11-01, periods_later: 2, cohort_size: 2, active: 1, retention: 0.5}
      - {cohort: 2024-12-01, periods_later: 0, cohort_size: 1, active: 1, retention: 1}
      - {cohort: 2024-12-01, periods_later: 1, cohort_size: 1, active: 1, retention: 1}
  - name: a Sunday and the next Monday, before 1970
    parameters: {period: week, periods: 1}
    inputs: {data: {columns: [customer, date], rows: [[-1, 1969-12-21], [-1, 1969-12-22], [-1, 1970-02-01]]}}
    result: [{cohort: 1969-12-15, periods_later: 0}, {periods_later: 1, retention: 1}]
  - name: a negative number of periods
    parameters: {periods: -1}
    inputs: {data: {columns: [customer, date], rows: []}}
    error: at least 1
  - name: no rows
    inputs: {data: {columns: [customer, date], rows: []}}
    result: []
