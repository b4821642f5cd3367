-- The join tables of duckdblabs/db-benchmark, as CSV and as Parquet: 10 M rows, and tables of 10,
-- 10,000 and 10 M rows with unique keys, which match 90% of them.
CREATE MACRO medium_count() AS scaled(10_000);
CREATE MACRO big_count() AS scaled(10_000_000);
-- A permutation of 1 to n, shifted by a tenth; 7919 is a prime that does not divide n.
CREATE MACRO unique_key(i, n) AS (i * 7919 % n + 1 + n // 10)::INTEGER;
CREATE MACRO measure(i, stream) AS draw(i, stream, 100_000_000) / 1e6;

CREATE TABLE x AS
  SELECT draw(i, 1, 10) AS id1, draw(i, 2, medium_count()) AS id2, draw(i, 3, big_count()) AS id3,
         'id' || id1 AS id4, 'id' || id2 AS id5, 'id' || id3 AS id6, measure(i, 4) AS v1
  FROM range(big_count()) AS rows(i);
CREATE TABLE small AS
  SELECT unique_key(i, 10) AS id1, 'id' || id1 AS id4, measure(i, 5) AS v2 FROM range(10) AS rows(i);
CREATE TABLE medium AS
  SELECT draw(i, 6, 10) AS id1, unique_key(i, medium_count()) AS id2, 'id' || id1 AS id4,
         'id' || id2 AS id5, measure(i, 7) AS v2
  FROM range(medium_count()) AS rows(i);
CREATE TABLE big AS
  SELECT draw(i, 8, 10) AS id1, draw(i, 9, medium_count()) AS id2, unique_key(i, big_count()) AS id3,
         'id' || id1 AS id4, 'id' || id2 AS id5, 'id' || id3 AS id6, measure(i, 10) AS v2
  FROM range(big_count()) AS rows(i);

COPY x TO 'x.csv';
COPY x TO 'x.parquet';
COPY small TO 'small.csv';
COPY small TO 'small.parquet';
COPY medium TO 'medium.csv';
COPY medium TO 'medium.parquet';
COPY big TO 'big.csv';
COPY big TO 'big.parquet';
