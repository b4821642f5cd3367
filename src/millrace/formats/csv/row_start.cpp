// A line alone does not show whether it starts inside quotes. So a byte range before the split is
// parsed under both hypotheses, until they agree or one implies a row over the size limit. If
// neither happens, the range is extended. Almost any quoted field makes the hypotheses agree.
#include "millrace/formats/csv/row_start.hpp"

#include <optional>

#include "millrace/formats/csv/quotes.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/util/limits.hpp"

namespace millrace {
namespace {

struct QuoteHypothesis {
  void consume_block(const TextBlock& block, const Dialect& dialect) {
    const auto open = find_open_quote(block.text(), dialect, opened_at.has_value());
    if (!open || *open != 0 || !opened_at)
      opened_at = open ? std::optional(block.line_offset(0) + *open) : std::nullopt;
    const std::uint64_t end = block.line_offset(block.line_count());
    is_refuted |= opened_at && end - *opened_at > max_multiline_row_size;
  }

  /// The offset of the opening quote of the field that is unclosed after the consumed blocks.
  std::optional<std::uint64_t> opened_at;
  bool is_refuted = false;
};

/// Returns the end offset of the row that is inside quotes at `line_start`.
std::uint64_t find_open_row_end(const ByteSource& source, const Dialect& dialect,
                                std::uint64_t line_start) {
  BlockReader reader;
  reader.open(source, line_start, std::min(source.size, line_start + max_multiline_row_size));
  while (const TextBlock* block = reader.next()) {
    for (std::size_t i = 0; i < block->line_count(); ++i)
      if (!find_open_quote(block->line(i), dialect, true)) return block->line_offset(i + 1);
  }
  return source.size;
}

}  // namespace

std::uint64_t find_row_start(const ByteSource& source, const Dialect& dialect,
                             std::uint64_t known_start, std::uint64_t offset,
                             const std::function<void()>& poll) {
  if (known_start >= offset) return known_start;
  BlockReader reader;
  for (std::uint64_t lookback_size = 32_KiB;;
       lookback_size =
           std::max<std::uint64_t>(4 * lookback_size, max_multiline_row_size + 32_KiB)) {
    const std::uint64_t begin = offset - std::min(lookback_size, offset - known_start);
    reader.open(source, begin, offset);
    QuoteHypothesis outside;
    QuoteHypothesis inside{.opened_at = reader.position(), .is_refuted = begin == known_start};
    while (const TextBlock* block = reader.next()) {
      outside.consume_block(*block, dialect);
      inside.consume_block(*block, dialect);
      poll();
    }
    if (!outside.is_refuted && !inside.is_refuted &&
        outside.opened_at.has_value() != inside.opened_at.has_value())
      continue;
    return (inside.is_refuted ? outside : inside).opened_at
               ? find_open_row_end(source, dialect, reader.position())
               : reader.position();
  }
}

}  // namespace millrace
