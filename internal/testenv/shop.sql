CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40), country VARCHAR(40), state VARCHAR(40), referrer INTEGER, credit INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total INTEGER, status VARCHAR(40), channel VARCHAR(40), placed TIMESTAMP, coupon VARCHAR(40));
CREATE TABLE items (id INTEGER, order_id INTEGER, product_id INTEGER, quantity INTEGER);
CREATE TABLE products (id INTEGER, title VARCHAR(40), kind VARCHAR(40), price DOUBLE PRECISION, stock VARCHAR(40), launched VARCHAR(40), cost VARCHAR(40));
CREATE TABLE payments (id INTEGER PRIMARY KEY, order_id INTEGER, amount INTEGER, method VARCHAR(40), currency VARCHAR(40));
CREATE TABLE rates (currency VARCHAR(40), rate DOUBLE PRECISION, symbol VARCHAR(40));
INSERT INTO customers VALUES (1, 'Alder', 'United Kingdom', NULL, NULL, 100), (2, 'Birch', 'USA', 'CA', 1, 250), (3, 'Cedar', 'USA', 'NY', 1, NULL),
  (4, 'Damson', 'Germany', NULL, 2, 75), (5, 'Elm', 'France', NULL, NULL, 30), (6, 'Birch', 'USA', 'TX', 3, 10);
INSERT INTO orders VALUES (1, 1, 100, 'paid', 'web', TIMESTAMP '2023-06-01 09:00:00', NULL), (2, 1, 50, 'paid', 'Web', TIMESTAMP '2023-06-02 00:00:00', 'JUNE'),
  (3, 2, 70, 'refunded', 'shop', TIMESTAMP '2023-06-03 15:30:00', NULL), (4, 3, 25, 'paid', ' web', TIMESTAMP '2023-06-04 10:00:00', 'JULY'),
  (5, 2, 10, 'open', 'shop', TIMESTAMP '2023-12-31 18:00:00', NULL), (6, 6, 35, 'paid', 'web', TIMESTAMP '2024-01-05 08:00:00', NULL),
  (7, 1, 45, 'paid', 'phone', TIMESTAMP '2024-02-10 12:00:00', NULL);
INSERT INTO items VALUES (1, 1, 1, 2), (2, 1, 2, 1), (3, 1, 3, 5), (4, 2, 1, 1), (5, 3, 2, 3), (6, 3, 9, 1), (7, 4, 4, 2), (8, 5, 1, 1), (9, 6, NULL, 4), (10, 7, 3, 1);
INSERT INTO products VALUES (1, 'Tea', 'food', 2.5, '9', '3/15/2021', '1,200'), (2, 'Jam', 'food', 4.0, '10', '11/2/2020', '300'),
  (3, 'Rye', 'food', 1.0, '120', '1/20/2022', '2,500'), (4, 'Ink', 'office', 12.0, '85', '7/4/2019', '40');
INSERT INTO payments VALUES (1, 1, 60, 'card', 'USD'), (2, 1, 40, 'cash', 'USD'), (3, 2, 50, 'card', 'EUR'), (4, 3, 70, 'card', 'GBP'), (5, 4, 25, 'cash', 'EUR');
INSERT INTO rates VALUES ('USD', 1.0, '$'), ('EUR', 1.1, 'E')
