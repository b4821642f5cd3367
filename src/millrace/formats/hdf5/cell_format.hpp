// The location of an HDF5 column, and the rules by which its stored elements become cells.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millrace/columnar/schema.hpp"
#include "millrace/formats/hdf5/hyperslab_reader.hpp"
#include "millrace/formats/hdf5/number_type.hpp"
#include "millrace/io/decoders.hpp"

namespace millrace::hdf5 {

struct CellFormat;

/// Completes a CellFormat from the attributes of a column's dataset. It reads no elements.
using Conventions = std::function<void(CellFormat&, const Dataset&)>;

/// The location of a column in the rows of a HyperslabReader. A table has one for each of its
/// columns, so all state that only reading requires is in ColumnReader.
struct ColumnSource {
  bool has_variable_length() const { return hyperslab && hyperslab->has_variable_length(); }

  std::string name;
  /// Null if the column cannot be opened.
  std::shared_ptr<HyperslabReader> hyperslab{};
  /// In bytes, from the start of a row.
  std::size_t offset = 0;
  Id type{};
  /// May be null. Columns share it only if they are in the same dataset.
  std::shared_ptr<const Conventions> conventions{};
  /// If `hyperslab` is null, the reason, as a predicate that follows the column's name.
  std::string read_error{};
};

/// Inclusive bounds. A null bound is no limit.
struct ValidRange {
  Number minimum;
  Number maximum;
};

/// The members for numbers apply in their order here.
struct CellFormat {
  /// Throws if `column` cannot be read. `name` is for messages.
  CellFormat(const ColumnSource& column, const std::string& name);

  /// Returns the type of the decoded cells.
  DataType get_data_type() const;
  /// Returns the type of the stored numbers after the sign is reinterpreted.
  DataType get_stored_type() const;
  bool is_packed() const { return !scale_factor.is_null() || !add_offset.is_null(); }
  /// Whether `labels` are those of h5py's boolean enum.
  bool is_boolean() const;

  /// Requires a non-zero `sign_bit_count`. Any number but an integer of that width is unchanged.
  Number reinterpret_sign(const Number& number) const;

  /// Makes the stored integers indexes into `source`, with -1 for null.
  void set_categories(ColumnSource source, const std::string& name);

  std::vector<FieldAttribute> attributes;

  /// Empty for a string column.
  std::optional<NumberType> number_type;
  /// If not 0, the width of stored integers whose type has the opposite signedness.
  unsigned sign_bit_count = 0;
  bool is_unsigned = false;
  std::vector<Number> fill_values;
  ValidRange stored_range;
  std::int64_t nanoseconds_per_unit = 1;
  Number scale_factor;
  Number add_offset;
  ValidRange unpacked_range;
  /// The member names of an enum or, once ColumnReader has loaded them, the categories.
  std::optional<std::map<Int128, std::string>> labels;
  /// If set, a value without a label is an error.
  std::optional<ColumnSource> categories;

  /// 0 for a variable-length string.
  std::size_t text_size = 0;
  char text_padding = '\0';
  /// Converts from `text_encoding`; null for UTF-8.
  std::unique_ptr<StreamDecoder> text_decoder;
  std::string text_encoding;
  std::string fill_text;

  /// One byte per row, which is not 0 if the cell is null. May be null.
  std::unique_ptr<HyperslabReader> null_mask;
};

}  // namespace millrace::hdf5
