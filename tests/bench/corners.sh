# shellcheck shell=bash disable=SC2034,SC2154  # `run` sources this file, and they share variables
# Rows on inputs that nothing was tuned to, in the form of rows.sh. None may be slower than a peer.
corner_rows=(log_words log_status log_sort chinese long_words long_sort source_tree tiny_files)
corner_rows+=(by_column integer_keys struct_keys descending top_words shuffled gzip_words gzip_groups)

# corner_row INPUT: its files are made by the function make_INPUT.
corner_row() {
  floor=1
  input=$1
  make_input=("make_$1")
}

row_log_words() {
  corner_row log
  wordcount_row
}

row_log_status() {
  corner_row log
  millrace=(aggregate text --delimiter blank --no-header --no-quotes --by 9 --count)
  duckdb=(status text)
}

row_log_sort() {
  corner_row log
  millrace=(sort text)
  duckdb=(sort text)
}

row_chinese() {
  corner_row chinese
  wordcount_row
}

row_long_words() {
  corner_row long_lines
  wordcount_row
  mrmpi=() # It must be told the longest line.
}

row_long_sort() {
  corner_row long_lines
  millrace=(sort text)
  duckdb=(sort text)
  gnu=(--buffer-size 4G text)
}

row_source_tree() {
  row_index
  corner_row source_tree
}

row_tiny_files() {
  row_index
  corner_row tiny_files
}

sales_row() {
  floor=1
  input=groups1m
  make_input=("$bin/bench/bench_generate" groups1m "$scale" .)
}

row_by_column() {
  sales_row
  normalize=(plain_groups)
  millrace=(sort sales --column price --numeric)
  duckdb=(by_price sales)
}

row_integer_keys() {
  sales_row
  keys=(integers sales)
  duckdb=("${keys[@]}")
}

row_struct_keys() {
  sales_row
  keys=(structs sales)
  duckdb=("${keys[@]}")
}

row_descending() {
  corner_row log
  millrace=(sort text --reverse)
  duckdb=(descending text)
}

row_top_words() {
  corner_row log
  millrace=(wordcount text --stopwords stopwords --top 20)
  duckdb=(top text stopwords)
}

row_shuffled() {
  floor=1
  input='join'
  make_input=("$bin/bench/bench_generate" join "$scale" .)
  header=$'uname\tlogindate'
  millrace=(join logins --with users:uid --select 'uname,logindate' --shuffle)
  duckdb=(by_user logins users)
}

row_gzip_words() {
  corner_row packed
  millrace=(wordcount text.gz --stopwords stopwords)
  duckdb=(wordcount text.gz stopwords)
}

row_gzip_groups() {
  aggregate_row
  corner_row packed
  millrace[1]=sales.gz
  duckdb[1]=sales.gz
}

make_packed() {
  make_log
  "$bin/bench/bench_generate" groups1m "$scale" .
  gzip --fast text sales
}

# 7 M lines of a web server's log.
make_log() {
  echo GET >stopwords
  awk -v lines="$((70000 * scale))" 'BEGIN {
    split("api/v2 static/img shop/item blog", folders)
    split("Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0|curl/8.1|Wget/1.21", agents, "|")
    for (i = 0; i < lines; i++) {
      host = int(2 ^ (20 * rand())) * 2654435761 % 2 ^ 32
      page = int(2 ^ (22 * rand()))
      printf "%d.%d.%d.%d - - [02/Jan/2027:%02d:%02d:%02d +0000] \"GET /%s/%x HTTP/1.1\" %d %d \"-\" \"%s\"\n",
        host / 2 ^ 24, host / 65536 % 256, host / 256 % 256, host % 256, i / 360000 % 24,
        i / 6000 % 60, i / 100 % 60, folders[1 + page % 4], page * 499, rand() < 0.9 ? 200 : 404,
        page * 7919 % 50000, agents[1 + int(3 * rand())]
    }
  }' >text
}

# 72 M words of one to three Chinese characters, with spaces between them.
make_chinese() {
  echo 的 >stopwords
  awk -v lines="$((30000 * scale))" 'BEGIN {
    for (w = 1; w <= 300000; w++) {
      for (n = 1 + int(3 * rand()); n > 0; n--) {
        c = 19968 + int(6000 * rand() ^ 3)
        words[w] = words[w] sprintf("%c%c%c", 224 + int(c / 4096), 128 + int(c / 64) % 64, 128 + c % 64)
      }
    }
    for (i = 0; i < 24 * lines; i++) printf "%s%s", words[int(300000 ^ rand())], i % 24 < 23 ? " " : "\n"
  }' >text
}

# The log in lines of 1 MB.
make_long_lines() {
  make_log
  tr '\n' ' ' <text | fold --bytes --width 1000000 >folded
  echo >>folded
  mv folded text
}

# Boost's headers, in one folder as the peers need them.
make_source_tree() {
  mkdir documents
  grep -rLP '[^\t\n\r -~]' /usr/include/boost | grep -v ' ' | sort |
    awk -v scale="$scale" 'NR % 100 < scale { name = $0; gsub("/", "_", name); print $0, "documents/" name }' |
    xargs -n 2 cp
}

# 100,000 files of ten lines.
make_tiny_files() {
  mkdir documents
  scale=$(((scale + 6) / 7)) make_log
  head -n "$((10000 * scale))" text | split --lines 10 --suffix-length 4 - documents/
  rm text
}
