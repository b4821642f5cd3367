// Discovery and fingerprinting of the shared libraries that an executable loads.
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <ranges>

#include "millrace/os/file.hpp"
#include "millrace/os/subprocess.hpp"
#include "millrace/util/digest.hpp"

namespace millrace {
namespace {

/// The path of this process's dynamic loader; empty if it is linked statically.
std::string find_dynamic_loader() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
        if (object->dlpi_addr == getauxval(AT_BASE))
          *static_cast<std::string*>(result) = object->dlpi_name;
        return 0;
      },
      &path);
  return path;
}

/// Whether `path` is a dynamically linked ELF executable. Given a static one, some versions of the
/// loader crash and others execute it.
bool has_dynamic_loader(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || !as_bytes_view(header).starts_with(ELFMAG) ||
      header.e_phentsize != sizeof(ElfW(Phdr)))
    return false;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    ElfW(Phdr) segment{};
    file.read(reinterpret_cast<char*>(&segment), sizeof segment);
    if (segment.p_type == PT_INTERP) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> list_shared_libraries(const std::string& executable,
                                               const std::string& library_path) {
  const std::string loader = find_dynamic_loader();
  std::error_code error;
  // $ORIGIN is the directory of the file itself, not of a symbolic link to it.
  const std::string canonical_path = std::filesystem::canonical(executable, error);
  if (error || loader.empty() || !has_dynamic_loader(canonical_path)) return {};

  const File output = File::in_memory();
  // Unlike `--list`, trace mode continues after a library that it cannot find.
  Process({.program = loader,
           .arguments = {loader, canonical_path},
           .environment = {"LD_TRACE_LOADED_OBJECTS=1", "LD_LIBRARY_PATH=" + library_path},
           .directory = ".",
           .descriptors = {-1, output.descriptor(), -1}})
      .wait();
  std::string listing(output.size(), '\0');
  output.read_at(0, listing);

  // A line is "\tNAME => PATH (ADDRESS)" or, if NAME is a path, "\tPATH (ADDRESS)".
  std::vector<std::string> libraries;
  for (const auto characters : std::views::split(listing, '\n')) {
    const std::string_view line(characters);
    const std::size_t arrow = line.find(" => ");
    const std::size_t begin = arrow != std::string_view::npos ? arrow + 4 : 1;
    const std::size_t end = line.rfind(" (0x");
    if (end == std::string_view::npos || !line.contains('/')) continue;
    libraries.push_back(std::filesystem::absolute(line.substr(begin, end - begin)));
  }
  return libraries;
}

std::uint64_t digest_shared_libraries(const std::vector<std::string>& libraries) {
  std::uint64_t result = 0;
  for (const std::string& path : libraries) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) continue;
    const std::array<std::int64_t, 3> metadata{status.st_size, status.st_mtim.tv_sec,
                                               status.st_mtim.tv_nsec};
    result = digest(path, digest(as_bytes_view(metadata), result));
  }
  return result;
}

}  // namespace millrace
