#include "millrace/formats/hdf5/library.hpp"

#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <format>
#include <vector>

#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::hdf5 {
namespace {

/// HDF5 accounts for cached metadata by its size in the file, but object headers and chunk index
/// nodes take 10 to 20 times as much memory. So the cache is small, and grows only to fit a large
/// entry, such as the name heap of a large group.
Id create_access_properties() {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Pget_mdc_config(access, &cache));
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = 512_KiB;
  cache.incr_mode = H5C_incr__off;
  cache.decr_mode = H5C_decr__off;
  cache.flash_incr_mode = H5C_flash_incr__add_space;
  check(H5Pset_mdc_config(access, &cache));
  return access;
}

}  // namespace

std::string last_error() {
  std::string reason = "HDF5 gives no reason";
  const auto copy_innermost = [](unsigned depth, const H5E_error2_t* error, void* result) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(result) = error->desc;
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, copy_innermost, &reason);
  std::erase(reason, '\n');
  return reason;
}

void throw_error(std::string_view action) {
  throw Error(std::format("cannot {}: {}", action, last_error()));
}

void disable_error_printing() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

std::optional<Dataset> find_dataset(const Id& file, const std::string& path) {
  const hid_t id = H5Dopen2(file, path.c_str(), H5P_DEFAULT);
  return id < 0 ? std::nullopt : std::optional(Dataset{file, path, Id(id)});
}

std::optional<Id> find_group(hid_t file, const std::string& path) {
  const hid_t id = H5Gopen2(file, path.c_str(), H5P_DEFAULT);
  return id < 0 ? std::nullopt : std::optional(Id(id));
}

std::string join_object_path(const std::string& group, const std::string& name) {
  return group.ends_with('/') ? group + name : group + '/' + name;
}

std::string get_parent_path(const std::string& path) {
  return path.substr(0, path.rfind('/', path.find_last_not_of('/')) + 1);
}

std::vector<hsize_t> get_shape(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> shape(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

std::vector<hsize_t> get_chunk_shape(hid_t dataset) {
  const Id creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  std::vector<hsize_t> shape(H5S_MAX_RANK);
  shape.resize(static_cast<std::size_t>(check(H5Pget_chunk(creation, H5S_MAX_RANK, shape.data()))));
  return shape;
}

Id access_without_locks() {
  const Id access = create_access_properties();
  check(H5Pset_file_locking(access, false, true));
  return access;
}

Id open_for_reading(const std::string& path) {
  const File file = File::open(path);  // Its error messages are clearer than HDF5's.
  // The variable is often set because a lock request would hang.
  const bool lacks_locks = std::getenv("HDF5_USE_FILE_LOCKING") == nullptr &&
                           flock(file.descriptor(), LOCK_SH | LOCK_NB) != 0 && errno != EWOULDBLOCK;
  const Id access = lacks_locks ? access_without_locks() : create_access_properties();
  return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access), "read " + path + " as HDF5");
}

std::string take_string(char* text) {
  std::string copy = text != nullptr ? text : "";
  H5free_memory(text);
  return copy;
}

std::optional<Id> find_attribute(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return std::nullopt;
  return Id(H5Aopen(object, name.c_str(), H5P_DEFAULT), "read the attribute " + name);
}

bool has_attributes(hid_t object) {
  const auto stop_iteration = [](hid_t, const char*, const H5A_info_t*, void*) {
    return herr_t{1};
  };
  return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, stop_iteration, nullptr) != 0;
}

std::size_t count_attribute_elements(hid_t attribute) {
  return static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute)))));
}

std::optional<std::string> read_text_attribute(hid_t object, const std::string& name) {
  const auto attribute = find_attribute(object, name);
  if (!attribute) return std::nullopt;
  const Id type(H5Aget_type(*attribute));
  if (H5Tget_class(type) != H5T_STRING || count_attribute_elements(*attribute) != 1)
    return std::nullopt;
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    check(H5Aread(*attribute, type, static_cast<void*>(&text)));
    return take_string(text);
  }
  std::string text(H5Tget_size(type), '\0');
  check(H5Aread(*attribute, type, text.data()));
  return text.substr(0, text.find('\0'));
}

}  // namespace millrace::hdf5
