#include "millrace/formats/hdf5/external_sources.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <vector>

#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Calls `get_text(buffer, size)` twice: for the length, and then for the text.
template <class GetText>
std::string read_hdf5_string(GetText get_text) {
  std::string text(static_cast<std::size_t>(check(get_text(nullptr, 0))), '\0');
  check(get_text(text.data(), text.size() + 1));
  return text;
}

std::string get_file_name(hid_t object) {
  return read_hdf5_string(
      [&](char* buffer, std::size_t size) { return H5Fget_name(object, buffer, size); });
}

/// Returns HDF5's search path for a source of a virtual dataset in `file`.
std::vector<fs::path> list_source_candidates(const fs::path& source, const fs::path& file) {
  if (source == ".") return {file};
  std::vector<std::string> directories;
  if (const char* const prefixes = std::getenv("HDF5_VDS_PREFIX"))
    boost::split(directories, prefixes, [](char c) { return c == ':'; });
  std::erase(directories, "");
  for (const fs::path& directory :
       {file.parent_path(), fs::path(), fs::canonical(file).parent_path()})
    directories.push_back(directory);
  std::vector<fs::path> candidates;
  if (source.is_absolute()) candidates.push_back(source);
  for (const std::string& directory : directories) {
    const fs::path expanded =
        boost::replace_all_copy(directory, "${ORIGIN}", fs::absolute(file).parent_path().string());
    candidates.push_back(expanded / (source.is_absolute() ? source.filename() : source));
  }
  return candidates;
}

/// Like HDF5, uses the access properties of the virtual dataset's file, and searches only the first
/// file that opens.
std::optional<Id> open_source(hid_t dataset, const std::string& file, const std::string& path) {
  const Id access(H5Fget_access_plist(Id(H5Iget_file_id(dataset))));
  for (const fs::path& candidate : list_source_candidates(file, get_file_name(dataset))) {
    const hid_t opened = H5Fopen(candidate.c_str(), H5F_ACC_RDONLY, access);
    if (opened < 0) continue;
    const hid_t source = H5Dopen2(Id(opened), path.c_str(), H5P_DEFAULT);
    return source < 0 ? std::nullopt : std::optional(Id(source));
  }
  return std::nullopt;
}

std::string expand_source_pattern(std::string_view pattern, hsize_t block_index) {
  std::string expanded;
  while (!pattern.empty()) {
    const bool is_block_index = pattern.starts_with("%b");
    expanded += is_block_index ? std::to_string(block_index) : std::string(1, pattern.front());
    pattern.remove_prefix(is_block_index || pattern.starts_with("%%") ? 2 : 1);
  }
  return expanded;
}

}  // namespace

bool has_external_data(const Dataset& dataset) {
  const Id creation(H5Dget_create_plist(dataset.id));
  return H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0 ||
         get_file_name(dataset.id) != get_file_name(dataset.file);
}

VirtualSource::VirtualSource(hid_t virtual_dataset, hid_t creation, std::size_t mapping_index,
                             hsize_t block_index) {
  const auto get_name = [&](auto get_pattern) {
    const std::string pattern = read_hdf5_string([&](char* buffer, std::size_t size) {
      return get_pattern(creation, mapping_index, buffer, size);
    });
    return expand_source_pattern(pattern, block_index);
  };
  const std::string file = get_name(H5Pget_virtual_filename);
  const std::string path = get_name(H5Pget_virtual_dsetname);
  address = file + ':' + path;
  dataset = open_source(virtual_dataset, file, path);
}

void require_external_files(hid_t dataset, const std::string& name) {
  const Id creation(H5Dget_create_plist(dataset));
  const Id access(H5Dget_access_plist(dataset));
  const fs::path prefix = read_hdf5_string(
      [&](char* buffer, std::size_t size) { return H5Pget_efile_prefix(access, buffer, size); });
  hsize_t remaining_bytes = H5Dget_storage_size(dataset);
  for (int i = 0; i < H5Pget_external_count(creation) && remaining_bytes != 0; ++i) {
    std::array<char, PATH_MAX> file_name{};
    off_t offset = 0;
    hsize_t segment_bytes = 0;
    check(H5Pget_external(creation, static_cast<unsigned>(i), file_name.size() - 1,
                          file_name.data(), &offset, &segment_bytes));
    segment_bytes = std::min(segment_bytes, remaining_bytes);
    remaining_bytes -= segment_bytes;
    const fs::path path = prefix / file_name.data();
    std::error_code error;
    const std::uintmax_t file_size = fs::file_size(path, error);
    if (error) {
      throw Error(std::format("{} is stored in the external file {}, which cannot be read: {}",
                              name, path.string(), error.message()));
    }
    const hsize_t expected_size = static_cast<hsize_t>(offset) + segment_bytes;
    if (file_size < expected_size) {
      throw Error(std::format(
          "{} is stored in the external file {}, which is truncated: it has {} bytes, expected {}",
          name, path.string(), file_size, expected_size));
    }
  }
}

void require_spare_descriptor(const std::string& name) {
  const int descriptor = open("/", O_PATH | O_CLOEXEC);
  if (descriptor < 0)
    throw Error(name + " is stored in more files than a process may open; raise `ulimit -n`");
  close(descriptor);
}

}  // namespace millrace::hdf5
