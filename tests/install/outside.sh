# shellcheck shell=bash
# For the scripts in this directory: moves to an empty directory outside the checkout.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source-path=SCRIPTDIR source=../cluster/checks.sh
source "$checkout/tests/cluster/checks.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

printf 'the mill and the race\nthe mill\n' >text
printf 'the\nand\n' >stop

# assert_word_counts COMMAND...: asserts that COMMAND prints the counts of `text` without the stop words.
assert_word_counts() {
  local counts
  counts=$("$@" text --quiet </dev/null)
  [[ $counts == $'mill\t2\nrace\t1' ]] || fail "$* printed: $counts"
}

# assert_parquet_support COMMAND...: asserts that COMMAND, which starts millrace, writes and reads
# Parquet, unless the build has no module.
assert_parquet_support() {
  [[ -n $PARQUET_MODULE ]] || return 0
  printf 'uid,sexid,logindate\nu1,s1,monday\n' >logins.csv
  "$@" cat logins.csv --header -o logins.parquet --overwrite --quiet </dev/null
  [[ $("$@" cat logins.parquet --select logindate --quiet </dev/null) == *monday ]] ||
    fail "$* did not read Parquet"
}

# copy_project NAME: makes `project`, a user's project of the stop-word count.
copy_project() {
  cp -r "$checkout/tests/install/$1" project
  cp "$checkout/apps/examples/stopword_count.cpp" project/count.cpp
}

# build_and_run_project [CMAKE OPTIONS...]
build_and_run_project() {
  cmake -S project -B project/build "$@"
  cmake --build project/build
  assert_word_counts mpirun -np 2 project/build/count --cache stop#stopwords
}
