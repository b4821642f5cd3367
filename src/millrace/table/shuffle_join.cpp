#include "millrace/table/shuffle_join.hpp"

#include <array>
#include <format>

#include "millrace/runtime/context.hpp"
#include "millrace/table/column_resolver.hpp"
#include "millrace/table/join_output.hpp"
#include "millrace/table/join_skew.hpp"

namespace millrace::table {
namespace {

/// The step that joins the rows of each key, and collects the results of many keys in one batch.
class JoinReducer {
 public:
  JoinReducer(StageExecutor executor, const JoinState& state, const BatchConsumer& consumer)
      : executor_(executor),
        state_(state),
        join_(state.get_joins().front()),
        consumer_(consumer),
        table_rows_(executor.get_shuffle_context()),
        input_rows_(executor.get_shuffle_context()),
        output_(state.get_plan()),
        capacity_(output_.get_capacity()) {}

  void begin(SegmentId segment) { consumer_.begin_segment(segment); }

  /// A checkpoint may follow, and it would not include the buffered rows.
  bool is_at_safepoint() {
    flush_rows();
    return consumer_.is_at_safepoint();
  }

  void end() {
    flush_rows();
    consumer_.end_segment();
  }

  void operator()(std::string_view key, Values<ShuffledRow>& rows) {
    auto row = rows.begin();
    std::optional<DividedKey> divided;
    if (row->kind == ShuffledRow::Kind::divided_key) {
      divided = deserialize<DividedKey>(std::string(row->cells));
      ++row;
    }
    const std::uint64_t local_table_row_count = read_table_rows(row, key.empty());
    const std::uint64_t table_row_count =
        divided ? divided->table_row_count : local_table_row_count;
    match_count_ = key.empty() ? 0 : table_row_count;

    const bool has_input_rows = divided ? divided->input_row_count != 0 : row != rows.end();
    if (!has_input_rows) {
      if (join_.keeps_unmatched_table_rows())
        table_rows_.for_each([this](const ShuffledRow& table_row) { buffer_unmatched(table_row); });
    } else if (join_.combines_rows() &&
               is_in_table_order(match_count_, divided ? divided->input_row_count : 0)) {
      join_many_table_rows(row, divided && divided->has_input_copies);
    } else {
      for (; row != rows.end(); ++row) join_input_row(row->cells);
    }
  }

 private:
  using RowIterator = Values<ShuffledRow>::Iterator;

  /// Moves the table rows at `row` to `table_rows_` if they are needed, and returns their number.
  std::uint64_t read_table_rows(RowIterator& row, bool has_null_key) {
    table_rows_.clear();
    std::uint64_t row_count = 0;
    for (; row != std::default_sentinel && row->kind == ShuffledRow::Kind::table_row; ++row) {
      ++row_count;
      if (has_null_key) {
        buffer_unmatched(*row);
      } else if (join_.combines_rows()) {
        table_rows_.add(*row);
      }
    }
    return row_count;
  }

  void count_input_rows(std::uint64_t row_count) const {
    join_.counters.add_rows(row_count, match_count_ != 0 ? row_count : 0);
    if (match_count_ > 1 && join_.combines_rows()) state_.count_multiplied_rows(row_count);
  }

  void join_input_row(std::string_view cells) {
    count_input_rows(1);
    if (!join_.keeps_input_row(match_count_ != 0)) return;
    if (match_count_ == 0 || !join_.combines_rows()) return buffer_row(cells, "");
    table_rows_.for_each([&](const ShuffledRow& table_row) { buffer_row(cells, table_row.cells); });
  }

  /// For a key whose order depends on the number of its input rows, all of which are at `row`.
  void join_many_table_rows(RowIterator& row, bool has_input_copies) {
    input_rows_.clear();
    for (; row != std::default_sentinel; ++row) input_rows_.add(row->cells);
    if (!is_in_table_order(match_count_, input_rows_.size()))
      return input_rows_.for_each([this](std::string_view cells) { join_input_row(cells); });
    if (!has_input_copies) count_input_rows(input_rows_.size());
    table_rows_.for_each([this](const ShuffledRow& table_row) {
      input_rows_.for_each([&](std::string_view cells) { buffer_row(cells, table_row.cells); });
    });
  }

  void buffer_unmatched(const ShuffledRow& table_row) {
    buffer_row(table_row.substitute_cells, table_row.cells);
  }

  void buffer_row(std::string_view input_cells, std::string_view table_cells) {
    buffered_input_rows_[row_count_] = arena_.copy(input_cells);
    buffered_table_rows_[row_count_] = arena_.copy(table_cells);
    if (++row_count_ < capacity_ && arena_.used() < large_record_bytes) [[likely]]
      return;
    flush_rows();
    executor_.poll();
  }

  void flush_rows() {
    const std::size_t row_count = std::exchange(row_count_, 0);
    output_.emit_encoded_rows(std::span(buffered_input_rows_).first(row_count),
                              std::span(buffered_table_rows_).first(row_count), consumer_);
    arena_.clear();
  }

  StageExecutor executor_;
  const JoinState& state_;
  const TableJoin& join_;
  const BatchConsumer& consumer_;

  /// The rows of the current key, and the number of matches of each of its input rows.
  Spool<ShuffledRow> table_rows_;
  Spool<std::string_view> input_rows_;
  std::uint64_t match_count_ = 0;

  JoinOutput output_;
  std::size_t capacity_;
  std::array<std::string_view, RecordBatch::max_row_count> buffered_input_rows_;
  std::array<std::string_view, RecordBatch::max_row_count> buffered_table_rows_;
  std::size_t row_count_ = 0;
  Arena arena_;
};

class ShuffleJoin final : public JoinStrategy {
  void emit_table_rows(const RecordBatch& batch, auto& emit) {
    check_decimal_separator(batch, join_.table);
    const EncodedTableRows encoded = state_.encode_table_rows(join_, batch);
    const bool keeps_all_rows = join_.keeps_unmatched_table_rows();
    for (std::size_t row = 0; row < batch.row_count; ++row) {
      if (encoded.keys[row].empty() && !keeps_all_rows) continue;
      emit(encoded.keys[row],
           ShuffledRow{ShuffledRow::Kind::table_row, encoded.rows[row],
                       keeps_all_rows ? encoded.substitute_input_rows[row] : ""});
    }
  }

  void emit_input_rows(SelectedRows& input, auto& emit) {
    check_decimal_separator(input.get_batch(), state_.get_plan().tables.front());
    const Texts keys = join_.key_encoder.encode_keys(
        get_key_columns(input, join_.table.first_input_key, join_.table.keys.size()),
        input.get_arena());
    const Texts rows = input_encoder_.encode_rows(state_.get_input_columns(input), input.size());
    for (std::size_t row = 0; row < keys.size(); ++row)
      emit(keys[row], ShuffledRow{ShuffledRow::Kind::input_row, rows[row], ""});
  }

  /// Collective: shuffles the pairs of a join key and a ShuffledRow that `produce_pairs` yields.
  template <class Producer>
  void join_pairs(const Producer& produce_pairs, const BatchConsumer& consumer) const {
    const auto get_kind = [](const ShuffledRow& row) { return static_cast<char>(row.kind); };
    using SortKey = detail::ShuffleKey<std::string_view, ShuffledRow, Nothing, decltype(get_kind)>;
    const detail::ShuffleProducer<Producer, SortKey, detail::ShuffleKind::group,
                                  detail::KeepValues<ShuffledRow>>
        shuffle{executor_, produce_pairs, {{}, 0, get_kind}, {}, [this](std::string_view key) {
                  return join_.key_encoder.format_key(key);
                }};
    ShuffleSpec spec = shuffle.make_spec();
    spec.get_group_size = nullptr;
    spec.adjust_ranges = [this](std::span<const Run> runs, std::span<Splitter> splitters) {
      return divide_join_keys(executor_.get_context().get_communicator(),
                              executor_.get_shuffle_context(), join_.combines_rows(), runs,
                              splitters);
    };
    JoinReducer reducer(executor_, state_, consumer);
    executor_.run_reduce_stage(shuffle.make_runs(), spec,
                               [&](ReduceTask& task) { shuffle.reduce_groups(task, reducer); });
  }

 public:
  ShuffleJoin(const Job& job, JoinState& state)
      : executor_(job.get_executor()), state_(state), join_(state.get_joins().front()) {}

  BatchFlow make_flow(ScanOperator& scan) override {
    const BoundTable& table = join_.table;
    const auto table_pairs = table.source->row_batches(get_requested_columns(table), table.options)
                                 .map([this](const RowBatch& batch, auto& emit) {
                                   emit_table_rows(batch.get_record_batch(), emit);
                                 });
    const auto input_pairs = scan.make_flow().map(
        [this](SelectedRows& input, auto& emit) { emit_input_rows(input, emit); });
    return {executor_,
            {[this, produce_pairs = OpenFlow(table_pairs.followed_by(input_pairs)).get_producer()](
                 const BatchConsumer& consumer) { join_pairs(produce_pairs, consumer); }}};
  }

 private:
  /// A shuffled row does not record its file, so a plan that may parse its cells as numbers needs
  /// one decimal separator per table.
  void check_decimal_separator(const RecordBatch& batch, const BoundTable& table) const {
    const BoundPlan& plan = state_.get_plan();
    const Field& field = batch.schema->fields.front();
    if (field.type != DataType::text || field.decimal_separator == table.layout.decimal_separator ||
        (!plan.field_program && !plan.aggregate && plan.sort_keys.empty()))
      return;
    batch.locator->reject_row(
        0,
        std::format("the decimal separator differs from that of {}; pass --decimal", table.name));
  }

  StageExecutor executor_;
  JoinState& state_;
  const TableJoin& join_;
  BatchEncoder input_encoder_;
};

}  // namespace

std::unique_ptr<JoinStrategy> make_shuffle_join(Job& job, JoinState& state) {
  return std::make_unique<ShuffleJoin>(job, state);
}

}  // namespace millrace::table
