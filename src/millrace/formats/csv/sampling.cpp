// Reads the first rows of a text file for layout inference.
#include <algorithm>

#include "millrace/formats/csv/sample_reader.hpp"
#include "millrace/formats/table_sample.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_sample_bytes = 1_MiB;
/// A first line shorter than this is sampled together with a second, to compare them.
constexpr std::size_t max_header_bytes = 4_MiB;

bool is_empty_row(std::string_view line) {
  return trim_whitespace(line).empty() ||
         (line.find_first_not_of(",;|\t \"") == std::string_view::npos &&
          std::ranges::count(line, '"') % 2 == 0);
}

}  // namespace

TableSample TableSample::from_text(const ByteSource& source) {
  TableSample sample{.file = source.name};
  BlockReader reader(8_KiB);
  reader.open(source);
  std::uint64_t line_number = 0;
  std::size_t sampled_bytes = 0;
  // An unbalanced quote may open a multi-line field, so more lines are needed for as many rows.
  bool has_unbalanced_quote = false;
  // The leading rows that start with `#`. They do not count toward the row limit.
  std::size_t hash_row_count = 0;
  std::size_t hash_bytes = 0;
  while (const TextBlock* block = reader.next()) {
    for (std::size_t i = 0; i < block->line_count(); ++i) {
      std::string_view line = block->line(i);
      std::size_t size = block->line_offset(i + 1) - block->line_offset(i);
      if (line.starts_with(byte_order_mark)) {
        line.remove_prefix(byte_order_mark.size());
        size -= byte_order_mark.size();
      }
      ++line_number;
      if (is_empty_row(line)) {
        if (has_unbalanced_quote && sampled_bytes < max_sample_bytes)
          sample.rows.back().gap.append(line.data(), size);
        sampled_bytes += has_unbalanced_quote ? size : 0;
        continue;
      }
      const bool is_in_preamble = line.starts_with('#') && hash_row_count == sample.rows.size();
      if (is_in_preamble && hash_row_count > max_sample_rows) sample.rows.pop_back();
      sample.rows.push_back({std::string(line), block->line_offset(i), line_number,
                             std::string(line.data() + line.size(), line.data() + size)});
      if (is_in_preamble) {
        hash_row_count = sample.rows.size();
        // The limit on other lines ends the sampling of a file whose rows all start with `#`.
        if (!has_comment_syntax(line) && !line.starts_with("##")) hash_bytes += size;
      } else {
        sampled_bytes += size;
        has_unbalanced_quote |= std::ranges::count(line, '"') % 2 != 0;
      }
      const std::size_t row_count = sample.rows.size() - hash_row_count;
      if (row_count == max_sample_rows * (has_unbalanced_quote ? 50 : 1) ||
          sampled_bytes >= (row_count > 1 ? max_sample_bytes : max_header_bytes) ||
          (is_in_preamble && hash_bytes >= max_header_bytes)) {
        sample.is_complete = false;
        return sample;
      }
    }
  }
  return sample;
}

}  // namespace millrace
