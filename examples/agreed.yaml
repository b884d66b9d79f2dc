# What the example shop has agreed. docs/knowledge.md explains it.
sources:
  shop: {path: shop}
guide: guide.md
fiscal_year_start: 2
metrics:
  revenue: {version: 2025Q1, table: order_items, expression: sum(quantity * unit_price), synonyms: [sales]}
conventions:
  paid_only: {table: orders, require: "status = 'paid'", reason: An order counts once it is paid}
