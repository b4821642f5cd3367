#include <format>

#include "millrace/runtime/input/line_counts.hpp"
#include "millrace/runtime/input/split_reader.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

RecordReader::RecordReader(Communicator& communicator, const InputSet& input,
                           std::size_t lines_per_record)
    : lines_per_record_(lines_per_record) {
  if (lines_per_record == 0) throw Error("a record must have at least one line");
  preceding_line_counts_ = count_preceding_lines(communicator, input);
}

std::uint64_t RecordReader::count_continuation_lines(const Split& split) const {
  const std::uint64_t preceding_count = get_preceding_line_count(preceding_line_counts_, split);
  return (lines_per_record_ - preceding_count % lines_per_record_) % lines_per_record_;
}

void RecordReader::copy_partial_record() {
  if (copied_line_count_ == 0) copied_lines_.clear();
  for (; copied_line_count_ < record_.size(); ++copied_line_count_) {
    std::string_view& line = record_.lines_[copied_line_count_];
    if (copied_lines_.used() + line.size() > max_record_size)
      record_.reject("the record is longer than the limit of 1 GiB");
    line = copied_lines_.copy(line);
  }
}

bool RecordReader::complete_partial_record(const SplitReader& reader) {
  if (record_.size() == 0) return false;
  if (reader.split.end < reader.source.size) {
    reader.block_reader.open(reader.source, reader.split.end, reader.source.size);
    while (const TextBlock* block = reader.block_reader.next()) {
      for (std::size_t i = 0; i < block->line_count(); ++i)
        if (add_line(*block, i)) return true;
      copy_partial_record();
    }
  }
  if (std::ranges::all_of(record_.lines_, &std::string_view::empty)) return false;
  record_.reject(std::format("the file ends after {} of this record's {} lines", record_.size(),
                             lines_per_record_));
}

}  // namespace millrace
