// Parses the value of `--with`.
#pragma once

#include <algorithm>
#include <millrace/util/error.hpp>
#include <string>

namespace apps {

/// `FILE:COL[=TABLE_COL],...`. FILE may contain `:` and `=`, and TABLE_COL may contain `:`.
struct JoinSpec {
  static JoinSpec parse(const std::string& text) {
    const std::size_t last_colon = text.rfind(':');
    const std::size_t colon_before_equals = text.rfind(':', text.rfind('='));
    const bool has_colon_in_key =
        colon_before_equals < last_colon && text.find('/', colon_before_equals) > last_colon;
    const std::size_t colon = has_colon_in_key ? colon_before_equals : last_colon;
    const std::size_t equals = std::min(text.find('=', colon), text.size());
    if (colon == std::string::npos || colon == 0 || colon + 1 == equals ||
        equals + 1 == text.size()) {
      throw millrace::UsageError("--with takes FILE:COL[=TABLE_COL] with one or more keys, not '" +
                                 text + "'");
    }
    return {.path = text.substr(0, colon), .keys = text.substr(colon + 1)};
  }

  std::string path;
  /// See plan::Join::left_key.
  std::string keys;
};

}  // namespace apps
