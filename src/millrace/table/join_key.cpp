#include "millrace/table/join_key.hpp"

#include <algorithm>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/json_cells.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

// No text cell starts with these, because it is trimmed.
constexpr char negative_tag = '\t';
constexpr char non_negative_tag = ' ';
constexpr std::size_t max_integer_cell_size = 1 + max_varint_size;

bool is_integer_cell(std::string_view cell) {
  return cell.front() == negative_tag || cell.front() == non_negative_tag;
}

/// Writes the cell at `output`, and advances that.
template <std::integral T>
std::string_view write_integer_cell(T value, char*& output) {
  char* const begin = output;
  *begin = std::cmp_less(value, 0) ? negative_tag : non_negative_tag;
  output = put_varint(begin + 1, static_cast<std::uint64_t>(value));
  return {begin, output};
}

/// Returns `text` itself unless it is the canonical text of a 64-bit integer.
std::string_view encode_integer_text(std::string_view text, char*& output) {
  if (text.starts_with('-')) {
    const auto value = parse_number<std::int64_t>(text);
    return value && text[1] != '0' ? write_integer_cell(*value, output) : text;
  }
  const auto value = parse_number<std::uint64_t>(text);
  return value && (text[0] != '0' || text.size() == 1) ? write_integer_cell(*value, output) : text;
}

/// Removes the trailing zeros of the fraction of a decimal.
std::string_view remove_scale(std::string_view text) {
  if (!text.contains('.')) return text;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

void encode_integer_column(const Column& column, std::span<std::string_view> cells, Arena& arena) {
  char* output = arena.allocate(cells.size() * max_integer_cell_size);
  visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const std::span values = column.get_values<T>();
      for (std::size_t row = 0; row < cells.size(); ++row)
        cells[row] = column.is_null(row) ? "" : write_integer_cell(values[row], output);
    }
  });
}

}  // namespace

std::string_view extract_key(std::string_view cell, std::string_view terminator) {
  if (terminator.size() == 1) return cell.substr(0, find_byte(cell, terminator.front()));
  return terminator.empty() ? cell : cell.substr(0, cell.find(terminator));
}

JoinKeyEncoder::JoinKeyEncoder(std::string terminator)
    : rules_(1), terminator_(std::move(terminator)) {}

JoinKeyEncoder::JoinKeyEncoder(const Schema& input_keys, const Schema& table_keys) {
  for (const auto& [left, right] : std::views::zip(input_keys.fields, table_keys.fields)) {
    rules_.push_back({.encodes_integers = is_integer_type(left.type) || is_integer_type(right.type),
                      .ignores_scale = is_numeric_type(left.type) && is_numeric_type(right.type)});
  }
}

[[gnu::flatten]] Texts JoinKeyEncoder::encode_cells(const Column& column, CellRule rule,
                                                    Arena& arena) const {
  const std::span cells = allocate_array<std::string_view>(arena, column.size());
  if (rule.encodes_integers && is_integer_type(column.type())) {
    encode_integer_column(column, cells, arena);
    return cells;
  }
  const std::string_view terminator = terminator_;
  std::ranges::transform(
      cast_to_unquoted_text(column, arena), cells.begin(), [&](std::string_view text) {
        return trim_whitespace(terminator.empty() ? text : extract_key(text, terminator));
      });
  if (rule.ignores_scale && column.type() == DataType::decimal)
    std::ranges::transform(cells, cells.begin(), remove_scale);
  if (rule.encodes_integers) {
    char* output = arena.allocate(cells.size() * max_integer_cell_size);
    for (std::string_view& cell : cells) cell = encode_integer_text(cell, output);
  }
  return cells;
}

Texts JoinKeyEncoder::encode_keys(std::span<const Column> columns, Arena& arena) const {
  if (columns.size() == 1) return encode_cells(columns.front(), rules_.front(), arena);
  const std::span parts = allocate_array<Texts>(arena, columns.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = encode_cells(columns[i], rules_[i], arena);
  const std::span keys = allocate_array<std::string_view>(arena, parts.front().size());
  Buffer key;
  for (std::size_t row = 0; row < keys.size(); ++row, key.clear()) {
    keys[row] = "";
    if (std::ranges::any_of(parts, [row](Texts cells) { return cells[row].empty(); })) continue;
    for (const Texts& cells : parts) {
      if (&cells == &parts.back() || is_integer_cell(cells[row])) {
        key.append(cells[row]);
      } else {
        encode<EncodingMode::ordered>(key, cells[row]);
      }
    }
    keys[row] = arena.copy(key.view());
  }
  return keys;
}

std::string JoinKeyEncoder::format_key(std::string_view key) const {
  Arena scratch;
  Decoder decoder(scratch.copy(key), scratch);
  std::vector<std::string> cells;
  while (!decoder.done()) {
    if (is_integer_cell(decoder.get_remaining())) {
      const bool is_negative = decoder.read<EncodingMode::ordered, char>() == negative_tag;
      const auto bits = decoder.read<EncodingMode::ordered, std::uint64_t>();
      cells.push_back(is_negative ? std::to_string(static_cast<std::int64_t>(bits))
                                  : std::to_string(bits));
    } else if (cells.size() + 1 == rules_.size()) {
      cells.push_back(decoder.read<EncodingMode::ordered_last, std::string>());
    } else {
      cells.push_back(decoder.read<EncodingMode::ordered, std::string>());
    }
  }
  return join_strings(cells, ", ");
}

}  // namespace millrace::table
