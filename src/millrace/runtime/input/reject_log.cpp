#include "millrace/runtime/input/reject_log.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "millrace/runtime/context.hpp"

namespace millrace {
namespace {

using RejectEntry = std::tuple<std::string_view, std::uint64_t, std::string_view>;

/// A segment number is a scan number followed by this many bits of a split number.
constexpr int split_number_bits = 40;
constexpr std::size_t max_pending_line_count = 8192;

}  // namespace

void RejectLog::Recorder::add_line(std::uint64_t offset, std::string_view reason) {
  ++log_.context_.get_counters()[counter_name];
  if (!log_.has_output()) return;
  pending_lines_.emplace_back(offset, reason);
  if (pending_lines_.size() == max_pending_line_count) flush_lines();
}

void RejectLog::Recorder::flush_lines() {
  if (pending_lines_.empty()) return;
  SegmentStore& store = log_.store_.value();
  if (!std::exchange(has_begun_segment_, true)) {
    store.begin_segment({range_.scan_number << split_number_bits | range_.split_number,
                         log_.context_.get_checkpoint_manager().get_attempt()});
  }
  std::ranges::sort(pending_lines_);
  for (const auto& [offset, reason] : pending_lines_) {
    encode<EncodingMode::unordered>(
        store.open_block(), RejectEntry(range_.source->name, find_line_number(offset), reason));
    store.end_item();
  }
  pending_lines_.clear();
}

std::uint64_t RejectLog::Recorder::find_line_number(std::uint64_t offset) {
  if (block_ == nullptr || offset < block_->line_offset(line_index_)) {
    block_reader_.emplace().open(*range_.source, range_.begin, range_.end);
    block_ = block_reader_->next();
    line_index_ = 0;
    line_number_ = range_.preceding_line_count + 1;
  }
  for (; block_ != nullptr && block_->line_offset(line_index_ + 1) <= offset; ++line_number_) {
    if (++line_index_ < block_->line_count()) continue;
    log_.context_.get_communicator().poll();
    block_ = block_reader_->next();
    line_index_ = 0;
  }
  return line_number_;
}

TableOptions RejectLog::apply_job_policy(TableOptions options) const {
  const TableOptions& job_options = context_.get_config().table_options;
  if (job_options.error_policy == ErrorPolicy::skip) options.error_policy = ErrorPolicy::skip;
  // Only skipping uses the list, which is large for a wide table and is copied with the options.
  if (options.error_policy != ErrorPolicy::skip) options.numeric_columns = ColumnNames();
  if (options.rejects_path.empty()) options.rejects_path = job_options.rejects_path;
  return options;
}

void RejectLog::open_output(const TableOptions& options) {
  const std::string& path = options.rejects_path;
  if (options.error_policy != ErrorPolicy::skip || path.empty() ||
      (has_output() && output_->get_options().path == path))
    return;
  if (has_output()) {
    throw UsageError(std::format("a job has one rejects file, not both {} and {}",
                                 output_->get_options().path.value_or(""), path));
  }
  output_ = &context_.get_output_manager().add_output(path, true);
  store_.emplace(context_.get_checkpoint_manager().get_state_registry(),
                 context_.get_shuffle_context());
}

void RejectLog::finish_log() {
  if (has_output()) write_entries();
  const auto counter = context_.get_counters().find(counter_name);
  const std::uint64_t skipped_count = context_.get_communicator().all_reduce_sum(
      counter != context_.get_counters().end() ? counter->second : 0);
  if (skipped_count == 0 || !context_.get_communicator().is_root()) return;
  context_.get_monitor().warn(
      std::format("skipped {} malformed row{}; {} lists the line and the reason", skipped_count,
                  skipped_count == 1 ? "" : "s",
                  has_output() ? output_->get_options().path.value_or("") : "--rejects FILE"));
}

void RejectLog::write_entries() {
  SegmentStore& store = store_.value();
  store.finish();
  OutputManager& outputs = context_.get_output_manager();
  RowDescription entry_rows;
  entry_rows.has_quoted_source = true;
  RowDescription job_rows = outputs.exchange_row_description(std::move(entry_rows));
  RowWriter& writer = output_->open(std::nullopt);
  outputs.exchange_row_description(std::move(job_rows));
  if (context_.get_communicator().is_root()) writer(ColumnNames{"file", "line", "reason"});
  output_->end_header();
  Arena unused_scratch;
  for (const SegmentStore::Segment segment : store.list_segments()) {
    output_->begin_segment({SegmentStore::get_segment_number(segment)});
    // If several attempts read the split, each has recorded all of its entries.
    const auto last_attempt = std::ranges::find(segment, segment.back().order.attempt,
                                                [](const Run& run) { return run.order.attempt; });
    store.read({last_attempt, segment.end()}, 0, [&](std::string_view block, std::uint64_t) {
      for (Decoder entries(block, unused_scratch); !entries.done();)
        writer(entries.read<EncodingMode::unordered, RejectEntry>());
    });
    output_->end_segment();
  }
  output_->end_rows();
}

}  // namespace millrace
