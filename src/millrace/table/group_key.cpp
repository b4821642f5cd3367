#include "millrace/table/group_key.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/decimal.hpp"
#include "millrace/columnar/ordered_cell.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

enum GroupTag : char {
  group_null_tag = 0,
  group_minimum_tag = 1,
  below_int64_tag = 2,
  above_int64_tag = 0x1E,
  group_infinity_tag = 0x1F,
  group_text_tag = 0x20,
};

/// The most that the encoding adds to an int64 or to text that needs no escaping.
constexpr std::size_t max_group_cell_overhead = 10;

/// Writes the cells of one column consecutively. A cell that needs more space than its text and
/// max_group_cell_overhead is allocated separately.
class GroupCellWriter {
 public:
  GroupCellWriter(std::size_t cell_count, std::size_t text_bytes, bool is_last, Buffer& scratch,
                  Arena& arena)
      : scratch_(scratch),
        arena_(arena),
        next_(arena.allocate(text_bytes + cell_count * max_group_cell_overhead)),
        is_last_(is_last) {}

  std::string_view write_tag(GroupTag tag) {
    *next_ = tag;
    return finish_cell(next_ + 1);
  }

  [[gnu::always_inline]] std::string_view write_integer(std::int64_t value) {
    char* const end = detail::write_ordered_integer(next_, value);
    *end = 0;
    return finish_cell(end + (is_last_ ? 0 : 1));
  }

  /// `text` must not be empty.
  std::string_view write_text(std::string_view text, DecimalSeparator separator) {
    if (text.front() >= '+' && text.front() <= '9') {
      const Number number = read_number(text, separator);
      if (number.is_int64() && is_plain_integer(text)) return write_integer(number.int64());
      if (!number.is_null() || is_integer_literal(text))
        return encode_general_text(text, Decimal::parse(text, separator), is_last_, scratch_,
                                   arena_);
    }
    if (!is_last_ && find_byte(text, '\0') != text.size()) [[unlikely]]
      return encode_general_text(text, std::nullopt, is_last_, scratch_, arena_);
    *next_ = group_text_tag;
    char* const end = copy_to_padded(next_ + 1, text);
    store(end, std::uint16_t{0});
    return finish_cell(end + (is_last_ ? 0 : 2));
  }

 private:
  std::string_view finish_cell(char* end) { return {std::exchange(next_, end), end}; }

  /// It is static so that the writer's members can stay in registers.
  [[gnu::noinline]] static std::string_view encode_general_text(
      std::string_view text, const std::optional<Decimal>& decimal, bool is_last, Buffer& bytes,
      Arena& arena) {
    if (!decimal) {
      bytes.push_back(group_text_tag);
    } else if (const Int128 floor = decimal->compute_floor();
               floor < INT64_MIN || floor > INT64_MAX) {
      bytes.push_back(floor < 0 ? below_int64_tag : above_int64_tag);
    } else {
      bytes.commit_append(detail::write_ordered_integer(
          bytes.prepare_append(max_group_cell_overhead), static_cast<std::int64_t>(floor)));
      bytes.push_back(1);
    }
    if (decimal) decimal->encode_to(bytes);
    if (is_last) {
      bytes.append(text);
    } else {
      encode<EncodingMode::ordered>(bytes, text);
    }
    const std::string_view cell = arena.copy(bytes.view());
    bytes.clear_and_shrink();
    return cell;
  }

  Buffer& scratch_;
  Arena& arena_;
  char* next_;
  bool is_last_;
};

/// It is flattened, because a unity build exceeds the limit on the growth by inlining.
[[gnu::flatten]] void encode_string_cells(const Column& column,
                                          std::span<const std::string_view> texts,
                                          DecimalSeparator separator, bool is_last,
                                          std::span<std::string_view> cells, Arena& arena) {
  std::size_t text_bytes = 0;
  for (const std::string_view text : texts) text_bytes += text.size();
  Buffer scratch;
  GroupCellWriter writer(texts.size(), text_bytes, is_last, scratch, arena);
  const bool is_untyped = column.type() == DataType::text;
  const bool is_numeric = is_numeric_type(column.type());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    std::string_view text = texts[row];
    if (is_untyped) text = trim_whitespace(text);
    if (is_numeric) text = remove_insignificant_sign(text);
    if (!text.empty()) [[likely]] {
      cells[row] = writer.write_text(text, separator);
    } else {
      const bool is_null = is_untyped || is_numeric || column.is_null(row);
      cells[row] = writer.write_tag(is_null ? group_null_tag : group_minimum_tag);
    }
  }
}

/// The fast path for numeric cells. Returns false unless each is null or an int64.
template <class T>
bool try_encode_integer_cells(const Column& column, bool is_last, std::span<std::string_view> cells,
                              Arena& arena) {
  Buffer scratch;
  GroupCellWriter writer(cells.size(), 0, is_last, scratch, arena);
  for (std::size_t row = 0; const T& value : column.get_values<T>()) {
    const Number number = column.is_null(row) ? Number() : Number(value);
    if (!number.is_null() && !number.is_int64()) return false;
    cells[row++] =
        number.is_null() ? writer.write_tag(group_null_tag) : writer.write_integer(number.int64());
  }
  return true;
}

void encode_bin_cells(std::span<const Number> bins, bool is_last, std::span<std::string_view> cells,
                      Arena& arena) {
  Buffer scratch;
  GroupCellWriter writer(cells.size(), 0, is_last, scratch, arena);
  for (std::size_t row = 0; const Number& bin : bins) {
    cells[row++] = bin.is_integer() ? writer.write_integer(bin.int64())
                                    : writer.write_tag(bin.to_double() < 0 ? group_minimum_tag
                                                                           : group_infinity_tag);
  }
}

void encode_typed_cells(const Column& column, std::span<std::string_view> cells, Arena& arena) {
  visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_same_v<T, std::string_view>) {
      Buffer bytes;
      for (std::size_t row = 0; row < cells.size(); ++row) {
        bytes.clear();
        encode_ordered_cell(column, row, bytes);
        cells[row] = arena.copy(bytes.view());
      }
    } else if constexpr (std::is_class_v<T>) {
      char* next = arena.allocate(cells.size() * max_ordered_value_size);
      for (std::size_t row = 0; const T& value : column.get_values<T>()) {
        *next = detail::ordered_null_tag;
        char* const end = column.is_null(row) ? next + 1 : write_ordered_value(next, value);
        cells[row++] = {std::exchange(next, end), end};
      }
    }
  });
}

/// A decoded cell in the text encoding.
struct GroupCell {
  /// One of the tags for null, minimum, infinity and text, or detail::ordered_integer_tag.
  char tag = group_null_tag;
  std::int64_t integer = 0;
  std::string_view text{};
};

/// Consumes the rest of a cell that is not an int64. Its tag, and any floor, are consumed.
[[gnu::noinline]] std::string_view read_general_group_text(std::string_view& key, bool has_decimal,
                                                           bool is_last, Arena& arena) {
  Decoder decoder(key, arena);
  if (has_decimal) Decimal::skip_encoded(decoder);
  const auto text = is_last ? decoder.read<EncodingMode::ordered_last, std::string_view>()
                            : decoder.read<EncodingMode::ordered, std::string_view>();
  key = decoder.get_remaining();
  return text;
}

[[gnu::always_inline]] inline GroupCell read_group_cell(std::string_view& key, bool is_last,
                                                        Arena& arena) {
  const char tag = key.front();
  key.remove_prefix(1);
  if (tag == group_text_tag) {
    const std::size_t size = is_last ? key.size() : find_byte(key, '\0');
    if (!is_last && key[size + 1] != '\0') [[unlikely]]
      return {.tag = tag, .text = read_general_group_text(key, false, is_last, arena)};
    const std::string_view text(key.data(), size);
    key.remove_prefix(size + (is_last ? 0 : 2));
    return {.tag = tag, .text = text};
  }
  if (tag < below_int64_tag || tag == group_infinity_tag) return {.tag = tag};
  if (tag != below_int64_tag && tag != above_int64_tag) {
    const int sign = tag < detail::ordered_integer_tag ? -1 : 0;
    const int size = (tag - detail::ordered_integer_tag) ^ sign;
    const auto sign_bits = static_cast<std::uint64_t>(std::int64_t{sign});
    const std::uint64_t floor =
        (std::byteswap(load<std::uint64_t>(key.data()) ^ sign_bits) >> (64 - 8 * size)) ^ sign_bits;
    key.remove_prefix(static_cast<std::size_t>(size));
    const bool is_integer = key.empty() || key.front() == 0;
    key.remove_prefix(key.empty() ? 0 : 1);
    if (is_integer)
      return {.tag = detail::ordered_integer_tag, .integer = static_cast<std::int64_t>(floor)};
  }
  return {.tag = group_text_tag, .text = read_general_group_text(key, true, is_last, arena)};
}

/// Returns the number of `type` whose canonical text is `text`, or null if there is none.
Number parse_canonical_number(std::string_view text, DataType type) {
  if (type == DataType::boolean)
    return text == "TRUE" || text == "FALSE" ? Number(text == "TRUE") : Number();
  const auto parse_float = [text](auto value) {
    std::from_chars(text.data(), text.data() + text.size(), value);
    return Number(value);
  };
  Number number = read_number(text);
  if (type == DataType::float32) {
    number = parse_float(0.0F);
  } else if (type == DataType::float64 || number.is_null()) {
    number = parse_float(0.0);
  }
  return to_canonical_text(number) == text ? number : Number();
}

}  // namespace

GroupCellCodec::Cells GroupCellCodec::encode_cells(const Column& column, DecimalSeparator separator,
                                                   Arena& arena) const {
  const std::span cells = allocate_array<std::string_view>(arena, column.size());
  const auto try_encode_integers = [&]<class T> {
    if constexpr ((std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_same_v<T, Number>)
      return try_encode_integer_cells<T>(column, is_last_, cells, arena);
    return false;
  };
  if (bins_) {
    encode_bin_cells(column.get_values<Number>(), is_last_, cells, arena);
  } else if (has_ordered_cells()) {
    encode_typed_cells(column, cells, arena);
  } else if (!visit_type(column.type(), try_encode_integers)) {
    encode_string_cells(column, cast_to_text(column, arena),
                        is_string_like(column.type()) ? separator : DecimalSeparator::point,
                        is_last_, cells, arena);
  }
  return cells;
}

std::optional<Column> GroupCellCodec::decode_cells(std::span<std::string_view> keys,
                                                   Arena& arena) const {
  if (has_ordered_cells()) return decode_ordered_cells(keys, arena);
  return is_string_like(type_) ? decode_strings(keys, arena) : decode_numbers(keys, arena);
}

Column GroupCellCodec::decode_ordered_cells(std::span<std::string_view> keys, Arena& arena) const {
  return visit_type(type_, [&]<class T> {
    const std::span values = allocate_array<T>(arena, keys.size());
    ScalarBuffer buffer;
    const auto* const validity = build_validity(keys.size(), arena, [&](std::size_t row) {
      Decoder decoder(keys[row], arena);
      const Column cell = decode_ordered_cell(decoder, type_, buffer);
      keys[row] = decoder.get_remaining();
      values[row] = cell.is_null(0) ? T{} : cell.get_values<T>().front();
      return !cell.is_null(0);
    });
    return Column(type_, values.data(), values.size(), validity);
  });
}

[[gnu::flatten]] Column GroupCellCodec::decode_strings(std::span<std::string_view> keys,
                                                       Arena& arena) const {
  constexpr std::size_t max_integer_text_size = 20;
  const std::span texts = allocate_array<std::string_view>(arena, keys.size());
  const std::span is_null = allocate_array<bool>(arena, keys.size());
  char* digits = arena.allocate(keys.size() * max_integer_text_size);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const GroupCell cell = read_group_cell(keys[row], is_last_, arena);
    is_null[row] = cell.tag == group_null_tag;
    texts[row] = cell.text;
    if (cell.tag != detail::ordered_integer_tag) continue;
    char* const end = std::to_chars(digits, digits + max_integer_text_size, cell.integer).ptr;
    texts[row] = {std::exchange(digits, end), end};
  }
  if (type_ == DataType::text || !std::ranges::contains(is_null, true))
    return {type_, texts.data(), texts.size()};
  return {type_, texts.data(), texts.size(),
          build_validity(keys.size(), arena, [&](std::size_t row) { return !is_null[row]; })};
}

std::optional<Column> GroupCellCodec::decode_numbers(std::span<std::string_view> keys,
                                                     Arena& arena) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::span numbers = allocate_array<Number>(arena, keys.size());
  std::optional<std::string_view> foreign_text;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    GroupCell cell = read_group_cell(keys[row], is_last_, arena);
    const bool is_integer = cell.tag == detail::ordered_integer_tag;
    if (cell.tag == group_null_tag) {
      numbers[row] = {};
    } else if (bins_) {
      numbers[row] = is_integer ? bins_->get_lower_edge(cell.integer)
                                : Number(cell.tag == group_minimum_tag ? -infinity : infinity);
    } else if (is_integer && type_ != DataType::float32 && type_ != DataType::boolean) {
      numbers[row] = Number(cell.integer);
    } else {
      // The text of a large `float32` is an integer that only rounds to its value.
      if (is_integer) cell.text = arena.copy(std::to_string(cell.integer));
      numbers[row] = parse_canonical_number(cell.text, type_);
      if (numbers[row].is_null()) foreign_text = cell.text;
    }
  }
  if (!foreign_text) return narrow_numbers(numbers, type_, arena);
  if (keys.size() > 1) return std::nullopt;
  const std::span texts = allocate_array<std::string_view>(arena, 1);
  texts.front() = *foreign_text;
  return Column(DataType::text, texts.data(), 1);
}

GroupCellCodec::Cells concatenate_cells(std::span<const GroupCellCodec::Cells> columns,
                                        std::size_t key_count, Arena& arena) {
  if (columns.size() == 1) return columns.front();
  const std::span keys = allocate_array<std::string_view>(arena, key_count);
  std::size_t byte_count = 0;
  for (const GroupCellCodec::Cells cells : columns)
    for (const std::string_view cell : cells) byte_count += cell.size();
  char* next = arena.allocate(byte_count);
  for (std::size_t row = 0; row < key_count; ++row) {
    const char* const begin = next;
    for (const GroupCellCodec::Cells cells : columns) next = copy_to_padded(next, cells[row]);
    keys[row] = {begin, next};
  }
  return keys;
}

std::optional<Column> narrow_numbers(std::span<const Number> numbers, DataType type, Arena& arena) {
  const auto make_validity = [&]() -> const std::uint64_t* {
    if (std::ranges::none_of(numbers, &Number::is_null)) return nullptr;
    return build_validity(numbers.size(), arena,
                          [&](std::size_t row) { return !numbers[row].is_null(); });
  };
  const Column unchanged(DataType::number, numbers.data(), numbers.size(), make_validity());
  return visit_type(type, [&]<class T> -> std::optional<Column> {
    if constexpr (std::is_arithmetic_v<T>) {
      const std::span values = allocate_array<T>(arena, numbers.size());
      bool is_exact = true;
      for (std::size_t row = 0; const Number& number : numbers) {
        T& value = values[row++] = T{};
        if (number.is_null()) continue;
        if constexpr (std::is_integral_v<T>) {
          value = static_cast<T>(number.integer());
          is_exact &= number.is_integer() && Int128{value} == number.integer();
        } else if (number.kind() == Number(value).kind() || number.is_integer()) {
          value = static_cast<T>(number.to_double());
          is_exact &= !number.is_integer() || std::is_eq(number <=> Number(value));
        } else {
          is_exact = false;
        }
      }
      if (is_exact) return Column(type, values.data(), values.size(), unchanged.get_validity());
      if (numbers.size() > 1) return std::nullopt;
    }
    return unchanged;
  });
}

}  // namespace millrace::table
