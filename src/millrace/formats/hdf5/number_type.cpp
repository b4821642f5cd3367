#include "millrace/formats/hdf5/number_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace millrace::hdf5 {
namespace {

/// With a constant `size`, each copy is one instruction.
void gather_elements(const char* source, std::size_t stride, std::size_t count, auto size,
                     char* destination) {
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(destination + i * size, source + i * stride, size);
}

}  // namespace

std::optional<NumberType> NumberType::from_hdf5_type(hid_t type) {
  const H5T_class_t type_class = H5Tget_class(type);
  if (type_class == H5T_ENUM) return from_hdf5_type(Id(H5Tget_super(type)));
  NumberType number;
  number.stored_size_ = H5Tget_size(type);
  if (type_class == H5T_FLOAT) {
    const bool is_single = number.stored_size_ <= sizeof(float);
    number.native_type_ = is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    number.data_type_ = is_single ? DataType::float32 : DataType::float64;
  } else if (type_class == H5T_INTEGER && number.stored_size_ <= sizeof(std::int64_t)) {
    // In the order of DataType.
    const std::array native_types{H5T_NATIVE_INT8,   H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                                  H5T_NATIVE_INT64,  H5T_NATIVE_UINT8, H5T_NATIVE_UINT16,
                                  H5T_NATIVE_UINT32, H5T_NATIVE_UINT64};
    const std::size_t index = static_cast<std::size_t>(std::bit_width(number.stored_size_ - 1)) +
                              (H5Tget_sign(type) == H5T_SGN_NONE ? 4 : 0);
    number.native_type_ = native_types.at(index);
    number.data_type_ = static_cast<DataType>(std::to_underlying(DataType::int8) + index);
  } else {
    // PyTables stores a bool as a bit field.
    const bool is_byte = type_class == H5T_BITFIELD && number.stored_size_ == 1;
    return is_byte ? from_hdf5_type(H5T_NATIVE_UINT8) : std::nullopt;
  }
  number.native_size_ = H5Tget_size(number.native_type_);
  number.is_native_ = H5Tequal(type, number.native_type_) > 0;
  if (!number.is_native_) number.stored_type_ = Id(H5Tcopy(type));
  return number;
}

const void* NumberType::convert_elements(const char* stored, std::size_t stride, std::size_t count,
                                         AlignedBuffer& buffer) const {
  if (is_native_ && stride == native_size_ &&
      std::bit_cast<std::uintptr_t>(stored) % native_size_ == 0)
    return stored;
  buffer.reserve(count * std::max(stored_size_, native_size_));
  if (stored_size_ == 8) {
    gather_elements(stored, stride, count, std::integral_constant<std::size_t, 8>(), buffer.data());
  } else if (stored_size_ == 4) {
    gather_elements(stored, stride, count, std::integral_constant<std::size_t, 4>(), buffer.data());
  } else {
    gather_elements(stored, stride, count, stored_size_, buffer.data());
  }
  if (!is_native_)
    check(H5Tconvert(stored_type_, native_type_, count, buffer.data(), nullptr, H5P_DEFAULT));
  return buffer.data();
}

Number NumberType::read_element(const char* stored) const {
  AlignedBuffer buffer;
  const Column element(data_type_, convert_elements(stored, stored_size_, 1, buffer), 1);
  return visit_type(data_type_, [&]<class T> {
    if constexpr (std::is_arithmetic_v<T>) {
      const T value = element.get_values<T>().front();
      if (!std::isnan(value)) return Number(value);
    }
    return Number();
  });
}

std::vector<Number> read_number_attribute(hid_t object, const std::string& name) {
  const auto attribute = find_attribute(object, name);
  if (!attribute) return {};
  const Id type(H5Aget_type(*attribute));
  const auto number_type = NumberType::from_hdf5_type(type);
  if (!number_type) return {};
  const std::size_t element_size = H5Tget_size(type);
  std::string bytes(count_attribute_elements(*attribute) * element_size, '\0');
  check(H5Aread(*attribute, type, bytes.data()));
  std::vector<Number> numbers;
  for (std::size_t offset = 0; offset < bytes.size(); offset += element_size)
    numbers.push_back(number_type->read_element(&bytes[offset]));
  return numbers;
}

}  // namespace millrace::hdf5
