// The map side of a plan::Aggregate.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "millrace/shuffle/statistic_definition.hpp"
#include "millrace/table/bound_plan.hpp"
#include "millrace/table/group_cache.hpp"
#include "millrace/table/group_key.hpp"
#include "millrace/table/selected_rows.hpp"

namespace millrace::table {

/// Returns a codec for each key of `plan.aggregate`.
std::vector<GroupCellCodec> make_key_codecs(const BoundPlan& plan);

/// Finds the group of each row of a plan's fields, and adds the arguments of the measures to it. It
/// works a column at a time.
class AggregateInput {
 public:
  /// `plan` is borrowed, and must have an aggregate.
  AggregateInput(Job& job, const BoundPlan& plan);

  const AggregateSpec& get_spec() const { return spec_; }

  /// Starts to fill `buffer`.
  void begin_input(detail::AggregateBuffer& buffer, std::size_t cache_bytes);
  void add_rows(detail::AggregateBuffer& buffer, SelectedRows& rows);

 private:
  struct Argument {
    auto operator<=>(const Argument&) const = default;

    std::size_t field;
    ArgumentMode mode;
  };

  Column load_argument(SelectedRows& rows, const Argument& argument) const;
  Column load_declared_type(SelectedRows& rows, std::size_t field) const;
  /// Returns the column that determines a key. Only a substring remains to be taken from it.
  Column load_key_source(SelectedRows& rows, std::size_t key_index) const;
  /// Returns the encoded keys of the rows `indexes` of `key_sources_`, or of all rows.
  Texts encode_keys(SelectedRows& rows, std::optional<std::span<const std::uint16_t>> indexes);

  const BoundPlan& plan_;
  std::span<const BoundGroupKey> keys_;
  std::vector<GroupCellCodec> codecs_;
  Counter& row_counter_;
  Counter& empty_cell_counter_;
  AggregateSpec spec_;
  std::vector<Argument> arguments_;

  std::optional<GroupCache> cache_;
  /// The AggregateBuffer's flush count when `cache_` was last used.
  std::uint64_t flush_count_ = 0;

  /// The state of the current batch.
  std::vector<Column> key_sources_;
  std::vector<Texts> key_cells_;
  std::vector<Column> argument_columns_;
  std::array<std::uint32_t, RecordBatch::max_row_count> groups_{};
  std::array<std::uint16_t, RecordBatch::max_row_count> missed_indexes_{};
};

}  // namespace millrace::table
