// Converts HDF5's numeric types, of any width and byte order, to native arrays.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/hdf5/library.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::hdf5 {

class NumberType {
 public:
  /// Returns nullopt unless `type` is an integer of up to 64 bits, a float, an enum or a one-byte
  /// bit field.
  static std::optional<NumberType> from_hdf5_type(hid_t type);

  /// Returns the narrowest type that holds every value. A float wider than 64 bits is rounded.
  DataType get_data_type() const { return data_type_; }

  /// Returns the `count` elements that start at `stored` and are `stride` bytes apart, as an array
  /// of get_data_type(). It is `stored` itself if that has the native layout, and else in `buffer`.
  const void* convert_elements(const char* stored, std::size_t stride, std::size_t count,
                               AlignedBuffer& buffer) const;

  /// Converts one element. A NaN gives a null Number.
  Number read_element(const char* stored) const;

 private:
  Id stored_type_;
  hid_t native_type_ = H5I_INVALID_HID;
  std::size_t stored_size_ = 0;
  std::size_t native_size_ = 0;
  DataType data_type_ = DataType::float64;
  bool is_native_ = false;
};

/// Returns no numbers if the attribute is absent or is not numeric.
std::vector<Number> read_number_attribute(hid_t object, const std::string& name);

}  // namespace millrace::hdf5
