-- 1 GB of requests over 30 days, in the combined log format.
COPY (
  SELECT format('10.{}.{}.{} - - [{} +0000] "GET /{}/{} HTTP/1.1" {} {} "https://{}.example/" "{}"',
                draw(i, 1, 16), draw(i, 2, 255), draw(i, 3, 255),
                strftime(TIMESTAMP '2026-06-01' + to_seconds(i * 2_592_000 // scaled(5_500_000)),
                         '%d/%b/%Y:%H:%M:%S'),
                pick(i, 4, ['docs', 'shop', 'blog']), word(i, 5),
                pick(i, 6, [200, 200, 200, 200, 304, 404]), draw(i, 7, 200_000), word(i, 8),
                pick(i, 9, ['Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0',
                            'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0']))
  FROM range(scaled(5_500_000)) AS rows(i)
) TO 'access.log' (FORMAT csv, HEADER false, QUOTE '', DELIMITER '\t');
