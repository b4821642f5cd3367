#include "millrace/table/aggregate.hpp"

#include "millrace/columnar/row_codec.hpp"
#include "millrace/columnar/sort_key_encoder.hpp"
#include "millrace/table/aggregate_input.hpp"
#include "millrace/table/aggregate_output.hpp"
#include "millrace/table/open_flow.hpp"

namespace millrace::table {
namespace {

/// Makes an AggregateProducer consume SelectedRows and produce GroupBatches.
class GroupBatchAdapter {
 public:
  /// The arguments are borrowed. `key_arena` holds the keys of the current GroupBatch.
  GroupBatchAdapter(AggregateInput& input, Arena& key_arena, std::size_t key_column_count)
      : input_(&input),
        key_arena_(&key_arena),
        max_group_count_(RowBatch::get_capacity(key_column_count)) {}

  void begin_input(detail::AggregateBuffer& buffer, ShuffleContext& shuffle_context) const {
    input_->begin_input(buffer, get_side_table_quota(shuffle_context));
  }

  void add_input(detail::AggregateBuffer& buffer, SelectedRows& rows) const {
    input_->add_rows(buffer, rows);
  }

  /// No group remains buffered after the call, so a safe point may follow.
  void emit_groups(HashAggregator& aggregator, GroupReader& groups, auto& next) {
    key_arena_->clear();
    keys_.clear();
    do {
      keys_.push_back(key_arena_->copy(groups.key()));
      aggregator.merge_group(groups);
    } while (keys_.size() < max_group_count_ && !aggregator.has_full_batch() &&
             groups.next_group());
    next(GroupBatch{keys_, aggregator.take_results()});
  }

 private:
  AggregateInput* input_;
  Arena* key_arena_;
  std::size_t max_group_count_;
  std::vector<std::string_view> keys_;
};

/// The order of groups in a top-k list: by descending result with nulls last, and then by key.
struct TopKSortKey {
  std::string_view encoded_result;
  std::string_view group_key;
};

struct RankedGroup {
  TopKSortKey sort_key;
  /// In the encoding of encode_cell().
  std::string_view results;
};

/// Ranks groups, and drops those that are preceded by `top_k.count` earlier groups of the same
/// partition. It remembers only the latest partition, which suffices if those keys are leading.
class GroupRanker {
 public:
  /// `top_k` is borrowed.
  explicit GroupRanker(const plan::TopK& top_k) : top_k_(top_k), filter_(top_k.count) {}

  /// Calls `visit(partition key, const RankedGroup&)` for each group that may be in the result.
  void visit_candidates(const GroupBatch& groups, Texts partition_keys, auto visit) {
    const Texts encoded_results = encode_ranking_results(groups.results[top_k_.call_index]);
    for (std::size_t row = 0; row < groups.keys.size(); ++row) {
      if (partition_keys[row] != partition_key_) {
        partition_key_ = partition_keys[row];
        filter_ = TopKFilter(top_k_.count);
      }
      const TopKSortKey sort_key{encoded_results[row], groups.keys[row]};
      bytes_.clear();
      bytes_.append(sort_key.encoded_result);
      bytes_.append(sort_key.group_key);
      if (!filter_.admit_key(bytes_.view())) continue;
      bytes_.clear();
      for (const Column& column : groups.results) encode_cell(column, row, bytes_);
      visit(partition_keys[row], RankedGroup{sort_key, bytes_.view()});
    }
  }

 private:
  Texts encode_ranking_results(const Column& column) {
    encoder_.clear();
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (column.type() == DataType::number) {
        encoder_.append_number(column.get_values<Number>()[row]);
      } else {
        encoder_.append_cell(column, row);
      }
      encoder_.end_key();
    }
    return encoder_.finish_keys(/*is_descending=*/true);
  }

  const plan::TopK& top_k_;
  TopKFilter filter_;
  std::string partition_key_;
  SortKeyEncoder encoder_;
  Buffer bytes_;
};

/// Collective. Without partition columns, all groups have the empty partition key.
void write_top_groups(const auto& batches, const BoundPlan& plan, const plan::TopK& top_k,
                      GroupWriter& group_writer) {
  GroupRanker ranker(top_k);
  write_with_header(
      batches.show_keys_as([&](std::string_view key) { return group_writer.format_key(key, true); })
          .template map<std::string_view, RankedGroup>([&](const GroupBatch& groups, auto& emit) {
            ranker.visit_candidates(groups, group_writer.extract_partition_keys(groups.keys), emit);
          })
          .sort_values_by(&RankedGroup::sort_key)
          .group([&](std::string_view, Values<RankedGroup>& partition, RowWriter& writer) {
            std::size_t remaining = top_k.count;
            for (auto group = partition.begin(); remaining > 0 && group != partition.end();
                 ++group, --remaining)
              group_writer.write_encoded_group(group->sort_key.group_key, group->results, writer);
          }),
      plan);
}

}  // namespace

void write_groups(Job& job, const BoundPlan& plan, const BoundAggregate& aggregate,
                  ScanOperator& scan, JoinOperator& join) {
  AggregateInput input(job, plan);
  GroupWriter group_writer(plan);
  Arena key_arena;
  const OpenFlow rows(join.make_flow(scan));
  const Flow batches(
      rows.get_executor(),
      detail::AggregateProducer{
          rows.get_executor(), rows.get_producer(), input.get_spec(),
          GroupBatchAdapter(input, key_arena, aggregate.keys.size()),
          KeyFormatter([&](std::string_view key) { return group_writer.format_key(key, false); })});
  if (aggregate.top_k && !aggregate.keys.empty())
    return write_top_groups(batches, plan, *aggregate.top_k, group_writer);
  write_with_header(batches.map([&](const GroupBatch& groups, RowWriter& writer) {
    group_writer.write_groups(groups, writer);
  }),
                    plan);
}

}  // namespace millrace::table
