#include "millrace/formats/hdf5/cell_format.hpp"

#include <array>
#include <format>

#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

std::string describe_type(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
      return std::format("an integer of {} bytes", H5Tget_size(type));
    case H5T_VLEN:
      return "a variable-length sequence";
    case H5T_REFERENCE:
      return "a reference";
    case H5T_OPAQUE:
      return "opaque";
    case H5T_BITFIELD:
      return "a bit field";
    case H5T_TIME:
      return "a time";
    default:
      return std::format("of HDF5 class {}", static_cast<int>(H5Tget_class(type)));
  }
}

std::map<Int128, std::string> read_enum_labels(hid_t type, const NumberType& number_type) {
  std::map<Int128, std::string> labels;
  for (unsigned i = 0; i < static_cast<unsigned>(check(H5Tget_nmembers(type))); ++i) {
    std::array<char, 8> stored{};
    check(H5Tget_member_value(type, i, stored.data()));
    labels[number_type.read_element(stored.data()).integer()] =
        take_string(H5Tget_member_name(type, i));
  }
  return labels;
}

}  // namespace

CellFormat::CellFormat(const ColumnSource& column, const std::string& name) {
  if (!column.hyperslab) throw Error(name + ' ' + column.read_error);
  const hid_t type = column.type;
  number_type = NumberType::from_hdf5_type(type);
  if (H5Tget_class(type) == H5T_STRING) {
    text_size = H5Tis_variable_str(type) > 0 ? 0 : H5Tget_size(type);
    text_padding = H5Tget_strpad(type) == H5T_STR_SPACEPAD ? ' ' : '\0';
  } else if (!number_type) {
    throw Error(std::format("{} has an unsupported type: it is {}, and not a number or a string",
                            name, describe_type(type)));
  } else if (H5Tget_class(type) == H5T_ENUM) {
    labels = read_enum_labels(type, *number_type);
  }
  if (!column.conventions) return;
  const Dataset dataset = column.hyperslab->open_dataset(name);
  try {
    (*column.conventions)(*this, dataset);
  } catch (const Error& error) {
    throw Error(std::format("{}: {}", name, error.what()));
  }
}

DataType CellFormat::get_stored_type() const {
  const DataType type = number_type.value().get_data_type();
  if (sign_bit_count == 0) return type;
  constexpr int distance = std::to_underlying(DataType::uint8) - std::to_underlying(DataType::int8);
  return static_cast<DataType>(std::to_underlying(type) + (is_unsigned ? distance : -distance));
}

bool CellFormat::is_boolean() const {
  return !categories && labels == std::map<Int128, std::string>{{0, "FALSE"}, {1, "TRUE"}};
}

DataType CellFormat::get_data_type() const {
  if (!number_type || labels) return is_boolean() ? DataType::boolean : DataType::string;
  const DataType stored_type = get_stored_type();
  if (nanoseconds_per_unit != 1 && stored_type < DataType::float32) return DataType::int64;
  if (!is_packed()) return stored_type;
  // As in netCDF, unpacked values have the precision of the attributes.
  const Number& attribute = scale_factor.is_null() ? add_offset : scale_factor;
  return attribute.kind() == Number::Kind::float32 && stored_type != DataType::float64
             ? DataType::float32
             : DataType::float64;
}

Number CellFormat::reinterpret_sign(const Number& number) const {
  if (!number.is_integer()) return number;
  const Int128 modulus = Int128{1} << sign_bit_count;
  const Int128 value = number.integer();
  if (is_unsigned && value < 0 && value >= -modulus / 2)
    return Number::from_int128(value + modulus);
  if (!is_unsigned && value >= modulus / 2 && value < modulus)
    return Number::from_int128(value - modulus);
  return number;
}

void CellFormat::set_categories(ColumnSource source, const std::string& name) {
  if (!number_type || number_type->get_data_type() >= DataType::float32)
    throw Error(std::format("the codes of the categories {} are not integers", name));
  source.name = name;
  categories = std::move(source);
  labels.emplace();
  fill_values = {Number(-1)};
}

}  // namespace millrace::hdf5
