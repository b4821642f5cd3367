-- 1 GB of documents as JSON Lines, from 10,000 domains, and a list of 1,000 of the domains.
COPY (
  SELECT i AS id, 'site' || draw(i, 1, 10_000) || '.example' AS domain,
         array_to_string([word(i, j) FOR j IN range(2, 2 + draw(i, 0, 700))], ' ') AS text
  FROM range(scaled(500_000)) AS rows(i)
) TO 'x.jsonl';
COPY (SELECT 'site' || (i * 10 + 1) || '.example' AS domain FROM range(1000) AS rows(i)) TO 'keys.csv';
