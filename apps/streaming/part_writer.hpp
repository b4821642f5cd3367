// Writes key-value pairs to a part file as Hadoop's TextOutputFormat does.
#pragma once

#include <cstddef>
#include <string_view>

#include "streaming/framing.hpp"

namespace apps::streaming {

class PartWriter {
 public:
  /// Borrows `framing` and `out`.
  PartWriter(const Framing& framing, mr::RowWriter& out) : framing_(framing), out_(out) {}

  void write(Pair pair) {
    line_.clear();
    framing_.append_pair(line_, pair);
    out_.line(line_.view());
  }

  /// Parses a command's `lines` with `input_framing`, writes the pairs, and returns the line count.
  [[gnu::flatten]] std::size_t write_lines(std::string_view lines, const Framing& input_framing) {
    // Most lines are unchanged by parsing and formatting, so consecutive ones are copied in bulk.
    const bool keeps_separator = input_framing.separator == framing_.separator;
    const char* unwritten = lines.data();
    const std::size_t line_count = parser_.for_each_pair(lines, input_framing, [&](Pair pair) {
      const bool has_value = pair.value.data() != nullptr;
      if (has_value ? keeps_separator : framing_.is_key_only) return;
      copy_lines({unwritten, pair.key.data()});
      write(pair);
      unwritten = (has_value ? pair.value : pair.key).end() + 1;
    });
    copy_lines({unwritten, lines.end()});
    return line_count;
  }

 private:
  void copy_lines(std::string_view lines) {
    if (!lines.empty()) out_.line(lines.substr(0, lines.size() - 1));
  }

  const Framing& framing_;
  mr::RowWriter& out_;
  KeyValueParser parser_;
  mr::Buffer line_;
};

}  // namespace apps::streaming
