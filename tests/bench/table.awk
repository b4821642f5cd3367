# Turns measurements into the benchmark's Markdown table. Each input line is one run:
#   ROW FLOOR PROGRAM MICROSECONDS PEAK_KIB
# FLOOR is "-" for a row that has none.

function get_median(key,    n, i, j, sorted) {
  n = runs[key]
  for (i = 1; i <= n; i++) {
    for (j = i; j > 1 && sorted[j - 1] > seconds[key, i]; j--) sorted[j] = sorted[j - 1]
    sorted[j] = seconds[key, i]
  }
  return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

# Returns 0 for a program that did not run.
function get_seconds(row, program) {
  return (row, program) in runs ? get_median(row SUBSEP program) : 0
}

function format_cell(row, program,    time) {
  time = get_seconds(row, program)
  return time ? sprintf("%.*f s, %.0f MiB", time < 0.2 ? 3 : 2, time, peak[row, program] / 1024) : ""
}

function format_ratio(numerator, denominator) {
  return numerator && denominator ? sprintf("%.2fx", numerator / denominator) : ""
}

function get_faster(a, b) {
  return a && (!b || a < b) ? a : b
}

function print_row(row,    millrace, peer, target) {
  millrace = get_seconds(row, "millrace")
  peer = get_faster(get_seconds(row, "duckdb"), get_seconds(row, "mrmpi"))
  peer = get_faster(peer, get_seconds(row, "gnu"))
  if (floors[row] != "-") {
    target = floors[row] "x" (millrace && peer && peer / millrace < floors[row] ? " (missed)" : "")
  }
  printf "| %s | %s | %s | %s | %s | %s | %s | %s | %s |", row,
    format_cell(row, "millrace"), format_cell(row, "example"), format_cell(row, "duckdb"),
    format_cell(row, "mrmpi"), format_cell(row, "gnu"), format_ratio(peer, millrace), target,
    format_ratio(get_seconds(row, "example"), millrace)
  if (has_baseline) {
    printf " %s | %s |", format_cell(row, "baseline"),
      format_ratio(millrace, get_seconds(row, "baseline"))
  }
  print ""
}

$3 ~ /^(zcat|pandas|polars|plain|native|pipeline)$/ { $3 = "gnu" }
$3 ~ /^(numbers|streaming|keys)$/ { $3 = "millrace" }
$3 == "baseline" { has_baseline = 1 }

{
  if (!($1 in floors)) rows[++row_count] = $1
  floors[$1] = $2
  seconds[$1, $3, ++runs[$1, $3]] = $4 / 1e6
  if ($5 > peak[$1, $3]) peak[$1, $3] = $5
}

END {
  print "| row | Millrace | example | DuckDB | MR-MPI | another peer " \
    "| fastest peer / Millrace | floor | example / Millrace |" \
    (has_baseline ? " baseline | Millrace / baseline |" : "")
  print "|---|--:|--:|--:|--:|--:|--:|--:|--:|" (has_baseline ? "--:|--:|" : "")
  for (r = 1; r <= row_count; r++) print_row(rows[r])
}
