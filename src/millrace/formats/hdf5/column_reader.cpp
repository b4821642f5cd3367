#include "millrace/formats/hdf5/column_reader.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "millrace/columnar/cast.hpp"
#include "millrace/util/error.hpp"

namespace millrace::hdf5 {

ColumnReader::ColumnReader(const ColumnSource& column, std::string name)
    : name_(std::move(name)),
      hyperslab_(column.hyperslab),
      offset_(column.offset),
      format_(column, name_),
      data_type_(format_.get_data_type()) {
  if (!format_.categories) return;
  try {
    format_.labels = read_categories(*format_.categories);
  } catch (const Error& error) {
    throw Error(std::format("{}: {}", name_, error.what()));
  }
  format_.categories->hyperslab.reset();
}

std::map<Int128, std::string> ColumnReader::read_categories(const ColumnSource& categories) {
  ColumnReader reader(categories, categories.name);
  std::map<Int128, std::string> labels;
  const std::uint64_t row_count = categories.hyperslab->get_row_count();
  Arena scratch;
  for (std::uint64_t begin = 0; begin < row_count; begin += RecordBatch::max_row_count) {
    const std::uint64_t end =
        std::min<std::uint64_t>(begin + RecordBatch::max_row_count, row_count);
    const Column cells = reader.read_cells({begin, end, row_count});
    for (const std::string_view text : cast_to_text(cells, scratch))
      labels.emplace(labels.size(), text);
    scratch.clear();
  }
  return labels;
}

void ColumnReader::set_null(std::size_t row) {
  if (is_null(row)) return;
  if (null_count_++ == 0) validity_.fill(UINT64_MAX);
  validity_[row / 64] &= ~(std::uint64_t{1} << row % 64);
}

void ColumnReader::apply_storage_validity(const RowRequest& request, HyperslabReader::Rows rows) {
  if (rows.validity != nullptr) {
    const std::size_t stride = hyperslab_->get_row_element_count();
    const std::size_t element_index = offset_ / (hyperslab_->get_row_bytes() / stride);
    for (std::size_t row = 0; row < row_count_; ++row)
      if (rows.validity[row * stride + element_index] == 0) set_null(row);
  }
  if (!format_.null_mask) return;
  const char* const mask = format_.null_mask->read_rows(request, name_).data;
  for (std::size_t row = 0; row < row_count_; ++row)
    if (mask[row] != 0) set_null(row);
}

/// Nulls each cell for which `predicate(value <=> reference)` holds, unless `reference` is null.
template <class T, class Predicate>
void ColumnReader::set_null_if(std::span<const T> values, const Number& reference,
                               Predicate predicate) {
  if (reference.is_null()) return;
  // An attribute may have more precision than the data that it describes.
  const Number operand =
      std::is_same_v<T, float> ? Number(static_cast<float>(reference.to_double())) : reference;
  for (std::size_t row = 0; row < values.size(); ++row)
    if (predicate(Number(values[row]) <=> operand)) set_null(row);
}

template <class T>
void ColumnReader::apply_range(std::span<const T> values, const ValidRange& range) {
  set_null_if(values, range.minimum, [](auto order) { return std::is_lt(order); });
  set_null_if(values, range.maximum, [](auto order) { return std::is_gt(order); });
}

template <class Float, class T>
Column ColumnReader::unpack_numbers(std::span<const T> values) {
  const double scale = format_.scale_factor.is_null() ? 1 : format_.scale_factor.to_double();
  const auto offset = static_cast<Float>(format_.add_offset.to_double());
  Float* const unpacked = decoded_values_.reserve_for<Float>(values.size());
  std::ranges::transform(values, unpacked, [&](T value) {
    return static_cast<Float>(static_cast<double>(value) * scale) + offset;
  });
  apply_range(std::span<const Float>(unpacked, values.size()), format_.unpacked_range);
  return make_column(data_type_of<Float>, unpacked);
}

/// The result has the type `number` if a value of the batch exceeds 64 bits.
template <class T>
Column ColumnReader::convert_to_nanoseconds(std::span<const T> times) {
  auto* const nanoseconds = decoded_values_.reserve_for<std::int64_t>(times.size());
  bool has_overflow = false;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (__builtin_mul_overflow(times[row], format_.nanoseconds_per_unit, &nanoseconds[row]))
      has_overflow |= !is_null(row);
  }
  if (!has_overflow) return make_column(DataType::int64, nanoseconds);
  auto* const numbers = decoded_values_.reserve_for<Number>(times.size());
  for (std::size_t row = 0; row < times.size(); ++row) {
    numbers[row] = is_null(row)
                       ? Number()
                       : Number::from_int128(Int128{times[row]} * format_.nanoseconds_per_unit);
  }
  return make_column(DataType::number, numbers);
}

std::string_view ColumnReader::get_label(const Number& code) {
  const auto& labels = format_.labels.value();
  if (const auto label = labels.find(code.integer()); label != labels.end()) return label->second;
  if (format_.categories) {
    throw Error(std::format("{} has the category code {}, but only {} categories", name_,
                            code.to_double(), labels.size()));
  }
  char* const text = scratch_.allocate(Number::max_text_size);
  return {text, code.print(text)};
}

template <class T>
Column ColumnReader::decode_numbers(std::span<const T> values) {
  if constexpr (std::is_floating_point_v<T>) {
    // This loop has no branch, so it is vectorized.
    if (std::ranges::count_if(values, [](T value) { return std::isnan(value); }) != 0) {
      for (std::size_t row = 0; row < values.size(); ++row)
        if (std::isnan(values[row])) set_null(row);
    }
  }
  for (const Number& fill_value : format_.fill_values)
    set_null_if(values, fill_value, [](auto order) { return std::is_eq(order); });
  apply_range(values, format_.stored_range);

  if constexpr (std::is_integral_v<T>) {
    if (data_type_ == DataType::boolean) {
      bool* const flags = decoded_values_.reserve_for<bool>(values.size());
      std::ranges::transform(values, flags, [](T value) { return value != 0; });
      return make_column(DataType::boolean, flags);
    }
    if (data_type_ == DataType::string) {
      auto* const labels = decoded_values_.reserve_for<std::string_view>(values.size());
      for (std::size_t row = 0; row < values.size(); ++row)
        labels[row] = is_null(row) ? "" : get_label(Number(values[row]));
      return make_column(DataType::string, labels);
    }
    if (format_.nanoseconds_per_unit != 1) return convert_to_nanoseconds(values);
  }
  if (!format_.is_packed()) return make_column(data_type_of<T>, values.data());
  return data_type_ == DataType::float32 ? unpack_numbers<float>(values)
                                         : unpack_numbers<double>(values);
}

std::string_view ColumnReader::convert_to_utf8(std::string_view text) {
  // The terminator flushes converters that buffer a character to combine it with the next.
  const std::string terminated = std::string(text) + '\0';
  std::string_view input = terminated;
  const std::size_t capacity = StreamDecoder::min_output_size * terminated.size();
  char* const begin = scratch_.allocate(capacity);
  std::span<char> output(begin, capacity);
  try {
    if (format_.text_decoder->decode_bytes(input, output)) return {begin, output.data() - 1};
  } catch (const Error&) {
    // Reported below, with the column and the encoding.
  }
  throw Error(std::format("{} has a string that is invalid in its encoding {}", name_,
                          format_.text_encoding));
}

Column ColumnReader::decode_strings(const char* elements) {
  const std::span texts(decoded_values_.reserve_for<std::string_view>(row_count_), row_count_);
  const std::size_t stride = hyperslab_->get_row_bytes();
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const char* const element = elements + row * stride;
    if (format_.text_size == 0) {
      const char* const text = load<const char*>(element);
      texts[row] = text != nullptr ? text : "";
    } else {
      const std::string_view text(element, strnlen(element, format_.text_size));
      texts[row] = text.substr(0, text.find_last_not_of(format_.text_padding) + 1);
    }
  }
  if (format_.text_decoder)
    for (std::string_view& text : texts) text = convert_to_utf8(text);
  for (std::size_t row = 0; !format_.fill_text.empty() && row < texts.size(); ++row)
    if (texts[row] == format_.fill_text) set_null(row);
  for (std::size_t row = 0; null_count_ != 0 && row < texts.size(); ++row)
    if (is_null(row)) texts[row] = "";
  return make_column(DataType::string, texts.data());
}

Column ColumnReader::read_cells(const RowRequest& request) {
  row_count_ = request.end - request.begin;
  null_count_ = 0;
  scratch_.clear();
  const HyperslabReader::Rows rows = hyperslab_->read_rows(request, name_);
  apply_storage_validity(request, rows);
  if (!format_.number_type) return decode_strings(rows.data + offset_);
  const void* const values = format_.number_type->convert_elements(
      rows.data + offset_, hyperslab_->get_row_bytes(), row_count_, native_values_);
  return visit_type(format_.get_stored_type(), [&]<class T>() -> Column {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      return decode_numbers(std::span(static_cast<const T*>(values), row_count_));
    } else {
      std::unreachable();
    }
  });
}

}  // namespace millrace::hdf5
