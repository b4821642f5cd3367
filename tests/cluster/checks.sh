# shellcheck shell=bash
# Assertions and inputs for the scripts in this directory.

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# assert_same_output DIRECTORY DIRECTORY
assert_same_output() {
  [[ -s $1/part-00000 ]] || fail "$1 is empty"
  cmp <(cat "$1"/part-*) <(cat "$2"/part-*) || fail "$2 differs from $1"
}

# assert_same_table MILLRACE DIRECTORY FILE.h5: FILE.h5, which has a column `count`, contains the
# same rows as DIRECTORY.
assert_same_table() {
  [[ -s $2/part-00000 ]] || fail "$2 is empty"
  cmp <(cat "$2"/part-*) \
    <("$1" filter "$3" --column count --keys /dev/null --invert --quiet | tail -n +2) ||
    fail "$3 differs from $2"
}

# assert_fails TEXT COMMAND...: COMMAND fails with a single message that contains TEXT, and leaves
# no output in `out`.
assert_fails() {
  local expected=$1 status=0
  "${@:2}" -o out 2>errors || status=$?
  [[ $status == 1 && $(grep -c '^millrace:' errors) == 1 && $(<errors) == *"$expected"* ]] ||
    fail "status $status, not 1 with '$expected': $(<errors)"
  [[ -z $(find . -maxdepth 1 -name out -o -name '.out.*') ]] || fail "output was left behind"
}

# get_metric DIRECTORY NAME: prints each value of the field NAME in the directory's report.
get_metric() { awk -F '[:,]' -v name="\"$2\"" '$1 ~ name { print $2 }' "$1/_report.json" | tr -d ' '; }

# assert_number NUMBER CONDITION DESCRIPTION, for example: assert_number 3 '< 4' "the count"
assert_number() { awk "BEGIN { exit !($1 $2) }" || fail "$3 is $1, not $2"; }

# Each of these reads one number per line from standard input.
get_max() { sort -g | tail -n 1; }
get_sum() { awk '{ sum += $1 } END { printf "%.0f\n", sum }'; }
get_max_over_mean() { awk '{ sum += $1; if ($1 > max) max = $1 } END { print max * NR / sum }'; }

# generate_zipf_rows ROW_COUNT KEY_COUNT: prints rows of a key, the row index and some text. Low
# keys are the most frequent.
generate_zipf_rows() {
  awk -v rows="$1" -v keys="$2" 'BEGIN {
    srand(1)
    for (i = 0; i < rows; i++) printf "k%d\t%d\tof some more text\n", keys ^ rand(), i
  }'
}

# generate_unique_rows COUNT: a row for each of the keys k1, k2, ...
generate_unique_rows() { seq "$1" | sed 's/.*/k&\tname &/'; }
