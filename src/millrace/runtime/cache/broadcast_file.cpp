#include "millrace/runtime/cache/broadcast_file.hpp"

#include <algorithm>
#include <format>

#include "millrace/columnar/json_cells.hpp"
#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

using TableBuilder = BroadcastHashTable::Builder;

/// Adds the rows of `batch`, whose last column is the key.
void add_batch_rows(const RecordBatch& batch, Arena& arena, TableBuilder& builder) {
  arena.clear();
  std::vector<std::span<const std::string_view>> columns;
  for (const Column& column : batch.columns.first(batch.columns.size() - 1))
    columns.push_back(cast_to_unquoted_text(column, arena));
  const std::span keys = cast_to_unquoted_text(batch.columns.back(), arena);
  std::vector<std::string_view> fields(columns.size());
  for (std::size_t row = 0; row < keys.size(); ++row) {
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = columns[i][row];
    builder.add_row(trim_whitespace(keys[row]), fields);
  }
}

}  // namespace

std::shared_ptr<NodeSharedBuffer> broadcast_within_budget(
    Communicator& communicator, MemoryBudget& budget, const std::string& path,
    const std::function<void(const File&)>& write) {
  return std::make_shared<NodeSharedBuffer>(communicator, write, [&](std::uint64_t size) {
    budget.check_capacity(size, path);
    budget.add_cached(size);
  });
}

BroadcastFile::BroadcastFile(Communicator& communicator, MemoryBudget& budget, std::string path,
                             std::shared_ptr<NodeSharedBuffer> buffer, std::string_view data)
    : communicator_(communicator),
      budget_(budget),
      path_(std::move(path)),
      buffer_(std::move(buffer)),
      data_(data) {}

void BroadcastFile::set_reject_log(RejectLog& log) {
  reject_log_ = &log;
  scan_number_ = log.begin_scan();
  log.open_output(log.apply_job_policy({}));
}

TableOptions BroadcastFile::apply_error_policy(TableOptions options) const {
  if (reject_log_ != nullptr) return reject_log_->apply_job_policy(std::move(options));
  options.error_policy = ErrorPolicy::fail;
  return options;
}

RejectLog::Recorder BroadcastFile::make_recorder(const ByteSource& source,
                                                 std::size_t index) const {
  return {*reject_log_, {scan_number_, index, &source, 0, source.size}};
}

std::string_view BroadcastFile::get_generated_text() const {
  if (generated_text_) return *generated_text_;
  ColumnNames column_numbers;
  const std::size_t width = get_sample({}).schema.fields.size();
  for (std::size_t number = 1; number <= width; ++number)
    column_numbers.push_back(std::format("@{}", number));
  const auto write_rows = [&](SharedMemory::SegmentBuilder& segment) {
    Arena arena;
    Buffer lines;
    std::vector<std::span<const std::string_view>> columns;
    scan_table(column_numbers, {}, false, [&](const RecordBatch& batch) {
      for (const Column& column : batch.columns)
        columns.push_back(cast_to_unquoted_text(column, arena));
      for (std::size_t row = 0; row < batch.row_count; ++row) {
        for (const auto& cells : columns) append_tsv_field(lines, cells[row]);
        lines.data()[lines.size() - 1] = '\n';
      }
      segment.append(lines.view());
      poll_segment(segment);
      arena.clear();
      lines.clear();
      columns.clear();
    });
    // An empty segment cannot be mapped, so it has one more byte than the text.
    segment.finish(1);
  };
  const std::string_view segment = acquire_segment("text", write_rows);
  return generated_text_.emplace(segment.substr(0, segment.size() - 1));
}

std::string_view BroadcastFile::acquire_segment(
    const std::string& id, const std::function<void(SharedMemory::SegmentBuilder&)>& build) const {
  const std::string_view segment = buffer_->get_or_build_segment(path_ + '\0' + id, build);
  budget_.add_cached(segment.size());
  segment_bytes_ += segment.size();
  return segment;
}

void BroadcastFile::poll_segment(const SharedMemory::SegmentBuilder& segment) const {
  budget_.check_capacity(segment.size(), path_);
  communicator_.poll();
}

Lookup BroadcastFile::get_or_build_table(const std::string& id, std::size_t field_count,
                                         bool trims_keys, const auto& add_rows) const {
  auto table = tables_.find(id);
  if (table != tables_.end()) return table->second.make_lookup(trims_keys);
  const auto build = [&](SharedMemory::SegmentBuilder& segment) {
    budget_.check_capacity(BroadcastHashTable::estimate_size(data_.size(), estimate_row_count()),
                           path_);
    TableBuilder builder(segment, field_count);
    // The estimate is too low for a compressed file, so the size is also checked as it grows.
    add_rows(builder, [&] { poll_segment(segment); });
    std::move(builder).finish_table();
  };
  table = tables_.emplace(id, acquire_segment(id, build)).first;
  return table->second.make_lookup(trims_keys);
}

Lookup BroadcastFile::get_or_build_set(const std::string& id, bool trims_keys,
                                       const auto& add_line) const {
  // get_text() may build a segment, so it must be called before the table's.
  const std::string_view text = get_text();
  return get_or_build_table(id, 0, trims_keys, [&](TableBuilder& builder, const auto& poll) {
    const ByteSource source = make_memory_source(path_, text);
    BlockReader reader;
    reader.open(source);
    for (; TextBlock* const block = reader.next(); poll()) {
      for (std::size_t line = 0; line < block->line_count(); ++line)
        add_line(source, *block, line, builder);
    }
  });
}

Lookup BroadcastFile::as_set() const {
  return get_or_build_set(
      "lines", true,
      [](const ByteSource&, const TextBlock& block, std::size_t line, TableBuilder& builder) {
        if (const auto key = trim_whitespace(block.line(line)); !key.empty()) builder.add_row(key);
      });
}

Lookup BroadcastFile::as_word_set(WordRules rules) const {
  WordCutter tokenizer(rules);
  return get_or_build_set(
      std::format("words {} {}", rules.folds_case, rules.uses_unicode_breaks), false,
      [&](const ByteSource& source, TextBlock& block, std::size_t line, TableBuilder& builder) {
        for (const std::string_view token : block.words(line)) {
          if (!tokenizer.cut(token, [&](std::string_view word) { builder.add_row(word); }))
            reject_line(source, block.line_offset(line), WordCutter::not_utf8);
        }
      });
}

void BroadcastFile::read_rows(const ColumnNames& columns, const TableOptions& options,
                              const BatchVisitor& visit) const {
  const bool is_first_scan = !std::exchange(has_recorded_skipped_rows_, true);
  scan_table(columns, apply_error_policy(options), is_first_scan, visit);
}

Lookup BroadcastFile::as_table(const std::string& key, const ColumnNames& fields,
                               const TableOptions& options) const {
  return get_or_build_rows(key, fields, options, false);
}

Lookup BroadcastFile::build_table(const std::string& key, const ColumnNames& fields,
                                  const TableOptions& options) const {
  return get_or_build_rows(key, fields, options, true);
}

Lookup BroadcastFile::get_or_build_rows(const std::string& key, const ColumnNames& fields,
                                        TableOptions options, bool requires_decided_header) const {
  ColumnNames columns = fields;
  columns.push_back(key);
  options = apply_error_policy(std::move(options));
  options.predicates.clear();
  const std::string id = std::format(
      "{} {} {} {} {} {} {} {} {} {} {} {} {} {}", columns, options.format, options.pattern,
      options.null_markers, std::to_underlying(options.error_policy), options.numeric_columns,
      options.has_header ? int{*options.has_header} : -1,
      options.separator ? int{*options.separator} : 256, options.quoted ? int{*options.quoted} : -1,
      options.width.value_or(0), options.separator_suffix.data(), options.has_backslash_escapes,
      options.allows_comments, requires_decided_header);
  if (!tables_.contains(id) && !requires_decided_header && !options.has_header &&
      std::ranges::none_of(columns, is_column_name) &&
      !get_sample(options).has_header(columns, options))
    options.has_header = false;
  // Any one rank of each node builds the table, so that scan cannot report skipped rows.
  if (options.error_policy == ErrorPolicy::skip && communicator_.is_root() &&
      !has_recorded_skipped_rows_)
    read_rows(columns, options, [&](const RecordBatch& /*batch*/) { communicator_.poll(); });
  return get_or_build_table(id, fields.size(), true, [&](TableBuilder& builder, const auto& poll) {
    Arena arena;
    scan_table(columns, options, false, [&](const RecordBatch& batch) {
      add_batch_rows(batch, arena, builder);
      poll();
    });
  });
}

}  // namespace millrace
