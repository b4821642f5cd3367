#include "millrace/formats/hdf5/conventions.hpp"

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <climits>
#include <format>

#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

/// Without `_FillValue`, netCDF fills unwritten elements with a default, except in byte types.
std::vector<Number> read_default_fill_value(const Dataset& dataset, const NumberType& number_type) {
  const Id type(H5Dget_type(dataset.id));
  const Id creation(H5Dget_create_plist(dataset.id));
  H5D_fill_value_t status{};
  check(H5Pfill_value_defined(creation, &status));
  if (H5Aexists(dataset.file, "_NCProperties") <= 0 || H5Tget_size(type) == 1 ||
      status != H5D_FILL_VALUE_USER_DEFINED)
    return {};
  std::string stored(H5Tget_size(type), '\0');
  check(H5Pget_fill_value(creation, type, stored.data()));
  return {number_type.read_element(stored.data())};
}

void apply_unsigned_attribute(CellFormat& format, hid_t dataset) {
  const std::string value =
      boost::to_lower_copy(read_text_attribute(dataset, "_Unsigned").value_or(""));
  if (value != "true" && value != "false") return;
  const Id type(H5Dget_type(dataset));
  format.is_unsigned = value == "true";
  if (H5Tget_class(type) == H5T_INTEGER && std::has_single_bit(H5Tget_size(type)) &&
      (H5Tget_sign(type) == H5T_SGN_NONE) != format.is_unsigned)
    format.sign_bit_count = static_cast<unsigned>(H5Tget_size(type) * CHAR_BIT);
}

/// Returns the last number in an attribute, or null if there is none.
Number read_scalar_attribute(hid_t object, const std::string& name) {
  const std::vector<Number> numbers = read_number_attribute(object, name);
  return numbers.empty() ? Number() : numbers.back();
}

/// Limits apply to the stored values. Floating-point limits of packed integers are the exception:
/// they apply to the unpacked values.
void apply_valid_range(CellFormat& format, hid_t dataset) {
  std::vector<Number> limits = read_number_attribute(dataset, "valid_range");
  if (limits.size() != 2) {
    limits = {read_scalar_attribute(dataset, "valid_min"),
              read_scalar_attribute(dataset, "valid_max")};
  }
  const bool has_packed_integers =
      format.is_packed() && H5Tget_class(Id(H5Dget_type(dataset))) == H5T_INTEGER;
  const auto set_limit = [&](Number ValidRange::* bound, const Number& limit) {
    ValidRange& range =
        has_packed_integers && !limit.is_integer() ? format.unpacked_range : format.stored_range;
    range.*bound = format.sign_bit_count != 0 ? format.reinterpret_sign(limit) : limit;
  };
  set_limit(&ValidRange::minimum, limits.front());
  set_limit(&ValidRange::maximum, limits.back());
}

/// `dtype` is such as `datetime64[us]` or `datetime64[ms, UTC]`. Without a unit it is nanoseconds.
std::int64_t get_nanoseconds_per_unit(std::string_view dtype) {
  const std::size_t bracket = dtype.find('[');
  if (bracket == std::string_view::npos) return 1;
  const std::string_view unit =
      dtype.substr(bracket + 1, dtype.find_first_of(",]", bracket) - bracket - 1);
  std::int64_t nanoseconds = 1;
  for (const std::string_view known_unit : {"ns", "us", "ms", "s"}) {
    if (unit == known_unit) return nanoseconds;
    nanoseconds *= 1000;
  }
  throw Error(std::format("the time unit of the pandas dtype {} is unsupported", dtype));
}

/// Null if `encoding`, which is the name of a Python codec, needs no conversion to UTF-8.
std::unique_ptr<StreamDecoder> create_text_decoder(const std::string& encoding) {
  const std::string hyphenated = boost::replace_all_copy(boost::to_lower_copy(encoding), "_", "-");
  const std::string compact = boost::replace_all_copy(hyphenated, "-", "");
  if (compact == "utf8" || compact == "ascii") return nullptr;
  // Zero bytes terminate HDF5 strings, which rules out UTF-16 and UTF-32.
  if (!compact.starts_with("utf")) {
    for (const std::string& iconv_name : {hyphenated, compact}) {
      try {
        return make_iconv_decoder(iconv_name.c_str());
      } catch (const Error&) {
        continue;
      }
    }
  }
  throw Error(std::format("the pandas encoding {} is unsupported", encoding));
}

/// PyTables pickles an attribute whose value is None.
std::string read_pandas_option(hid_t frame, const std::string& name, std::string default_value) {
  if (H5Aexists(frame, name.c_str()) <= 0) return default_value;
  // An empty string is stored with a null dataspace.
  std::string value = read_text_attribute(frame, name).value_or("");
  return value == "N." ? std::move(default_value) : std::move(value);
}

}  // namespace

void apply_netcdf_conventions(CellFormat& format, const Dataset& dataset) {
  for (const char* const name : {"units", "long_name"})
    if (auto value = read_text_attribute(dataset.id, name))
      format.attributes.push_back({name, *std::move(value)});
  format.fill_text = read_text_attribute(dataset.id, "_FillValue").value_or("");
  if (!format.number_type) return;
  apply_unsigned_attribute(format, dataset.id);
  std::vector<Number>& fill_values = format.fill_values;
  fill_values = read_number_attribute(dataset.id, "_FillValue");
  if (fill_values.empty()) fill_values = read_default_fill_value(dataset, *format.number_type);
  fill_values.append_range(read_number_attribute(dataset.id, "missing_value"));
  if (format.sign_bit_count != 0)
    for (Number& fill : fill_values) fill = format.reinterpret_sign(fill);
  if (format.labels) return;
  format.scale_factor = read_scalar_attribute(dataset.id, "scale_factor");
  format.add_offset = read_scalar_attribute(dataset.id, "add_offset");
  apply_valid_range(format, dataset.id);
}

void apply_pandas_conventions(CellFormat& format, const Dataset& dataset,
                              const std::string& member) {
  // The index has its dtype in the attribute in which other members have their column names.
  const auto data_dtype = read_text_attribute(dataset.id, member + "_dtype");
  const std::string dtype =
      data_dtype ? *data_dtype : read_text_attribute(dataset.id, member + "_kind").value_or("");
  if (format.number_type) {
    const bool is_time = dtype.starts_with("datetime64") || dtype.starts_with("timedelta64");
    if (is_time) format.nanoseconds_per_unit = get_nanoseconds_per_unit(dtype);
    if (is_time || dtype.starts_with("period")) format.fill_values = {Number(INT64_MIN)};
    if (read_text_attribute(dataset.id, member + "_meta") == "category")
      format.fill_values = {Number(-1)};
    return;
  }
  const Id frame(H5Gopen2(dataset.file, get_parent_path(dataset.path).c_str(), H5P_DEFAULT));
  format.fill_text = data_dtype ? read_pandas_option(frame, "nan_rep", "nan") : "nan";
  format.text_encoding = read_pandas_option(frame, "encoding", "UTF-8");
  format.text_decoder = create_text_decoder(format.text_encoding);
}

}  // namespace millrace::hdf5
