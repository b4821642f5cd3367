-- 1.1 GB of flat events as JSON Lines, and 1 GB of them as CSV.
CREATE MACRO events(n) AS TABLE
  SELECT i AS id, 'user' || draw(i, 1, 1_000_000) AS "user", 'country' || draw(i, 2, 200) AS country,
         pick(i, 3, ['view', 'click', 'purchase', 'search']) AS action,
         '/' || word(i, 4) || '/' || word(i, 5) AS page, draw(i, 6, 20) AS quantity,
         draw(i, 7, 100_000) / 100 AS price
  FROM range(n) AS rows(i);
COPY (FROM events(scaled(9_000_000))) TO 'x.jsonl';
COPY (FROM events(scaled(17_000_000))) TO 'x.csv';
