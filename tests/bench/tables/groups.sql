-- The group-by table of duckdblabs/db-benchmark, with K = 100: 10 M rows as CSV and as Parquet, and
-- 100 M rows as Parquet.
CREATE MACRO groups(n) AS TABLE
  SELECT printf('id%03d', draw(i, 1, 100)) AS id1, printf('id%03d', draw(i, 2, 100)) AS id2,
         printf('id%010d', draw(i, 3, n // 100)) AS id3, draw(i, 4, 100) AS id4,
         draw(i, 5, 100) AS id5, draw(i, 6, n // 100) AS id6, draw(i, 7, 5) AS v1,
         draw(i, 8, 15) AS v2, draw(i, 9, 100_000_000) / 1e6 AS v3
  FROM range(n) AS rows(i);
COPY (FROM groups(scaled(10_000_000))) TO 'x.csv';
COPY (FROM groups(scaled(10_000_000))) TO 'small.parquet';
COPY (FROM groups(scaled(100_000_000))) TO 'x.parquet';
