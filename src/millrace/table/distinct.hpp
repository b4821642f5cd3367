// The sink of plan::Distinct.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "millrace/table/encoded_rows.hpp"
#include "millrace/table/output.hpp"

namespace millrace::table {

/// Uses the canonical text of a row's output columns as its shuffle key.
class DistinctOperator {
  using Key = std::vector<std::string_view>;

  /// Calls `visit(const Key&, row)` for each selected row of `batch`.
  void for_each_key(const RecordBatch& batch, auto visit) {
    arena_.clear();
    for (std::size_t i = 0; i < texts_.size(); ++i)
      texts_[i] = cast_to_text(batch.columns[i], arena_);
    batch.for_each_row([&](std::size_t row) {
      for (std::size_t i = 0; i < texts_.size(); ++i) key_[i] = texts_[i][row];
      visit(key_, row);
    });
  }

 public:
  /// `plan` is borrowed.
  explicit DistinctOperator(const BoundPlan& plan)
      : plan_(plan), texts_(plan.output_schema.fields.size()), key_(texts_.size()) {}

  /// Collective: runs `batches`, a Flow of RecordBatches, and writes the distinct rows.
  void write_rows(const auto& batches) {
    const auto is_text = [](const Field& field) { return field.type == DataType::text; };
    if (std::ranges::all_of(plan_.output_schema.fields, is_text)) return write_text_rows(batches);
    write_typed_rows(batches);
  }

 private:
  void write_text_rows(const auto& batches) {
    write_with_header(batches
                          .template map<Key, Nothing>([this](const RecordBatch& batch, auto& emit) {
                            this->for_each_key(batch,
                                               [&](const Key& key, std::size_t) { emit(key, {}); });
                          })
                          .reduce([](Nothing, Nothing) { return Nothing{}; }),
                      plan_);
  }

  /// The value is the encoded row. Rows with equal text can differ in their types, so the combiner
  /// chooses one by an order-independent rule.
  void write_typed_rows(const auto& batches) {
    Buffer encoded;
    std::string value;
    const auto rows =
        batches
            .template map<Key, std::string>([&](const RecordBatch& batch, auto& emit) {
              for_each_key(batch, [&](const Key& key, std::size_t row) {
                encoded.clear();
                for (const Column& column : batch.columns.first(key.size()))
                  encode_cell(column, row, encoded);
                emit(key, value.assign(encoded.view()));
              });
            })
            .reduce([](const std::string& first, const std::string& second) {
              return std::min(first, second);
            })
            .map([](const Key&, const std::string& row, EncodedRowStep& emit) { emit(row); });
    write_with_header(decode_to_output(rows, &plan_.output_schema), plan_);
  }

  const BoundPlan& plan_;
  Arena arena_;
  std::vector<std::span<const std::string_view>> texts_;
  Key key_;
};

}  // namespace millrace::table
