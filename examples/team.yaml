# The example shop, with a metric and one role. docs/catalog.md explains it.
sources:
  shop: {path: shop}
datasets:
  paid_orders: {sql: "SELECT * FROM orders WHERE status = 'paid'", description: Orders that were not refunded}
metrics:
  revenue: {version: 2025Q1, table: order_items, expression: sum(quantity * unit_price)}
roles:
  regional:
    tables: [customers, products]
    columns: {customers: [customer_id, city, region]}
    mask: {customers.city: redact}
    rows: {customers: "region = :region"}
principals:
  east: {role: regional, attributes: {region: East China}}
