#include "millrace/formats/hdf5/spilled_column_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace millrace::hdf5 {
namespace {

constexpr std::size_t stream_read_bytes = 128_KiB;

}  // namespace

void ColumnStreamReader::seek(const Run& range) {
  range_ = &range;
  offset_ = range.begin;
  unread_ = {};
}

std::string_view ColumnStreamReader::read_bytes(std::size_t size) {
  if (unread_.size() < size) [[unlikely]]
    fill_buffer(size);
  const std::string_view bytes(unread_.data(), size);
  unread_.remove_prefix(size);
  return bytes;
}

void ColumnStreamReader::copy_bytes(std::span<char> destination) {
  if (destination.size() < unread_.size() + stream_read_bytes) {
    read_bytes(destination.size()).copy(destination.data(), destination.size());
    return;
  }
  const std::size_t buffered_size =
      std::exchange(unread_, {}).copy(destination.data(), destination.size());
  range_->spill_buffer->read(offset_, destination.subspan(buffered_size));
  offset_ += destination.size() - buffered_size;
}

void ColumnStreamReader::fill_buffer(std::size_t min_size) {
  const std::size_t retained_size = unread_.size();
  const std::size_t read_size = std::min<std::uint64_t>(
      std::max(min_size - retained_size, stream_read_bytes), range_->end - offset_);
  if (retained_size != 0) std::memmove(buffer_.data(), unread_.data(), retained_size);
  buffer_.reserve(retained_size + read_size);
  range_->spill_buffer->read(offset_, {buffer_.data() + retained_size, read_size});
  offset_ += read_size;
  unread_ = {buffer_.data(), retained_size + read_size};
}

void SpilledColumnReader::seek(std::span<const Run> buffers, std::size_t column_index) {
  runs_.seek(buffers[column_index * SpilledColumn::stream_count]);
  values_.seek(buffers[column_index * SpilledColumn::stream_count + 1]);
  run_ = {};
}

void SpilledColumnReader::read_numbers(DataType type, void* destination, std::size_t row_count,
                                       std::uint64_t fill_bits) {
  visit_type(type, [&]<class T> {
    const std::span<T> cells(static_cast<T*>(destination), row_count);
    if constexpr (std::is_floating_point_v<T>) {
      read_array(cells, std::numeric_limits<T>::quiet_NaN());
    } else if constexpr (std::is_integral_v<T>) {
      read_array(cells, static_cast<T>(fill_bits));
    }
  });
}

std::string_view SpilledColumnReader::read_text() {
  load_run_if_empty();
  --run_.row_count;
  if (run_.is_null) return {};
  if (run_.type == DataType::string) return read_string_value();
  const Number number = read_number_value();
  if (run_.type == DataType::boolean) return number.int64() != 0 ? "TRUE" : "FALSE";
  return {number_text_.data(), number.print(number_text_.data())};
}

template <class T>
void SpilledColumnReader::read_array(std::span<T> destination, T null_value) {
  const auto convert = [&](const Number& number) {
    if (number.is_null()) return null_value;
    return std::is_integral_v<T> ? static_cast<T>(number.int64())
                                 : static_cast<T>(number.to_double());
  };
  while (!destination.empty()) {
    load_run_if_empty();
    const std::span<T> cells =
        destination.first(std::min<std::size_t>(destination.size(), run_.row_count));
    if (run_.is_null) {
      std::ranges::fill(cells, null_value);
    } else if (run_.type == data_type_of<T>) {
      values_.copy_bytes({std::bit_cast<char*>(cells.data()), cells.size_bytes()});
    } else if (run_.type == DataType::string) {
      // ColumnStatistics has validated each cell with its decimal separator.
      for (T& cell : cells)
        cell = convert(parse_text_cell(read_string_value(), DecimalSeparator::either));
    } else {
      for (T& cell : cells) cell = convert(read_number_value());
    }
    run_.row_count -= static_cast<std::uint32_t>(cells.size());
    destination = destination.subspan(cells.size());
  }
}

void SpilledColumnReader::load_run_if_empty() {
  if (run_.row_count == 0) run_ = load<CellRun>(runs_.read_bytes(sizeof run_).data());
}

Number SpilledColumnReader::read_number_value() {
  return visit_type(run_.type, [&]<class T> {
    if constexpr (std::is_arithmetic_v<T>) {
      return Number(load<T>(values_.read_bytes(sizeof(T)).data()));
    } else {
      return Number();
    }
  });
}

std::string_view SpilledColumnReader::read_string_value() {
  return values_.read_bytes(load<std::uint32_t>(values_.read_bytes(sizeof(std::uint32_t)).data()));
}

}  // namespace millrace::hdf5
