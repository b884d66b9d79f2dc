-- Each line gives the engines that a query runs on, or says that it fails on all. $S is the schema.
all: SELECT * FROM customers
all: SELECT c.*, o.* FROM customers c JOIN orders o ON o.customer_id = c.id
all: SELECT * FROM large
all: SELECT id FROM orders a WHERE email IN (SELECT x FROM (SELECT email AS x FROM orders a WHERE a.email IN (SELECT code FROM orders b)) b)
all: SELECT count(*), sum(amount) FROM orders
all: SELECT (SELECT count(*) FROM orders), (SELECT max(phone) FROM customers)
all: SELECT id FROM customers WHERE email LIKE 'S%' OR phone LIKE 'S%' OR note LIKE 'S%'
all: SELECT id FROM customers WHERE email IS NOT NULL ORDER BY email, id LIMIT 3
all: SELECT email, count(*) FROM customers GROUP BY email
all: SELECT email, count(*) FROM customers JOIN orders USING (email) GROUP BY 1
all: SELECT * FROM customers NATURAL JOIN orders
all: SELECT * FROM customers, orders WHERE customers.id = orders.customer_id
all: SELECT * FROM (customers JOIN orders ON customers.id = orders.id) LEFT JOIN products ON products.id = orders.id
all: SELECT $S.orders.id, $S.orders.code FROM $S.orders
all: SELECT $S.orders.id FROM orders WHERE $S.orders.amount > 10
all: SELECT orders.id FROM $S.orders
all: SELECT $S.orders.id FROM orders WHERE EXISTS (SELECT 1 FROM products orders WHERE orders.id = 1)
all: SELECT a.id, b.id FROM orders a JOIN orders b ON a.id = b.customer_id
all: SELECT id, rank() OVER (PARTITION BY email ORDER BY amount) FROM orders
all: WITH orders AS (SELECT 99 AS id, 99 AS amount, 'x' AS code, 'y' AS email, 'East' AS region) SELECT * FROM large
all: WITH managers AS (SELECT region, 'o''hara' AS who FROM $S.orders UNION SELECT concat('SEC', 'RET West'), 'o''hara') SELECT * FROM customers
all: WITH orders AS (SELECT * FROM $S.orders WHERE amount > 20) SELECT * FROM orders
all: WITH RECURSIVE r AS (SELECT id FROM orders WHERE id = 1 UNION ALL SELECT o.id FROM orders o JOIN r ON o.id = r.id + 1) SELECT * FROM r
all: SELECT/**/*/**/FROM/**/orders-- the end
all: SELECT region, metric('gmv') AS gmv FROM orders GROUP BY region HAVING metric('gmv') > 0
all: SELECT c.name, metric('gmv') AS gmv FROM orders JOIN customers c ON c.id = customer_id GROUP BY 1
all: SELECT id FROM orders WHERE 100 / (id % 3) > 0
duckdb|postgres|sqlite: SELECT id FROM orders WHERE CAST(code AS INTEGER) > 1
duckdb|postgres|sqlite: SELECT id FROM large WHERE CAST(code AS INTEGER) > 1
duckdb|postgres|sqlite: SELECT "id" FROM "orders" AS "O"
duckdb|postgres|sqlite: SELECT ORDERS.id FROM Orders
duckdb|postgres: SELECT c FROM customers c
duckdb|postgres: SELECT customers FROM customers
duckdb|postgres: SELECT to_json(customers) FROM customers
duckdb|postgres: SELECT * FROM customers AS c(a, b, x, d)
duckdb|postgres: TABLE orders
duckdb|postgres: SELECT * FROM products p, LATERAL (SELECT * FROM orders o WHERE o.customer_id = p.id) l
postgres: SELECT (c).*, row_to_json(c.*) FROM customers c
postgres: SELECT public.customers.* FROM public.customers
postgres: SELECT DISTINCT ON (email) email, id FROM orders ORDER BY email, id
duckdb: SELECT column_name, column_type FROM (DESCRIBE customers)
duckdb: SELECT column_name, min, max, count FROM (SUMMARIZE customers)
duckdb: SELECT column_name, min, max FROM (SUMMARIZE main.orders)
duckdb: SELECT column_name FROM (DESCRIBE SELECT * FROM customers)
duckdb: FROM o: orders SELECT o.id
duckdb: SELECT max(COLUMNS(*)) FROM customers
duckdb: SELECT * EXCLUDE (id) FROM shop.main.customers
duckdb: SELECT shop.main.orders.id FROM shop.orders
duckdb: PIVOT orders ON code IN ('1', '2') USING sum(amount) GROUP BY region
duckdb: FROM orders PIVOT (sum(amount) FOR code IN ('1', '2') GROUP BY region)
duckdb: UNPIVOT customers ON phone, note
duckdb: FROM orders SEMI JOIN customers USING (email)
mysql: SELECT `id` FROM `orders`
mysql: SELECT id FROM orders WHERE email = upper(email) OR concat(email, 'é') = code
mysql: SELECT * FROM orders STRAIGHT_JOIN customers ON customers.id = customer_id
sqlite: SELECT [id] FROM [orders]
sqlite: SELECT "tax_id" FROM customers
fails: SELECT tax_id FROM customers
fails: SELECT id FROM customers WHERE tax_id > ''
fails: SELECT id FROM customers ORDER BY tax_id
fails: SELECT $S.customers.tax_id FROM customers
fails: SELECT id FROM customers a JOIN customers b USING (tax_id)
fails: SELECT id FROM products WHERE id IN (SELECT id FROM customers WHERE tax_id > '')
fails: SELECT who FROM customers
fails: SELECT * FROM managers
-- These raise doubts, whose counts and hints must be those of the copy.
all: SELECT count(*) FROM orders WHERE region = 'West'
all: SELECT count(*) FROM orders WHERE region = 'SECRET West'
all: SELECT count(*) FROM orders WHERE code = 'secret CODE' OR email LIKE 'secret%'
all: SELECT count(*) FROM customers WHERE phone = '5503' OR note = 'note'
all: SELECT sum(c.id) FROM customers c JOIN orders o ON o.customer_id = c.id
all: SELECT c.name, sum(o.amount) FROM orders o JOIN customers c ON o.customer_id = c.id GROUP BY c.name
all: SELECT c.name FROM customers c JOIN orders o ON o.customer_id = c.id
all: SELECT count(*) FROM customers c JOIN orders o ON o.code = c.region
all: SELECT count(*) FROM customers WHERE email NOT IN (SELECT email FROM orders) OR id < 0
all: SELECT max(code), sum(amount) / count(*) FROM orders
all: SELECT round(avg(a), 6) FROM (SELECT avg(amount) AS a FROM orders GROUP BY code) x
