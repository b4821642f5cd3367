// Handle ownership, error reporting and lookups for HDF5's C interface. Private to formats/hdf5.
#pragma once

#include <hdf5.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace millrace::hdf5 {

/// Returns the innermost error description of the last failed HDF5 call.
std::string last_error();

/// Throws "cannot ACTION: REASON", with last_error().
[[noreturn]] void throw_error(std::string_view action);

/// Returns the result of an HDF5 call, or throws if it is negative.
template <class Result>
Result check(Result result, std::string_view action = "use HDF5") {
  if (result < 0) throw_error(action);
  return result;
}

/// Disables the printing of the error stack. Call it before opening a file.
void disable_error_printing();

/// A reference-counted HDF5 identifier, such as a file, dataset or type.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id, std::string_view action = "use HDF5") : id_(check(id, action)) {}
  Id(const Id& other) : id_(other.id_) {
    if (id_ >= 0) H5Iinc_ref(id_);
  }
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(*-explicit-*): it replaces hid_t in C calls.

 private:
  hid_t id_ = H5I_INVALID_HID;
};

struct Dataset {
  Id file;
  std::string path;
  Id id;
};

std::optional<Dataset> find_dataset(const Id& file, const std::string& path);
std::optional<Id> find_group(hid_t file, const std::string& path);

std::string join_object_path(const std::string& group, const std::string& name);
/// `path` without its last component, and with a trailing slash.
std::string get_parent_path(const std::string& path);

std::vector<hsize_t> get_shape(hid_t dataset);
/// Empty unless the dataset is chunked.
std::vector<hsize_t> get_chunk_shape(hid_t dataset);

/// Returns file access properties that disable locking. HDF5 otherwise cannot open any file on a
/// file system without lock support.
Id access_without_locks();

/// Throws if the file is open for writing, provided that its file system supports locks.
Id open_for_reading(const std::string& path);

/// Copies and frees a string that HDF5 has allocated.
std::string take_string(char* text);

std::optional<Id> find_attribute(hid_t object, const std::string& name);
bool has_attributes(hid_t object);
std::size_t count_attribute_elements(hid_t attribute);

/// Returns nullopt unless the attribute exists and is a single string.
std::optional<std::string> read_text_attribute(hid_t object, const std::string& name);

}  // namespace millrace::hdf5
