#include "millrace/formats/hdf5/spilled_column.hpp"

#include <algorithm>
#include <bit>
#include <format>

#include "millrace/columnar/cast.hpp"
#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

constexpr std::size_t total_column_buffer_bytes = 4_MiB;
constexpr std::size_t min_column_buffer_bytes = 192;
constexpr std::size_t max_column_buffer_bytes = 32_KiB;

}  // namespace

ColumnStorage::ColumnStorage(SpillBufferPool& pool, std::size_t column_count)
    : shared_buffer(std::make_shared<SpillBuffer>(pool)),
      spill_pool(pool),
      buffer_capacity(std::clamp(total_column_buffer_bytes / column_count, min_column_buffer_bytes,
                                 max_column_buffer_bytes)) {}

void ColumnStream::append_overflow(std::string_view bytes) {
  if (size_ + bytes.size() > storage_->buffer_capacity) {
    if (!spill_buffer_) spill_buffer_ = std::make_shared<SpillBuffer>(storage_->spill_pool);
    spill_buffer_->append({buffer_.data(), std::exchange(size_, 0)});
    if (bytes.size() > storage_->buffer_capacity) return spill_buffer_->append(bytes);
  }
  capacity_ = std::clamp(std::bit_ceil(size_ + bytes.size()), capacity_, storage_->buffer_capacity);
  buffer_.reserve(capacity_);
  size_ += bytes.copy(buffer_.data() + size_, bytes.size());
}

Run ColumnStream::end_range() {
  const std::shared_ptr<SpillBuffer>& target =
      spill_buffer_ ? spill_buffer_ : storage_->shared_buffer;
  const std::uint64_t begin = spill_buffer_ ? range_begin_ : target->size();
  target->append({buffer_.data(), std::exchange(size_, 0)});
  if (spill_buffer_) range_begin_ = target->size();
  return {{}, target, begin, target->size(), {}};
}

void ColumnStream::seal() const {
  if (spill_buffer_) spill_buffer_->seal();
}

void SpilledColumn::append_cells(const RecordBatch& batch, const Column& column,
                                 DecimalSeparator separator) {
  if (column.type() > DataType::number && column.type() < DataType::string) {
    // HDF5 has no such type, and the canonical text preserves the value.
    Arena arena;
    const std::span texts = cast_to_text(column, arena);
    return batch.for_each_row(
        [&](std::size_t row) { append_string(DataType::string, texts[row], separator); });
  }
  visit_type(column.type(), [&]<class T> {
    const std::span<const T> values = column.get_values<T>();
    if constexpr (std::is_same_v<T, std::string_view>) {
      batch.for_each_row(
          [&](std::size_t row) { append_string(column.type(), values[row], separator); });
    } else if constexpr (std::is_same_v<T, Number>) {
      batch.for_each_row([&](std::size_t row) { append_number(values[row]); });
    } else if constexpr (std::is_arithmetic_v<T>) {
      statistics_.add_type(column.type());
      if (!batch.selection && column.get_validity() == nullptr)
        return append_values(values.first(batch.row_count));
      batch.for_each_row([&](std::size_t row) {
        if (column.is_null(row)) return append_null();
        append_values(std::span<const T>(&values[row], 1));
      });
    }
  });
}

ColumnStatistics SpilledColumn::end_fragment(std::vector<Run>& buffers) {
  close_run();
  buffers.push_back(runs_.end_range());
  buffers.push_back(values_.end_range());
  return std::exchange(statistics_, {});
}

void SpilledColumn::seal() const {
  runs_.seal();
  values_.seal();
}

template <class T>
void SpilledColumn::append_values(std::span<const T> values) {
  if constexpr (std::is_integral_v<T>) {
    T min = values.front();
    T max = min;
    for (const T value : values) {
      min = std::min(min, value);
      max = std::max(max, value);
    }
    statistics_.add_integer(min);
    statistics_.add_integer(max);
    // The bounds determine the other statistics, unless the integers can exceed 53 bits.
    if (Int128{min} < -max_contiguous_double || Int128{max} > max_contiguous_double)
      for (const T value : values) statistics_.add_integer(value);
  }
  extend_run(data_type_of<T>, false, values.size());
  values_.append({std::bit_cast<const char*>(values.data()), values.size_bytes()});
}

void SpilledColumn::append_number(const Number& number) {
  if (number.is_null()) return append_null();
  if (number.is_integer() && !number.is_int64() && number.integer() >> 64 != 0) {
    throw Error(std::format("{} does not fit a 64-bit integer in HDF5; write the result as text",
                            number.integer()));
  }
  statistics_.add_number(number);
  const auto append_value = [this]<class T>(T value) {
    extend_run(data_type_of<T>, false, 1);
    values_.append(as_bytes_view(value));
  };
  if (number.kind() == Number::Kind::float32) {
    append_value(static_cast<float>(number.to_double()));
  } else if (!number.is_integer()) {
    append_value(number.to_double());
  } else if (!number.is_int64() || (open_run_.type == DataType::uint64 && number.int64() >= 0)) {
    append_value(static_cast<std::uint64_t>(number.integer()));
  } else {
    append_value(number.int64());
  }
}

void SpilledColumn::append_string(DataType type, std::string_view text,
                                  DecimalSeparator separator) {
  check_record_size(text.size(), "a field");
  if (find_byte(text, '\0') != text.size())
    throw Error("a field contains a zero byte, which an HDF5 string cannot store");
  statistics_.add_string(type, text, separator);
  extend_run(DataType::string, false, 1);
  values_.append(as_bytes_view(static_cast<std::uint32_t>(text.size())));
  if (!text.empty()) values_.append(text);
}

void SpilledColumn::append_null() {
  statistics_.has_nulls = true;
  extend_run(DataType::int64, true, 1);
}

void SpilledColumn::extend_run(DataType type, bool is_null, std::size_t row_count) {
  if (open_run_.type != type || open_run_.is_null != is_null || open_run_.row_count > INT32_MAX)
      [[unlikely]] {
    close_run();
    open_run_ = {.type = type, .is_null = is_null};
  }
  open_run_.row_count += static_cast<std::uint32_t>(row_count);
}

void SpilledColumn::close_run() {
  if (open_run_.row_count != 0) runs_.append(as_bytes_view(open_run_));
  open_run_ = {};
}

}  // namespace millrace::hdf5
