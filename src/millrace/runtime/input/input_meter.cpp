#include "millrace/runtime/input/input_meter.hpp"

#include <algorithm>
#include <utility>

namespace millrace {

InputMeter::InputMeter(Communicator& communicator, Monitor& monitor, const InputSet& input)
    : monitor_(monitor) {
  std::uint64_t byte_count = 0;
  if (communicator.is_root())
    for (const InputFile file : input.files()) byte_count += file.size;
  communicator.barrier();  // Progress shows the previous phase until all ranks have finished it.
  monitor.begin_map(byte_count, Unit::bytes);
  source_.read_at = [this](std::uint64_t offset, std::span<char> buffer) {
    reader_->source.read_at(offset, buffer);
    // A read beyond the split only completes its last record.
    if (offset < reader_->split.end) advance_to(offset);
  };
}

void InputMeter::measure_split(const SplitReader& reader,
                               const std::function<void(SplitReader&)>& map) {
  const Split& split = reader.split;
  reader_ = &reader;
  reported_offset_ = split.begin;
  source_.name = reader.source.name;
  source_.size = reader.source.size;
  SplitReader metered_reader{split, source_, reader.block_reader, reader.communicator};
  const double start_seconds = monitor_.seconds();
  map(metered_reader);
  advance_to(split.end);
  const std::uint64_t byte_count = split.end - split.begin;
  monitor_.record_split(monitor_.seconds() - start_seconds, split.file.path, byte_count,
                        byte_count == split.file.size);
}

void InputMeter::advance_to(std::uint64_t offset) {
  if (offset > reported_offset_) monitor_.advance(offset - std::exchange(reported_offset_, offset));
}

}  // namespace millrace
