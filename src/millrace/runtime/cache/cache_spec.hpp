// Parses the values of `--cache` and `--archive`.
#pragma once

#include <string>

namespace millrace {

/// `FILE[#NAME]`.
struct CacheSpec {
  /// Throws UsageError.
  static CacheSpec parse(const std::string& text);

  std::string path;
  /// The default is the file's base name.
  std::string name;
};

}  // namespace millrace
