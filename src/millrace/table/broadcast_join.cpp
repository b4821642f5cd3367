#include "millrace/table/broadcast_join.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "millrace/table/join_output.hpp"
#include "millrace/table/join_table.hpp"
#include "millrace/table/matched_rows.hpp"

namespace millrace::table {
namespace {

/// The unmatched rows of a full join are emitted by tasks that each cover this many table rows.
constexpr std::uint64_t table_rows_per_task = 65'536;
/// The number of the first segment of those tasks, which exceeds that of any split.
constexpr std::uint64_t first_unmatched_segment = std::uint64_t{1} << 48;

/// Returns the offset of the first row of each task, followed by the end of the last.
std::vector<std::uint64_t> plan_unmatched_row_tasks(const BroadcastHashTable& table) {
  std::vector<std::uint64_t> offsets;
  for (std::uint64_t offset = table.get_next_offset(0), row = 0; offset != table.get_end_offset();
       offset = table.get_next_offset(offset)) {
    if (row++ % table_rows_per_task == 0) offsets.push_back(offset);
  }
  offsets.push_back(table.get_end_offset());
  return offsets;
}

class BroadcastJoin final : public JoinStrategy, RowLocator {
 public:
  BroadcastJoin(Job& job, JoinState& state)
      : executor_(job.get_executor()), state_(state), output_(state.get_plan()) {
    for (const TableJoin& join : state.get_joins()) {
      JoinTable table = build_join_table(job, state, join);
      // A row does not record its file, so a cell that depends on that must be an error.
      if (table.has_mixed_decimal_separators)
        output_.set_decimal_separator(join.table_index, DecimalSeparator::either);
      KeyProbe key_probe(table.hash_table->get_table().make_lookup(join.key_encoder.only_trims()),
                         join.key_encoder);
      probes_.push_back({join, std::move(table.hash_table), std::move(key_probe)});
    }
  }

  BatchFlow make_flow(ScanOperator& scan) override {
    const auto produce_batches = [this, scan_input = OpenFlow(scan.make_flow()).get_producer()](
                                     const BatchConsumer& consumer) {
      consumer_ = &consumer;
      if (!probes_.empty() && probes_.front().join.keeps_unmatched_table_rows())
        matched_rows_.emplace(executor_.get_context(), probes_.front().table->get_table());
      scan_input(*this);
      if (matched_rows_) emit_unmatched_table_rows(*matched_rows_);
      matched_rows_.reset();
    };
    return {executor_, {produce_batches}, {.source_count = 2}};
  }

  // The step that the scan feeds.
  BroadcastJoin& emitter() { return *this; }
  bool is_at_safepoint() const { return consumer_->is_at_safepoint(); }
  void begin(const auto& segment) { consumer_->begin_segment(detail::get_segment_id(segment)); }
  void end() { consumer_->end_segment(); }

  void operator()(SelectedRows& input) {
    // The files of the scanned table may differ in their decimal separator.
    if (!input.get_batch().columns.empty())
      output_.set_decimal_separator(0, input.get_decimal_separator(0));
    if (probes_.empty()) return output_.emit_projection(input.get_batch(), *consumer_);
    input_ = &input;
    if (probe_tables() && input.size() <= output_.get_capacity()) {
      buffer_unique_matches();
      return flush_rows(/*has_all_input_rows=*/row_count_ == input.size());
    }
    for (std::size_t index = 0; index < input.size(); ++index)
      state_.count_multiplied_rows(buffer_combinations(index, 0) > 1 ? 1 : 0);
    flush_rows(false);
  }

 private:
  struct Probe {
    const TableJoin& join;
    std::unique_ptr<CollectiveHashTable> table;
    KeyProbe key_probe;
    /// The first match of each input row.
    std::span<const Match> matches{};
    /// The table row of the combination that buffer_combinations() is at.
    std::string_view current_row{};
    /// The table row of each buffered output row.
    std::array<std::string_view, RecordBatch::max_row_count> output_rows{};
  };

  /// Returns whether each input row yields at most one output row.
  bool probe_tables() {
    bool has_repeated_key = false;
    for (Probe& probe : probes_) {
      const BoundTable& table = probe.join.table;
      probe.matches =
          probe.key_probe.find_matches(*input_, table.first_input_key, table.keys.size());
      std::size_t matched_count = 0;
      for (const Match& match : probe.matches) matched_count += match ? 1U : 0U;
      if (probe.join.combines_rows() && !probe.table->get_table().has_unique_keys())
        for (const Match& match : probe.matches)
          has_repeated_key |= static_cast<bool>(match.next());
      probe.join.counters.add_rows(probe.matches.size(), matched_count);
    }
    if (matched_rows_)
      for (const Match& match : probes_.front().matches) matched_rows_->add_key(match);
    return !has_repeated_key;
  }

  /// The fast path of buffer_combinations(). It does not branch on a match.
  void buffer_unique_matches() {
    const std::span rows = input_->get_rows();
    std::size_t count = rows.size();
    std::ranges::iota(std::span(input_rows_).first(count), std::uint16_t{0});
    for (const Probe& probe : probes_) {
      const std::array keeps_row{probe.join.keeps_input_row(false),
                                 probe.join.keeps_input_row(true)};
      if (keeps_row[0] && keeps_row[1]) continue;
      for (const std::uint16_t index : std::span(input_rows_).first(std::exchange(count, 0))) {
        input_rows_[count] = index;
        count += keeps_row[probe.matches[index] ? 1 : 0] ? 1U : 0U;
      }
    }
    for (Probe& probe : probes_) {
      const Match* const matches = probe.matches.data();
      for (std::size_t i = 0; i < count; ++i)
        probe.output_rows[i] = matches[input_rows_[i]][JoinTable::row_field];
    }
    for (std::uint16_t& index : std::span(input_rows_).first(count)) index = rows[index];
    row_count_ = count;
  }

  /// Buffers the input row `index` with each combination of its matches in the tables from
  /// `probe_index` on, and returns their number.
  std::size_t buffer_combinations(std::size_t index, std::size_t probe_index) {
    if (probe_index == probes_.size()) {
      for (Probe& probe : probes_) probe.output_rows[row_count_] = probe.current_row;
      input_rows_[row_count_] = input_->get_rows()[index];
      if (++row_count_ == output_.get_capacity()) {
        flush_rows(false);
        executor_.poll();
      }
      return 1;
    }
    Probe& probe = probes_[probe_index];
    Match match = probe.matches[index];
    if (!probe.join.keeps_input_row(static_cast<bool>(match))) return 0;
    std::size_t combination_count = 0;
    do {
      probe.current_row = match[JoinTable::row_field];
      combination_count += buffer_combinations(index, probe_index + 1);
    } while (probe.join.combines_rows() && (match = match.next()));
    return combination_count;
  }

  /// Emits the buffered rows. If `has_all_input_rows`, they are the input rows, each once.
  void flush_rows(bool has_all_input_rows) {
    const std::size_t buffered_count = std::exchange(row_count_, 0);
    for (first_emitted_row_ = 0; first_emitted_row_ < buffered_count;) {
      std::size_t count = buffered_count - first_emitted_row_;
      for (const Probe& probe : probes_) {
        count =
            output_.decode_rows(probe.join.table_index,
                                std::span(probe.output_rows).subspan(first_emitted_row_, count));
      }
      arena_.clear();
      output_.set_input_columns(
          has_all_input_rows && count == buffered_count
              ? state_.get_input_columns(*input_)
              : state_.gather_input_columns(
                    *input_, std::span(input_rows_).subspan(first_emitted_row_, count), arena_));
      output_.emit_rows(count, *consumer_, this);
      first_emitted_row_ += count;
    }
  }

  /// Collective.
  void emit_unmatched_table_rows(MatchedRows& matched_rows) {
    matched_rows.merge_ranks();
    const BroadcastHashTable& table = probes_.front().table->get_table();
    const std::vector<std::uint64_t> offsets = plan_unmatched_row_tasks(table);
    output_.set_decimal_separator(0, probes_.front().join.table.layout.decimal_separator);
    std::vector<std::string_view> input_rows;
    std::vector<std::string_view> table_rows;
    executor_.map_splits(offsets.size() - 1, [&](const Split& task) {
      consumer_->begin_segment({first_unmatched_segment + task.number});
      const std::uint64_t end = offsets[task.number + 1];
      for (std::uint64_t offset = offsets[task.number]; offset != end;) {
        const Match row = table.get_row(std::exchange(offset, table.get_next_offset(offset)));
        if (!matched_rows.contains(row)) {
          input_rows.push_back(row[JoinTable::substitute_field]);
          table_rows.push_back(row[JoinTable::row_field]);
        }
        if (offset != end && input_rows.size() < output_.get_capacity()) continue;
        output_.emit_encoded_rows(input_rows, table_rows, *consumer_);
        input_rows.clear();
        table_rows.clear();
        executor_.poll();
      }
      consumer_->end_segment();
    });
  }

  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const override {
    input_->get_batch().locator->reject_row(input_rows_[first_emitted_row_ + row], reason);
    std::unreachable();
  }

  StageExecutor executor_;
  JoinState& state_;
  JoinOutput output_;
  std::vector<Probe> probes_;
  /// Set while a full join runs.
  std::optional<MatchedRows> matched_rows_;
  const BatchConsumer* consumer_ = nullptr;
  SelectedRows* input_ = nullptr;

  /// The row in the batch of `input_` of each buffered output row.
  std::array<std::uint16_t, RecordBatch::max_row_count> input_rows_{};
  std::size_t row_count_ = 0;
  /// The buffered row that starts the batch that is being emitted.
  std::size_t first_emitted_row_ = 0;
  Arena arena_;
};

}  // namespace

std::unique_ptr<JoinStrategy> make_broadcast_join(Job& job, JoinState& state) {
  return std::make_unique<BroadcastJoin>(job, state);
}

}  // namespace millrace::table
