// The reduce side of a plan::Aggregate: turns encoded keys and results into output rows.
#pragma once

#include <string>
#include <vector>

#include "millrace/table/group_key.hpp"
#include "millrace/table/output.hpp"
#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

/// Consecutive groups. The keys are encoded and padded, and the results are those of
/// HashAggregator::take_results().
struct GroupBatch {
  Texts keys;
  std::span<const Column> results;
};

class GroupWriter {
 public:
  /// `plan` is borrowed, and must have an aggregate.
  explicit GroupWriter(const BoundPlan& plan);

  void write_groups(const GroupBatch& groups, RowWriter& writer);
  /// `results` are the group's results in the encoding of encode_cell(), and must be padded.
  void write_encoded_group(std::string_view key, std::string_view results, RowWriter& writer);

  /// Returns the cells of each key that partition a top-k. They are valid until the next call.
  Texts extract_partition_keys(Texts keys);

  /// Returns the cells of a group key or of a partition key, for the report.
  std::string format_key(std::string_view key, bool is_partition_key) const;

 private:
  /// Returns false, and writes nothing, if the cells of a column differ in type.
  bool try_write_groups(const GroupBatch& groups, RowWriter& writer);

  const Schema& schema_;
  std::span<const BoundGroupKey> keys_;
  std::vector<GroupCellCodec> codecs_;
  RowSink sink_;
  Arena arena_;
  std::vector<std::string_view> unread_keys_;
  std::vector<Column> columns_;
  /// The results of a single group.
  std::vector<ScalarBuffer> scalars_;
  std::vector<Column> scalar_columns_;
};

}  // namespace millrace::table
