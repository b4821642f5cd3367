# Draws the first table of docs/benchmarks.md as docs/ratios.svg:
#
#   awk -f tests/bench/chart.awk docs/benchmarks.md >docs/ratios.svg

BEGIN { FS = " *[|] *" }

/^[|] `/ && !is_after_table {
  gsub(/`/, "", $2)
  names[++count] = $2
  ratios[count] = $6
  if ($6 > max_ratio) max_ratio = $6
}

/^$/ && count { is_after_table = 1 }

function to_x(ratio) { return 100 + 480 * ratio / max_ratio }

END {
  height = 22 * count + 56
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='630' height='%d'", height
  print " font-family='sans-serif' font-size='13' fill='#222'>"
  print "<rect width='100%' height='100%' fill='#fff'/>"
  print "<text x='100' y='20' font-weight='bold'>Times as fast as the fastest peer</text>"
  for (ratio = 1; ratio <= max_ratio; ratio++) {
    printf "<path d='M%.1f 30V%d' stroke='%s'/>", to_x(ratio), height - 24, ratio == 1 ? "#222" : "#ddd"
    printf "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>\n", to_x(ratio), height - 8, ratio
  }
  for (row = 1; row <= count; row++) {
    y = 22 * row + 10
    printf "<text x='92' y='%d' text-anchor='end'>%s</text>", y + 13, names[row]
    printf "<rect x='100' y='%d' width='%.1f' height='16' fill='#2a6fc9'/>", y, to_x(ratios[row]) - 100
    printf "<text x='%.1f' y='%d'>%s</text>\n", to_x(ratios[row]) + 5, y + 13, ratios[row]
  }
  print "</svg>"
}
