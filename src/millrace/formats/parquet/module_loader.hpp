// The loader of the Parquet module: the sources in module/, which alone link Apache Arrow.
//
// The module exports entry tables, which are structs of function pointers. Their parameters and
// results are standard library types, plain structs and abstract classes. The module does not link
// the rest of Millrace, so it can use only its inline functions and the virtual functions of
// objects that it is given.
#pragma once

#include <exception>
#include <string_view>

#include "millrace/util/error.hpp"

/// Precedes the definition of an entry table in the module.
#define MILLRACE_PARQUET_EXPORT extern "C" [[gnu::visibility("default")]]

namespace millrace {

/// Loads the module on the first call, and returns the address of `symbol_name`. If the build has
/// no module or it cannot be loaded, it throws an Error that names `path` and the remedy.
const void* find_parquet_symbol(const char* symbol_name, std::string_view path);

/// Returns the entry table that the module exports as `EntryTable::symbol_name`.
template <class EntryTable>
const EntryTable& load_parquet_entries(std::string_view path) {
  return *static_cast<const EntryTable*>(find_parquet_symbol(EntryTable::symbol_name, path));
}

/// Throws "cannot ACTION the Parquet file PATH: REASON", taking the reason from `cause`.
[[noreturn]] void throw_parquet_error(std::string_view action, std::string_view path,
                                      const std::exception& cause);

/// Returns `function()`, and converts the exceptions of libparquet to an Error that names `path`.
/// `function` must not poll, since the runtime's own exceptions would be converted too.
decltype(auto) call_parquet(std::string_view action, std::string_view path, auto&& function) {
  try {
    return function();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& cause) {
    throw_parquet_error(action, path, cause);
  }
}

}  // namespace millrace
