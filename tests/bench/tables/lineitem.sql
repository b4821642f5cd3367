-- 6 M rows with the columns and value ranges of TPC-H's lineitem, as CSV and as Parquet.
CREATE TABLE lineitem AS
  SELECT i // 4 AS l_orderkey, draw(i, 1, 200_000) AS l_partkey, draw(i, 2, 10_000) AS l_suppkey,
         i % 4 + 1 AS l_linenumber, draw(i, 3, 50)::DECIMAL(15, 2) AS l_quantity,
         (l_quantity * (90_000 + draw(i, 4, 120_000)) * 0.01)::DECIMAL(15, 2) AS l_extendedprice,
         ((draw(i, 5, 11) - 1) * 0.01)::DECIMAL(15, 2) AS l_discount,
         ((draw(i, 6, 9) - 1) * 0.01)::DECIMAL(15, 2) AS l_tax,
         DATE '1992-01-01' + draw(i, 7, 2526) AS l_shipdate,
         l_shipdate + draw(i, 8, 120) - 60 AS l_commitdate,
         l_shipdate + draw(i, 9, 30) AS l_receiptdate,
         if(l_receiptdate > DATE '1995-06-17', 'N', pick(i, 10, ['R', 'A'])) AS l_returnflag,
         if(l_shipdate > DATE '1995-06-17', 'O', 'F') AS l_linestatus,
         pick(i, 11, ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN']) AS l_shipinstruct,
         pick(i, 12, ['REG AIR', 'AIR', 'RAIL', 'SHIP', 'TRUCK', 'MAIL', 'FOB']) AS l_shipmode,
         concat_ws(' ', word(i, 13), word(i, 14), word(i, 15), word(i, 16)) AS l_comment
  FROM range(scaled(6_000_000)) AS rows(i);
COPY lineitem TO 'x.csv';
COPY lineitem TO 'x.parquet';
