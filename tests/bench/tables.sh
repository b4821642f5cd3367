# shellcheck shell=bash disable=SC2034,SC2154  # `run` sources this file, and they share variables
# Rows for the table jobs, in the form of rows.sh. Each program writes the one file `result_file`,
# the peers' argument is SQL, and tables/INPUT.sql generates the input.
table_rows=(jsonl_groups jsonl_filter csv_convert jsonl_convert parquet_sort)
table_rows+=({csv,parquet}_group{1..10} {csv,parquet}_join{1..5} {csv,parquet}_tpch1 log_urls log_p95)

run_tables_script() { "$peer_python" "$script_directory/tables.py" "$@"; }

# Parquet is compressed with zstd by all three programs.
get_copy_options() {
  case $result_file in
    *.parquet) echo '(COMPRESSION zstd)' ;;
    *.jsonl.zst) echo '(FORMAT json, COMPRESSION zstd)' ;;
  esac
}

# set_query SQL MILLRACE_ARGUMENT...
set_query() {
  duckdb=("$1")
  polars=("$1")
  millrace=("${@:2}")
}

# A row's name is FORMAT_QUERY.
set_table_row() {
  local format=${1%%_*} query=${1#*_}
  result_file=result.$format
  case $query in
    group[0-9]*) set_group_by_row "$format" "${query#group}" ;;
    join*) set_table_join_row "$format" "${query#join}" ;;
    tpch1) set_tpch_row "x.$format" ;;
    urls | p95) set_log_row "$query" ;;
    groups)
      input=events floor=2.5
      set_query "SELECT country, count(*) AS n, sum(price) AS price FROM 'x.jsonl' GROUP BY country" \
        aggregate x.jsonl --by country --count --sum price
      ;;
    filter)
      input=documents floor=2.5 result_file=result.jsonl.zst
      set_query "SELECT * FROM 'x.jsonl' SEMI JOIN 'keys.csv' USING (domain)" \
        filter x.jsonl --column domain --keys keys.csv --keys-column domain
      duckdb=("FROM 'x.jsonl' SEMI JOIN read_csv('keys.csv', header = true) USING (domain)")
      ;;
    convert)
      input=events floor=2 result_file=result.parquet
      set_query "SELECT * FROM 'x.$format'" cat "x.$format"
      ;;
    sort)
      input=records floor=2 digest_options=(ordered)
      set_query "SELECT * FROM 'x.parquet' ORDER BY key" sort x.parquet --column key
      ;;
  esac
  make_input=(run_tables_script generate "$input" "$scale")
}

# set_group_by_row FORMAT QUESTION
set_group_by_row() {
  local file=x.$1 keys measures options
  input=groups
  [[ $1 == csv ]] && floor=2 || floor=1
  [[ $1$2 != parquet10 ]] || file=small.parquet
  case $2 in
    1) keys=id1 measures='sum(v1) AS v1' options=(--sum v1) ;;
    2) keys=id1,id2 measures='sum(v1) AS v1' options=(--sum v1) ;;
    3) keys=id3 measures='sum(v1) AS v1, avg(v3) AS v3' options=(--sum v1 --mean v3) ;;
    4)
      keys=id4 measures='avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3'
      options=(--mean v1 --mean v2 --mean v3)
      ;;
    5)
      keys=id6 measures='sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3'
      options=(--sum v1 --sum v2 --sum v3)
      ;;
    6) keys=id4,id5 measures='stddev(v3) AS s, median(v3) AS m' options=(--stddev v3 --median v3) ;;
    7)
      keys=id3 measures='max(v1) - min(v2) AS r'
      options=(--max v1 --min v2 --select 'id3, max_v1 - min_v2 AS r')
      ;;
    8)
      set_query "SELECT id6, unnest(max(v3, 2)) AS v3 FROM '$file' GROUP BY id6" \
        sort "$file" --column v3:desc --numeric --top 2 --per id6 --select 'id6, v3'
      polars=("top_two $file")
      return
      ;;
    9)
      keys=id2,id4 measures='pow(corr(v1, v2), 2) AS r2'
      options=(--corr 'v1,v2' --select 'id2, id4, pow(corr_v1_v2, 2) AS r2')
      ;;
    10) keys=id1,id2,id3,id4,id5,id6 measures='count(*) AS n, sum(v3) AS v3' options=(--count --sum v3) ;;
  esac
  set_query "SELECT $keys, $measures FROM '$file' GROUP BY $keys" \
    aggregate "$file" --by "$keys" "${options[@]}"
}

# set_table_join_row FORMAT QUESTION
set_table_join_row() {
  local table key others type=INNER options=(--inner) column sql_list='' list=''
  input=joins floor=1
  case $2 in
    1) table=small key=id1 others=(id4 v2) ;;
    2) table=medium key=id2 others=(id1 id4 id5 v2) ;;
    3) table=medium key=id2 others=(id1 id4 id5 v2) type=LEFT options=() ;;
    4) table=medium key=id5 others=(id1 id2 id4 v2) ;;
    5) table=big key=id3 others=(id1 id2 id4 id5 id6 v2) ;;
  esac
  for column in id{1..6} v1; do sql_list+=", x.$column" list+=", 1.$column"; done
  for column in "${others[@]}"; do
    sql_list+=", $table.$column AS right_$column" list+=", 2.$column AS right_$column"
  done
  set_query "SELECT ${sql_list#, } FROM 'x.$1' $type JOIN '$table.$1' ON x.$key = $table.$key" \
    join "x.$1" --with "$table.$1:$key" "${options[@]}" --select "${list#, }"
}

set_tpch_row() {
  local price='l_extendedprice * (1 - l_discount)' keys=l_returnflag,l_linestatus
  input=lineitem
  set_query "SELECT $keys, count(*) AS n, sum(l_quantity) AS quantity, sum(l_extendedprice) AS base,
      sum($price) AS price, sum($price * (1 + l_tax)) AS charge, avg(l_quantity) AS mean_quantity,
      avg(l_extendedprice) AS mean_price, avg(l_discount) AS mean_discount
    FROM '$1' WHERE l_shipdate <= '1998-09-02' GROUP BY $keys ORDER BY $keys" \
    aggregate "$1" --where "l_shipdate <= DATE '1998-09-02'" --by "$keys" --count \
    --sum l_quantity --sum l_extendedprice --sum "$price AS price" \
    --sum "$price * (1 + l_tax) AS charge" --mean l_quantity --mean l_extendedprice --mean l_discount
  # Polars would round the products of decimals to two places.
  [[ $1 == *.csv ]] || polars=("$(sed -E 's/l_(extendedprice|discount|tax)/&::DOUBLE/g' <<<"${polars[0]}")")
}

# DuckDB reads the log as CSV with spaces, and takes the day from the text, which is its fastest way.
set_log_row() {
  local requests="(SELECT strptime(time[2:12], '%d/%b/%Y') AS day, split_part(request, ' ', 2) AS url, bytes
    FROM read_csv('access.log', delim = ' ', quote = '\"', header = false, auto_detect = false, columns = {
      ip: 'VARCHAR', identity: 'VARCHAR', name: 'VARCHAR', time: 'VARCHAR', zone: 'VARCHAR',
      request: 'VARCHAR', status: 'INTEGER', bytes: 'BIGINT', referer: 'VARCHAR', agent: 'VARCHAR'}))"
  local options=(aggregate access.log --format access-log --by "date_trunc('day', time) AS day")
  input=access_log floor=3 result_file=result.csv
  if [[ $1 == urls ]]; then
    set_query "SELECT day, url, count(*) AS n FROM $requests GROUP BY day, url
      QUALIFY row_number() OVER (PARTITION BY day ORDER BY n DESC, url) <= 10" \
      "${options[@]}" --by url --count --top 10 --per day
  else
    set_query "SELECT day, quantile_cont(bytes, 0.95) AS p95 FROM $requests GROUP BY day" \
      "${options[@]}" --quantile bytes:0.95
  fi
  polars=()
}
