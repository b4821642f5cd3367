#!/bin/sh
# A Streaming mapper that counts its input lines. It fails on the file that FAIL_ON names.
file=$(basename "${mapreduce_map_input_file:?}")
[ "$file" != "${FAIL_ON:-}" ] || exit 1
printf '%s\t%s\n' "$file" "$(wc -l)"
