name: contribution
version: 2
description: Which categories drove the change in a total between two periods, with a waterfall chart.
parameters:
  top: {type: integer, default: 8, min: 1, max: 30, description: How many categories top_share and the chart take.}
inputs:
  data:
    description: Rows of one category are added up. NULL counts as zero.
    columns: {category: any, before: number, after: number}
output:
  type: metrics
  columns: {before: number, after: number, change: number, growth: number, top_share: number}
tests:
  - name: a fall, with one category against it
    parameters: {top: 2}
    inputs:
      data:
        columns: [category, before, after]
        rows: [[tea, 60, 30], [ink, 50, 60], [tea, 40, 10], [rice, 50, 20], [null, null, 5]]
    result:
      before: 200
      after: 125
      change: -75
      growth: -0.375
      top_share: 1.2
      categories:
        - {category: tea, before: 100, after: 40, change: -60, share_of_change: 0.8}
        - {category: rice, change: -30, share_of_change: 0.4}
        - {category: ink, change: 10, share_of_change: -0.1333333333}
        - {category: (none), change: 5}
  - name: changes that cancel have no shares
    inputs: {data: {columns: [category, before, after], rows: [[a, 0.1, 0.3], [b, 0.2, 0]]}}
    result: {change: 0, top_share: null, categories: [{share_of_change: null}, {share_of_change: null}]}
  - name: a loss that narrows is growth
    inputs: {data: {columns: [category, before, after], rows: [[$a^$, -100, -40], [b, 20, 20]]}}
    result: {change: 60, growth: 0.75, categories: [{share_of_change: 1}, {share_of_change: 0}]}
  - name: no rows
    inputs: {data: {columns: [category, before, after], rows: []}}
    result: {before: 0, change: 0, growth: null, top_share: null, categories: []}
