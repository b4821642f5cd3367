// Conversion between key-value pairs and the lines of a command's input and output.
#pragma once

#include <string>
#include <string_view>

#include "streaming/millrace_api.hpp"

namespace apps::streaming {

struct Pair {
  std::string_view key;
  std::string_view value;
};

struct Framing {
  /// Splits `line` at the separator that follows the last key field. If there is no such separator,
  /// the entire line is the key and the value's data pointer is null.
  Pair split_line(std::string_view line) const {
    if (is_key_only) return {line, {}};
    std::size_t offset = 0;
    for (std::size_t field_count = 1;; ++field_count) {
      const std::size_t found = separator.size() == 1
                                    ? offset + mr::find_byte(line.substr(offset), separator[0])
                                    : line.find(separator, offset);
      if (found >= line.size()) return {line, {}};
      offset = found + separator.size();
      if (field_count >= key_field_count) return {{line.data(), found}, line.substr(offset)};
    }
  }

  /// Appends `pair` to `buffer`, without a line terminator.
  void append_pair(mr::Buffer& buffer, Pair pair) const {
    if (is_key_only) return buffer.append(pair.key);
    char* end = buffer.prepare_append(pair.key.size() + separator.size() + pair.value.size());
    end = mr::copy_to_padded(end, pair.key);
    end = mr::copy_to_padded(end, separator);
    buffer.commit_append(mr::copy_to_padded(end, pair.value));
  }

  std::string separator = "\t";
  std::size_t key_field_count = 1;
  bool is_key_only = false;
};

/// Parses a command's output into pairs.
class KeyValueParser {
 public:
  /// `lines` must consist of complete lines, and be padded as a Buffer is.
  std::size_t count_lines(std::string_view lines) {
    block_.assign(lines, 0);
    return block_.line_count();
  }

  /// Calls visit(Pair) for each line, and returns the line count.
  std::size_t for_each_pair(std::string_view lines, const Framing& framing, auto&& visit) {
    const std::size_t line_count = count_lines(lines);
    for (std::size_t i = 0; i < line_count; ++i) visit(framing.split_line(block_.line(i)));
    return line_count;
  }

 private:
  mr::TextBlock block_;
};

}  // namespace apps::streaming
