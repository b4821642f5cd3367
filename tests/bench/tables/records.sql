-- 50 M Parquet rows with a random key.
COPY (
  SELECT (hash(i) >> 1)::BIGINT AS key, 'group' || draw(i, 1, 1000) AS label,
         draw(i, 2, 1000) AS quantity, draw(i, 3, 100_000) / 100 AS price
  FROM range(scaled(50_000_000)) AS rows(i)
) TO 'x.parquet';
