#include "millrace/io/partition_path.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "millrace/io/object_path.hpp"

namespace millrace {

std::string decode_percent_escapes(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape = text.size() >= 3 && text.front() == '%' &&
                           std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    bytes += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return bytes;
}

std::vector<PartitionValue> parse_partition_values(std::string_view path) {
  std::vector<PartitionValue> values;
  if (!path.contains('=')) return values;
  path = get_file_path(path);
  for (const auto component : path.substr(0, path.rfind('/') + 1) | std::views::split('/')) {
    const std::string_view name(component);
    const std::size_t equals = name.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    PartitionValue partition{decode_percent_escapes(name.substr(0, equals)), std::nullopt};
    if (const auto text = name.substr(equals + 1); text != "__HIVE_DEFAULT_PARTITION__")
      partition.value = decode_percent_escapes(text);
    std::erase_if(values, [&](const auto& outer) { return outer.column == partition.column; });
    values.push_back(std::move(partition));
  }
  return values;
}

}  // namespace millrace
