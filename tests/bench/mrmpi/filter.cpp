// A map-only job: every rank holds the keys.
#include <boost/unordered/unordered_flat_set.hpp>

#include "mrmpi/engine.hpp"
#include "mrmpi/jobs.hpp"
#include "mrmpi/text.hpp"

namespace bench {

void run_filter(const std::string& records_path, const std::string& keys_path, Writer& out) {
  const std::string keys_text = read_file(keys_path);
  boost::unordered_flat_set<std::string_view> keys;
  for_each_line(keys_text, [&](std::string_view key) { keys.insert(key); });

  for_each_chunk(records_path, [&](std::string_view chunk) {
    for_each_line(chunk, [&](std::string_view line) {
      if (keys.contains(line.substr(0, line.find('_')))) out.write(line, '\n');
    });
  });
}

}  // namespace bench
