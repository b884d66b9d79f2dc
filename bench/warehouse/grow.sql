-- Grows the tests' shop into a warehouse. Each copy of its rows has its own ids and times, so the traps and twins still hold.
-- The table copies has the numbers k, and moment(k) is spread from March 2024 to nine hours into the last week.
CREATE TABLE seed_customers AS SELECT * FROM customers;
CREATE TABLE seed_orders AS SELECT * FROM orders;
CREATE TABLE seed_items AS SELECT * FROM items;
CREATE TABLE seed_products AS SELECT * FROM products;
CREATE TABLE seed_payments AS SELECT * FROM payments;

DROP TABLE orders;
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total INTEGER, status VARCHAR(40), channel VARCHAR(40), placed {instant} NULL, coupon VARCHAR(40), reference VARCHAR(40));
DROP TABLE payments;
CREATE TABLE payments (id INTEGER, order_id INTEGER, amount INTEGER, method VARCHAR(40), currency VARCHAR(40));

INSERT INTO orders SELECT s.*, concat('R', id) FROM seed_orders s;
INSERT INTO payments SELECT * FROM seed_payments;
INSERT INTO customers SELECT id + 6 * k, concat(name, ' ', k), country, state, referrer + 6 * k, credit FROM copies, seed_customers WHERE k <= 35000 ORDER BY 1;
INSERT INTO products SELECT id + 10 * k, concat(title, ' ', k), kind, price + k % 7, stock, launched, cost FROM copies, seed_products WHERE k < 500 ORDER BY 1;
INSERT INTO orders SELECT id + 7 * k, customer_id + 6 * (1 + k % 35000), total + 5 * (k % 41), status, channel, {moment}, coupon, concat('R', id + 7 * k)
  FROM copies, seed_orders ORDER BY 1;
INSERT INTO items SELECT id + 10 * k, order_id + 7 * k, product_id + 10 * (k % 500), quantity FROM copies, seed_items ORDER BY 1;
INSERT INTO payments SELECT id + 5 * k, order_id + 7 * k, amount + k % 13, method, currency FROM copies, seed_payments ORDER BY 1;

-- Its faults are all in its last rows, where a look at the first ones finds none.
CREATE TABLE shipments (order_id INTEGER, carrier VARCHAR(40), depot VARCHAR(40), weight INTEGER);
INSERT INTO shipments SELECT 7 * k + id, CASE WHEN id > 1 THEN 'Post' WHEN k > 0.97 * {copies} THEN 'dhl ' ELSE 'DHL' END,
  CASE WHEN k < 0.99 * {copies} THEN concat('depot ', k % 9) END, 1 + k % 30 FROM copies, seed_orders WHERE id <= 2 ORDER BY 1;
INSERT INTO shipments SELECT 7 * k + 1, 'Post', 'depot 1', 3 FROM copies WHERE k > {copies} - 50;

CREATE TABLE daily_rates AS SELECT currency, k AS day_number, rate FROM rates, copies WHERE k <= 99;
DROP TABLE seed_customers, seed_orders, seed_items, seed_products, seed_payments, copies;

CREATE INDEX orders_customer ON orders (customer_id);
CREATE INDEX orders_placed ON orders (placed);
CREATE INDEX orders_reference ON orders (reference);
CREATE INDEX items_order ON items (order_id);
CREATE INDEX payments_order ON payments (order_id);

CREATE VIEW order_lines AS SELECT o.id AS order_id, o.customer_id, o.status, o.total, o.placed, i.product_id, i.quantity FROM orders o JOIN items i ON i.order_id = o.id;
CREATE VIEW sales AS SELECT o.id, o.customer_id, o.total, o.status, o.channel, o.coupon, o.placed, c.country, c.credit FROM orders o JOIN customers c ON c.id = o.customer_id;
CREATE VIEW paid_orders AS SELECT id, customer_id, total, channel, coupon, placed, reference FROM orders WHERE status = 'paid';
CREATE VIEW customer_totals AS SELECT customer_id, count(*) AS orders, sum(total) AS spent, avg(total) AS mean_order FROM orders GROUP BY customer_id;
CREATE VIEW kinds AS SELECT kind, avg(price) AS mean_price FROM products GROUP BY kind;
CREATE VIEW status_revenue AS SELECT o.status, sum(o.total) AS revenue, sum(i.quantity) AS units FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.status
