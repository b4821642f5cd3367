#include "millrace/formats/hdf5/output_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <map>

#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::hdf5 {
namespace {

constexpr std::int64_t output_format_version = 1;

/// The file is private to the job, so it needs no lock. The format of HDF5 1.8 is the oldest that
/// allows any number of attributes.
Id create_staging_access() {
  const Id access = access_without_locks();
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return access;
}

/// Returns the enum that h5py reads as `bool`.
Id create_boolean_type() {
  const Id type(H5Tenum_create(H5T_STD_I8LE));
  for (const std::int8_t value : std::array<std::int8_t, 2>{0, 1})
    check(H5Tenum_insert(type, value != 0 ? "TRUE" : "FALSE", &value));
  return type;
}

/// A `size` of 0 gives variable-length strings.
Id create_string_type(std::size_t size) {
  const Id type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, size != 0 ? size : H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  if (size != 0) check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const void* value) {
  const Id attribute(
      H5Acreate2(object, name.c_str(), type, Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT),
      write_action);
  check(H5Awrite(attribute, type, value), write_action);
}

void write_string_attribute(hid_t object, const std::string& name, const std::string& text) {
  const char* const value = text.c_str();
  write_attribute(object, name, create_string_type(0), static_cast<const void*>(&value));
}

std::string quote_for_shell(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\"'\\$&|;<>()*?[]{}#~`!") == std::string::npos)
    return word;
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + "'";
}

void create_output_dataset(hid_t file, OutputColumn& column, hsize_t row_count) {
  const Id link_properties(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_char_encoding(link_properties, H5T_CSET_UTF8));
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(properties, false));
  check(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
  const Id type = column.create_type();
  const Id dataset(
      H5Dcreate2(file, column.name.c_str(), type, Id(H5Screate_simple(1, &row_count, nullptr)),
                 link_properties, properties, H5P_DEFAULT),
      write_action);
  // A narrower little-endian integer is a prefix of the 64-bit one.
  if (column.has_fill_value) write_attribute(dataset, "_FillValue", type, &column.fill_bits);
  for (const auto& [name, value] : column.attributes) write_string_attribute(dataset, name, value);
  column.file_offset = H5Dget_offset(dataset);
  if (row_count != 0 && column.file_offset == HADDR_UNDEF) throw_error(write_action);
}

}  // namespace

Id OutputColumn::create_type() const {
  if (type == DataType::boolean) return create_boolean_type();
  if (type == DataType::string) return create_string_type(cell_size);
  // In the order of DataType.
  const std::array types{H5T_STD_I8LE,   H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE,
                         H5T_STD_U8LE,   H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE,
                         H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  return Id(H5Tcopy(
      types.at(std::size_t{std::to_underlying(type)} - std::to_underlying(DataType::int8))));
}

void create_output_file(const std::string& path, std::span<OutputColumn> columns,
                        hsize_t row_count) {
  disable_error_printing();
  {
    const Id properties(H5Pcreate(H5P_FILE_CREATE));
    check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    check(H5Pset_obj_track_times(properties, false));
    const Id file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, properties, create_staging_access()),
                  write_action);
    for (OutputColumn& column : columns) create_output_dataset(file, column, row_count);
    flush_file(file);
  }
  const File file = File::open_for_writing(path);
  if (fallocate(file.descriptor(), 0, 0, static_cast<off_t>(file.size())) != 0 &&
      errno != EOPNOTSUPP && errno != ENOSYS)
    throw_errno("write", path);
}

void write_root_attributes(const std::string& path, const Provenance& provenance) {
  const Id file = open_for_update(path);
  write_attribute(file, "millrace_format", H5T_STD_I64LE, &output_format_version);
  write_string_attribute(file, "millrace_version", MILLRACE_VERSION);
  std::vector<std::string> words;
  std::ranges::transform(provenance.command, std::back_inserter(words), quote_for_shell);
  write_string_attribute(file, "command", join_strings(words, " "));
  std::map<std::string, std::string> parameters;
  for (const std::string& parameter : provenance.parameters)
    parameters[parameter.substr(0, parameter.find('='))] =
        parameter.substr(parameter.find('=') + 1);
  for (const auto& [name, value] : parameters)
    write_string_attribute(file, "parameter." + name, value);
  std::map<std::string, Counter> counters;
  for (const auto& [name, count] : provenance.counters)
    counters[std::format("counter.{}.{}", name.first, name.second)] += count;
  for (const auto& [name, count] : counters) write_attribute(file, name, H5T_STD_U64LE, &count);
  flush_file(file);
}

Id open_for_update(const std::string& path) {
  return Id(H5Fopen(path.c_str(), H5F_ACC_RDWR, create_staging_access()), write_action);
}

void flush_file(hid_t file) { check(H5Fflush(file, H5F_SCOPE_LOCAL), write_action); }

}  // namespace millrace::hdf5
