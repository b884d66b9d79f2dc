# The configuration under which the release wrote this store. A source is known by its
# absolute path, and this one is the same wherever the project lies.
sources:
  shop: {path: /proc/self/cwd/examples/shop}
mask_key: the key of this example's hash mask
retention: {interactive: 876000h}
datasets:
  paid: {sql: "SELECT * FROM orders WHERE status = 'paid'"}
metrics:
  buyers: {version: "1", table: paid, expression: count(DISTINCT customer_id)}
roles:
  seller:
    tables: [customers, order_items, paid]
    mask: {customers.city: hash}
    hide: [customers.city_zh]
    rows: {order_items: "product_id IN (:products) AND quantity IN (:quantities)"}
principals:
  maker: {role: seller, attributes: {products: [3, 1], quantities: [2]}}
  twin: {role: seller, attributes: {products: [3, 1], quantities: [2]}}
  other: {role: seller, attributes: {products: [3], quantities: [1, 2]}}
