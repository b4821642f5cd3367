# shellcheck shell=bash disable=SC2034,SC2154  # `run` sources this file, and they share variables
# The rows of the benchmark. To add one, list it here and write its row_NAME, which sets:
#
#   floor       the minimum speedup of Millrace over the fastest peer, if the row has a target
#   packages    Debian packages that the input comes from
#   make_input  a command that fills the current directory; by default, bench_generate's input NAME
#   header      a line that every part of the result may repeat
#   input       the name of its input directory, if it shares another row's
#   normalize   a command that is run on each result, untimed, to make results comparable
#   millrace, example, duckdb, mrmpi, gnu, zcat, pandas, numbers, plain, streaming, native, pipeline, keys
#               each program's arguments, without the output; a program that has none is skipped
#
# File names are relative to the row's input directory.
all_rows=(zipf distinct gcide join index filter urls sort spill sorted reversed equal prefixed)
all_rows+=(gzip quoted folded unicode)
all_rows+=(groups100 groups1m groups20m hdf5_in hdf5_out)
all_rows+=(stream_cat stream_cat1 stream_awk stream_awk1 stream_line)

set_wordcount_row() {
  millrace=(wordcount text --stopwords stopwords)
  example=(stopword_count text --cache stopwords#stopwords)
  duckdb=(wordcount text stopwords)
  mrmpi=("${duckdb[@]}")
}

row_zipf() {
  floor=3
  set_wordcount_row
}

row_distinct() {
  floor=3
  set_wordcount_row
}

row_gcide() {
  floor=2
  packages=(dict-gcide)
  make_input=(unpack_gcide)
  set_wordcount_row
}

row_urls() {
  set_wordcount_row
}

row_join() {
  floor=3
  header=$'uname\tsex\tlogindate'
  millrace=(join logins --with users:uid --with sexes:sexid --select 'uname,sex,logindate')
  example=(join_logins logins --cache users#users --cache sexes#sexes)
  duckdb=(join logins users sexes)
  mrmpi=("${duckdb[@]}")
}

row_index() {
  floor=2.5
  millrace=(index documents)
  example=(two_stage_index documents)
  duckdb=(index documents)
  mrmpi=("${duckdb[@]}")
}

row_filter() {
  floor=2.5
  millrace=(filter records --keys keys --column 1 --until _)
  duckdb=(filter records keys)
  mrmpi=("${duckdb[@]}")
}

row_gzip() {
  floor=1
  make_input=(make_gzipped_text)
  millrace=(wordcount text.gz --stopwords stopwords)
  zcat=(text.gz)
}

row_quoted() {
  floor=2
  make_input=(make_quoted_tables)
  header=$'uname\tsex\tlogindate'
  millrace=(join logins --with users:uid --with sexes:sexid --select 'uname,sex,logindate')
  duckdb=(quoted logins users sexes)
}

# The next two have no peer: each should take at most twice as long as zipf.
row_folded() { set_word_options_row --fold-case; }
row_unicode() { set_word_options_row --fold-case --words unicode; }

set_word_options_row() {
  input=zipf
  make_input=("$bin/bench/bench_generate" zipf "$scale" .)
  millrace=(wordcount text --stopwords stopwords "$@")
}

row_sort() {
  floor=2.5
  make_input=(make_random_lines)
  millrace=(sort lines)
  duckdb=(sort lines)
}

row_spill() {
  floor=2.5
  input='sort'
  make_input=(make_random_lines)
  millrace=(sort lines --memory 64M)
  gnu=(--buffer-size "$((64 * ranks))M" lines)
}

# set_hard_sort_row NAME: the input is the sort's, changed by the function NAME_lines.
set_hard_sort_row() {
  make_input=(change_lines "$1_lines")
  millrace=(sort lines)
  duckdb=(sort lines)
}

row_sorted() { set_hard_sort_row sorted; }
row_reversed() { set_hard_sort_row reversed; }
row_equal() { set_hard_sort_row equal; }
row_prefixed() { set_hard_sort_row prefixed; }

set_aggregate_row() {
  floor=2
  normalize=(normalize_groups)
  millrace=(aggregate sales --by key --count --sum quantity --sum price)
  duckdb=(aggregate sales)
}

row_groups100() { set_aggregate_row; }
row_groups1m() { set_aggregate_row; }
row_groups20m() { set_aggregate_row; }

row_hdf5_in() {
  floor=3
  packages=(python3-h5py python3-pandas)
  make_input=(run_hdf5_script generate "$scale")
  normalize=(normalize_groups)
  millrace=(aggregate sales.h5 --by key --count --sum price)
  pandas=(aggregate sales.h5)
}

# Within 1.5 times the plain file's time.
row_hdf5_out() {
  floor=0.67
  packages=(python3-h5py)
  make_input=(true)
  normalize=(run_hdf5_script checksum)
  numbers=(-D "rows=$((400000 * scale))")
  plain=("${numbers[@]}")
}

# Within 2.5 times the time of `millrace sort`, with a reducer for each rank and with Hadoop's
# default of one.
row_stream_cat() { set_stream_cat_row "$ranks"; }
row_stream_cat1() { set_stream_cat_row 1; }

set_stream_cat_row() {
  floor=0.4
  input='sort'
  make_input=(make_random_lines)
  normalize=(drop_last_tabs)
  streaming=(-input lines -mapper cat -reducer cat -numReduceTasks "$1")
  native=(sort lines)
}

row_stream_awk() { set_stream_awk_row "$ranks"; }
row_stream_awk1() { set_stream_awk_row 1; }

# shellcheck disable=SC2016  # the dollars are awk's
set_stream_awk_row() {
  local mapper='{ for (i = 1; i <= NF; i++) print $i "\t1" }'
  local reducer='NR > 1 && $1 "" != word { print word "\t" sum; sum = 0 } { word = $1 ""; sum += $2 }'
  reducer+=' END { if (NR) print word "\t" sum }'
  floor=2
  input=stream_awk
  make_input=(make_tenth_of_zipf)
  streaming=(-input text -mapper "awk '$mapper'" -reducer "awk '$reducer'" -numReduceTasks "$1")
  pipeline=(text "$mapper" "$reducer")
}

# It has no peer, and should take under 0.3 s.
row_stream_line() {
  make_input=(make_one_line)
  streaming=(-input line -mapper cat -reducer cat)
}

drop_last_tabs() { sed -i 's/\t$//' "$1"/part-*; }
make_one_line() { echo 'the mill' >line; }
make_tenth_of_zipf() { "$bin/bench/bench_generate" zipf "$(((scale + 9) / 10))" .; }

run_hdf5_script() { /usr/bin/python3 "$script_directory/hdf5.py" "$@"; }

# The peers write no header, and print an integral float as 12.0.
normalize_groups() { sed -i '/^key/d; s/\.0$//' "$1"/part-*; }

make_random_lines() { "$bin/bench/bench_generate" sort "$scale" .; }
sorted_lines() { sort; }
reversed_lines() { sort --reverse; }
equal_lines() { awk 'NR == 1 { first = $0 } { print first }'; }
prefixed_lines() { awk 'NR == 1 { prefix = substr($0, 11) } { print prefix substr($0, 1, 10) }'; }

change_lines() {
  make_random_lines
  "$1" <lines >changed
  mv changed lines
}

make_gzipped_text() {
  "$bin/bench/bench_generate" zipf "$scale" .
  gzip text
}

# The join's tables as CSV with every field in quotes. Half of the logins are kept, with a note that
# occasionally has a comma, a quote and a line break.
make_quoted_tables() {
  "$bin/bench/bench_generate" join "$scale" .
  sed -i 's/\t/","/; s/.*/"&"/' users sexes
  awk -F '\t' 'NR % 2 {
    note = NR == 1 ? "note" : NR % 32 == 1 ? "said \"\"no\"\",\nthen left" : "ok"
    print "\"" $1 "\",\"" $2 "\",\"" $3 "\",\"" note "\""
  }' logins >quoted
  mv quoted logins
}

# The dictionary has a few bytes that are not UTF-8, which DuckDB would reject.
unpack_gcide() {
  gzip -dc </usr/share/dictd/gcide.dict.dz | iconv -f LATIN1 -t UTF-8 >text
  awk '{ for (i = 1; i <= NF; i++) count[$i]++ } END { for (w in count) print count[w], w }' text |
    sort -k1,1nr -k2 | awk 'NR <= 100 { print $2 }' >stopwords
}
