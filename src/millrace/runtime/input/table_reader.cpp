#include "millrace/runtime/input/table_reader.hpp"

#include <malloc.h>

#include "millrace/runtime/context.hpp"

namespace millrace {
namespace {

/// Planning a wide table frees many copies of its layout, which would otherwise stay resident.
void release_planning_memory(const ScanOptions& options) {
  constexpr std::size_t min_column_count = 4096;
  if (options.columns.size() >= min_column_count) malloc_trim(0);
}

}  // namespace

TableReader::TableReader(Context& context, const InputSet& input, const InputSample& sample,
                         ScanOptions options, std::optional<std::uint64_t> scan_number)
    : context_(context), sample_(sample), options_(std::move(options)), scan_number_(scan_number) {
  if (options_.table_options.error_policy != ErrorPolicy::skip) scan_number_.reset();
  if (scan_number_ && context.get_reject_log().has_output())
    preceding_line_counts_ = count_preceding_lines(context.get_communicator(), input);
}

void TableReader::open_file(const SplitReader& split_reader) {
  const Split& split = split_reader.split;
  file_index_.reset();
  batch_reader_.reset();
  if (!scan_) {
    options_.block_reader = &split_reader.block_reader;
    options_.poll = [&communicator = split_reader.communicator] { communicator.poll(); };
    options_.record_skipped_line = [this](std::uint64_t offset, std::string_view reason) {
      if (recorder_) recorder_->add_line(offset, reason);
    };
    scan_.emplace(sample_.table, options_);
  }
  // An empty file has no format.
  const bool is_empty = split.file.size == 0 && split.file.format_id == 0;
  if (!is_empty && scan_->may_match_file(split.file)) {
    batch_reader_ = scan_->open_reader(split.file, split_reader.source,
                                       split.file.path == sample_.path ? &sample_.table : nullptr);
  }
  release_planning_memory(options_);
  file_index_ = split.file_index;
}

void TableReader::operator()(SplitReader& split_reader,
                             const std::function<void(const RowBatch&)>& visit) {
  const Split& split = split_reader.split;
  if (context_.should_stop_split()) return;
  if (file_index_ != split.file_index) open_file(split_reader);
  if (!batch_reader_) {
    if (split.begin == 0 && split.end != 0) ++context_.get_counters()[{"input", "pruned files"}];
    return;
  }
  if (scan_number_) {
    recorder_.emplace(
        context_.get_reject_log(),
        RejectLog::Range{*scan_number_, split.number, &split_reader.source, split.begin, split.end,
                         get_preceding_line_count(preceding_line_counts_, split)});
  }
  batch_reader_->seek(split.begin, split.end);
  while (!context_.should_stop_split() && batch_.read_from(*batch_reader_)) visit(batch_);
  if (recorder_) recorder_->flush_lines();
  const ScanCounters counts = batch_reader_->take_counters();
  split_reader.line_count += counts.line_count;
  if (split.file.format_id != 0)
    context_.get_counters()[{"input", "missing values"}] += counts.missing_value_count;
}

bool is_one_table(FileList files) {
  for (std::size_t i = 1; i < files.size(); ++i)
    if (files[i].first_part != files[0].path) return false;
  return true;
}

}  // namespace millrace
