#include "millrace/formats/parquet/module_loader.hpp"

#include <cxxabi.h>
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <format>
#include <string>
#include <utility>

#include "millrace/parquet_module_name.hpp"

namespace millrace {
namespace {

[[noreturn]] void throw_loader_error(std::string_view path) {
  throw Error(
      std::format("{} needs the Parquet module, which cannot be loaded: {}; see the "
                  "section Parquet of docs/install.md",
                  path, dlerror()));
}

void* load_module(std::string_view path) {
  if (std::string_view(parquet_module_name).empty())
    throw Error(std::format(
        "{} needs Parquet support, which this build lacks. To enable it, rerun ./bootstrap with "
        "micromamba, mamba or conda on PATH, or with Parquet_ROOT set to the prefix of Apache "
        "Arrow; see docs/install.md",
        path));
  // The program's RPATH has the module's directory. The module is never unloaded.
  void* handle = dlopen(parquet_module_name, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) throw_loader_error(path);
  return handle;
}

/// The per-thread state that the Itanium C++ ABI specifies as `__cxa_eh_globals`.
struct ExceptionState {
  void* caught_exceptions;
  unsigned uncaught_count;
};

/// A program that links libstdc++ statically has a second copy of it, which the module uses. An
/// exception that one copy throws and the other catches stays uncaught in the first, and Boost.MPI
/// would then abort instead of finalizing. This moves the module's count to the program's copy.
void reconcile_uncaught_count(std::string_view path) {
  const auto get_module_state =
      std::bit_cast<ExceptionState* (*)()>(find_parquet_symbol("__cxa_get_globals", path));
  const unsigned count = std::exchange(get_module_state()->uncaught_count, 0U);
  std::bit_cast<ExceptionState*>(abi::__cxa_get_globals())->uncaught_count += count;
}

}  // namespace

const void* find_parquet_symbol(const char* symbol_name, std::string_view path) {
  static void* const handle = load_module(path);
  const void* address = dlsym(handle, symbol_name);
  if (address == nullptr) throw_loader_error(path);
  return address;
}

void throw_parquet_error(std::string_view action, std::string_view path,
                         const std::exception& cause) {
  reconcile_uncaught_count(path);
  // Some of libparquet's messages have several lines, or quote bytes of the file.
  std::string reason = cause.what();
  std::ranges::replace_if(reason, [](unsigned char byte) { return byte < ' '; }, ' ');
  reason.erase(reason.find_last_not_of(' ') + 1);
  throw Error(std::format("cannot {} the Parquet file {}: {}", action, path, reason));
}

}  // namespace millrace
