#include "streaming/sorted_lines.hpp"

namespace apps::streaming {

void SortedLines::write_to(TaskProcess& child) {
  const Framing& framing = plan_.reduce.input;
  const bool has_values = !plan_.map.output.is_key_only;
  const std::uint32_t partition = pairs_.key().partition;
  lines_.clear();
  for (; !pairs_.done() && pairs_.key().partition == partition; pairs_.advance()) {
    const Pair pair = format_.decode_pair(pairs_);
    // In key-only mode the value is a NullWritable, which Hadoop prints as "(null)".
    framing.append_pair(staging_, {pair.key, has_values ? pair.value : "(null)"});
    staging_.push_back('\n');
    ++record_count;
    if (pairs_.is_new_key()) ++group_count;
    if (staging_.size() < staging_bytes) continue;
    flush_staging();
    if (lines_.size() >= Pipes::batch_bytes && !child.write_async(lines_)) return;
  }
  flush_staging();
  child.write(InputRange::from_memory(lines_.view()));
}

void SortedLines::flush_staging() {
  lines_.append(staging_.view());
  staging_.clear();
}

}  // namespace apps::streaming
