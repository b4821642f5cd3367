// Extracts the named groups of a regular expression from each line.
#include <re2/re2.h>

#include <algorithm>
#include <format>
#include <memory>
#include <ranges>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/formats/log/line_format.hpp"
#include "millrace/formats/log/log_formats.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Returns the size of the escape, literal text, POSIX class or single byte that starts `text`.
std::size_t get_pattern_token_size(std::string_view text, bool is_in_class) {
  const auto get_size_through = [&](std::string_view terminator) {
    return std::min(text.find(terminator, 2), text.size()) + terminator.size();
  };
  if (text.starts_with("\\Q")) return get_size_through("\\E");
  if (text.starts_with('\\')) return 2;
  if (is_in_class)
    return text.starts_with("[:") && text.contains(":]") ? get_size_through(":]") : 1;
  // A `]` that is the first member of a class is literal.
  if (text.starts_with("[^]")) return 3;
  return text.starts_with("[]") ? 2 : 1;
}

/// Replaces `(?<` by `(?P<`, which is the only spelling that RE2 accepts before version 2023-07.
std::string normalize_group_syntax(std::string_view pattern) {
  std::string result;
  for (bool is_in_class = false; !pattern.empty();) {
    if (!is_in_class && pattern.starts_with("(?<") && !pattern.starts_with("(?<=") &&
        !pattern.starts_with("(?<!")) {
      result += "(?P";
      pattern.remove_prefix(2);
    }
    const auto token = pattern.substr(0, get_pattern_token_size(pattern, is_in_class));
    is_in_class = is_in_class ? token != "]" : token.starts_with('[');
    result += token;
    pattern.remove_prefix(token.size());
  }
  return result;
}

/// Caches the last pattern, since an input may have many small files.
std::shared_ptr<const RE2> compile_line_pattern(const std::string& pattern) {
  static thread_local std::pair<std::string, std::shared_ptr<const RE2>> cached;
  if (cached.second && cached.first == pattern) return cached.second;
  auto regex = std::make_shared<const RE2>(normalize_group_syntax(pattern), RE2::Quiet);
  if (!regex->ok())
    throw UsageError(std::format("--pattern is not a valid RE2 expression: {}", regex->error()));
  if (regex->NamedCapturingGroups().empty())
    throw UsageError("--pattern has no named group, such as (?<level>\\w+)");
  if (regex->NamedCapturingGroups().size() != regex->CapturingGroupNames().size())
    throw UsageError("--pattern has two groups with the same name");
  cached = {pattern, regex};
  return regex;
}

class PatternParser {
 public:
  static constexpr std::string_view format_name = "line pattern";

  static Schema make_schema(const TableOptions& options) {
    const auto regex = compile_line_pattern(options.pattern);
    Schema schema;
    for (const std::string& name : regex->CapturingGroupNames() | std::views::values)
      schema.fields.push_back({name, DataType::text});
    return schema;
  }

  PatternParser(const TableOptions& options, std::span<const std::size_t> projection)
      : regex_(compile_line_pattern(options.pattern)),
        group_numbers_(std::from_range, regex_->CapturingGroupNames() | std::views::keys) {
    // RE2 is faster if it tracks fewer groups.
    for (const std::size_t index : projection)
      if (index < group_numbers_.size())
        submatch_count_ = std::max(submatch_count_, group_numbers_[index] + 1UZ);
    submatches_.resize(submatch_count_ * RecordBatch::max_row_count);
  }

  void set_block(const TextBlock& block) { block_ = &block; }

  std::string_view parse_line(std::size_t line_index, std::size_t row) {
    const std::string_view line = block_->line(line_index);
    const auto match_line = [&](RE2::Anchor anchor) {
      return regex_->Match({line.data(), line.size()}, 0, line.size(), anchor,
                           submatches_.data() + row * submatch_count_,
                           static_cast<int>(submatch_count_));
    };
    // A match at the start is the leftmost one, and needs no pass to locate it.
    return match_line(RE2::ANCHOR_START) || match_line(RE2::UNANCHORED)
               ? ""
               : "the line does not match --pattern";
  }

  /// A group that is not part of the match is null.
  Column get_column(std::size_t index, std::size_t row_count, Arena& arena) const {
    const std::span cells = allocate_array<std::string_view>(arena, row_count);
    bool has_nulls = false;
    const std::uint64_t* const validity = build_validity(row_count, arena, [&](std::size_t row) {
      const re2::StringPiece match = submatches_[row * submatch_count_ + group_numbers_[index]];
      cells[row] = {match.data(), match.size()};
      has_nulls |= match.data() == nullptr;
      return match.data() != nullptr;
    });
    return {DataType::text, cells.data(), row_count, has_nulls ? validity : nullptr};
  }

 private:
  std::shared_ptr<const RE2> regex_;
  /// By column index.
  std::vector<std::size_t> group_numbers_;
  /// The number of elements of `submatches_` per row.
  std::size_t submatch_count_ = 0;
  std::vector<re2::StringPiece> submatches_;
  const TextBlock* block_ = nullptr;
};

}  // namespace

const InputFormat& get_pattern_format() {
  static constexpr LineFormat<PatternParser> format;
  return format;
}

}  // namespace millrace
