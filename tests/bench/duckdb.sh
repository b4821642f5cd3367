#!/usr/bin/env bash
# The DuckDB peer. Each thread writes OUT/part-N.csv, unsorted; a sort writes one part.
#
#   duckdb.sh wordcount|top TEXT STOPWORDS OUT
#   duckdb.sh index DIRECTORY OUT
#   duckdb.sh join LOGINS USERS SEXES OUT
#   duckdb.sh quoted LOGINS USERS SEXES OUT
#   duckdb.sh filter RECORDS KEYS OUT
#   duckdb.sh sort|descending LINES OUT
#   duckdb.sh by_user LOGINS USERS OUT
#   duckdb.sh aggregate|by_price|integers|structs SALES OUT
#   duckdb.sh status LOG OUT
#
# DUCKDB names the program and THREADS its threads. Input must be UTF-8 without the byte 0x01.
set -euo pipefail

# Every query_JOB takes its inputs as SQL expressions and sets `query`. It may also set `prelude`,
# statements to run first, `delimiter`, which separates the output's columns, and `layout`.
prelude=''
delimiter='\t'
layout=PER_THREAD_OUTPUT

# No sniffing and no quoting: both cost time, and the inputs need neither.
readonly raw="header = false, auto_detect = false, quote = '', escape = '', strict_mode = false"
readonly as_lines="$raw, delim = E'\\x01', columns = {line: 'VARCHAR'}"
# Plain replacements and a plain split are faster than a regular expression.
readonly words="unnest(string_split(
  replace(replace(replace(line, chr(9), ' '), chr(12), ' '), chr(13), ' '), ' '))"

# Dropping the stop words after counting saves a look-up for each token.
query_wordcount() {
  query="
    SELECT word, n
    FROM (SELECT word, count(*) AS n
          FROM (SELECT $words AS word FROM read_csv($1, $as_lines))
          WHERE word <> '' GROUP BY word)
    ANTI JOIN read_csv($2, $as_lines) AS stopwords ON word = line"
}

query_top() {
  query_wordcount "$@"
  query+=' ORDER BY n DESC, word LIMIT 20'
}

# Until it is printed, a posting is one integer: the file index above bit 32, and the count below.
query_index() {
  prelude="
    SET VARIABLE paths = (SELECT list(file ORDER BY file) FROM glob($1 || '/*'));
    SET VARIABLE labels = [parse_filename(path) || '-->' FOR path IN getvariable('paths')];"
  query="
    SELECT word, array_to_string(
      list_transform(list_sort(list((file << 32) + n)),
        lambda posting: getvariable('labels')[(posting >> 32) + 1] || (posting & 4294967295)),
      chr(9))
    FROM (SELECT word, file, count(*) AS n
          FROM (SELECT $words AS word, file_index::BIGINT AS file
                FROM read_csv(getvariable('paths'), $as_lines))
          WHERE word <> '' GROUP BY word, file)
    GROUP BY word"
}

# The headers are read as rows, and join to the header of the result.
query_join() { join_tables "$raw, delim = E'\\t'" '' "$@"; }

query_quoted() {
  join_tables "header = false, auto_detect = false, delim = ',', quote = '\"', escape = '\"'" \
    ", note: 'VARCHAR'" "$@"
}

# join_tables DIALECT MORE_LOGIN_COLUMNS LOGINS USERS SEXES
join_tables() {
  local as_pairs="$1, columns = {key: 'VARCHAR', value: 'VARCHAR'}"
  query="
    SELECT users.value, sexes.value, logindate
    FROM read_csv($3, $1, columns = {uid: 'VARCHAR', sexid: 'VARCHAR', logindate: 'VARCHAR'$2})
    LEFT JOIN read_csv($4, $as_pairs) AS users ON uid = users.key
    LEFT JOIN read_csv($5, $as_pairs) AS sexes ON sexid = sexes.key"
}

# A semi-join. The reader splits each line at its underscore and the writer restores that, which is
# faster than splitting complete lines in the query. Reading the keys as integers is slower.
query_filter() {
  delimiter=_
  query="
    SELECT imei, suffix
    FROM read_csv($1, $raw, delim = '_', columns = {imei: 'VARCHAR', suffix: 'VARCHAR'})
    WHERE imei IN (SELECT line FROM read_csv($2, $as_lines))"
}

query_sort() {
  prelude='SET preserve_insertion_order = true;'
  layout="FILE_SIZE_BYTES '1TB'"
  query="SELECT line FROM read_csv($1, $as_lines) ORDER BY line"
}

query_descending() {
  query_sort "$1"
  query+=' DESC'
}

# In key order, as `join --shuffle` gives it.
query_by_user() {
  local as_text="$raw, delim = E'\\t'"
  query_sort "$1"
  query="
    SELECT uname, logindate
    FROM read_csv($1, $as_text, columns = {uid: 'VARCHAR', sexid: 'VARCHAR', logindate: 'VARCHAR'})
    LEFT JOIN read_csv($2, $as_text, columns = {key: 'VARCHAR', uname: 'VARCHAR'}) ON uid = key
    ORDER BY uid"
}

# read_sales FILE [PRICE_TYPE]
read_sales() {
  echo "read_csv($1, $raw, skip = 1, delim = ',',
                 columns = {key: 'VARCHAR', quantity: 'INTEGER', price: '${2:-DOUBLE}'})"
}

query_aggregate() {
  query="SELECT key, count(*), sum(quantity), sum(price) FROM $(read_sales "$1") GROUP BY key"
}

query_by_price() {
  query_sort "$1"
  delimiter=,
  query="SELECT * FROM $(read_sales "$1" VARCHAR) ORDER BY price::DOUBLE"
}

query_integers() {
  query="SELECT (100 * price)::BIGINT, sum(quantity) FROM $(read_sales "$1") GROUP BY 1"
}

query_structs() {
  query="SELECT trunc(price)::BIGINT, quantity, sum(quantity) FROM $(read_sales "$1") GROUP BY 1, 2"
}

query_status() {
  query="SELECT split_part(line, ' ', 9), count(*) FROM read_csv($1, $as_lines) GROUP BY 1"
}

if (($# < 3)) || [[ $(type -t "query_$1") != function ]]; then
  sed -n 's/^#   /usage: /p' "$0" >&2
  exit 2
fi
job=$1
literals=()
for path in "${@:2}"; do literals+=("'${path//\'/\'\'}'"); done
"query_$job" "${literals[@]:0:$#-2}"

# Without sniffing the optimizer cannot estimate which table is smaller, so it is forced to build
# its hash tables from the right-hand sides, as written.
exec "${DUCKDB:-duckdb}" -init /dev/null -batch -bail -c "
  SET autoinstall_known_extensions = false;
  SET autoload_known_extensions = false;
  SET threads = ${THREADS:-2};
  SET preserve_insertion_order = false;
  SET disabled_optimizers = 'build_side_probe_side';
  $prelude
  COPY ($query) TO ${literals[-1]} (
    FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER E'$delimiter',
    $layout, FILENAME_PATTERN 'part-{i}')"
