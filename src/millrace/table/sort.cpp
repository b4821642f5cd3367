#include "millrace/table/sort.hpp"

#include <array>
#include <filesystem>
#include <functional>

#include "millrace/formats/registry.hpp"
#include "millrace/io/output_directory.hpp"
#include "millrace/runtime/input/table_reader.hpp"
#include "millrace/table/encoded_rows.hpp"
#include "millrace/table/limit.hpp"
#include "millrace/table/output.hpp"
#include "millrace/table/sort_key.hpp"
#include "millrace/table/top_per_partition.hpp"

namespace millrace::table {
namespace {

/// Sort::top_count without partitions is a limit.
LimitedOutput apply_top_count(LimitedOutput output, const plan::Sort& sort) {
  if (sort.top_count && sort.partition_columns.empty())
    output.row_limit =
        std::min<std::uint64_t>(*sort.top_count, output.row_limit.value_or(UINT64_MAX));
  return output;
}

/// Returns a filter of the keys that cannot be within the limit of `output`, if there can be one.
std::optional<TopKFilter> make_limit_filter(const LimitedOutput& output, const plan::Sort& sort) {
  if (!output.row_limit || sort.is_unique) return std::nullopt;
  return TopKFilter(*output.row_limit);
}

/// Sorts `pairs` by key, and writes the row `get_row(key, value)` for each pair.
void write_sorted_pairs(const auto& pairs, const plan::Sort& sort, const LimitedOutput& output,
                        auto get_row) {
  const auto write_flow = [&](const auto& rows) {
    write_with_limit(decode_to_output(rows, output.schema), output);
  };
  if (sort.is_unique) {
    return write_flow(pairs.group([get_row](const auto& key, auto& values, EncodedRowStep& emit) {
      emit(get_row(key, *values.begin()));
    }));
  }
  write_flow(pairs.sorted().map([get_row](const auto& key, const auto& value,
                                          EncodedRowStep& emit) { emit(get_row(key, value)); }));
}

/// Sorts a Flow of lines. Each line is its own key, so it is shuffled only once.
void write_lines_in_order(const auto& lines, const plan::Sort& sort, const LimitedOutput& output) {
  std::optional<TopKFilter> filter = make_limit_filter(output, sort);
  Buffer encoded_key;
  const auto write_in_order = [&]<class Key>(auto get_line) {
    write_sorted_pairs(lines.template map<Key, Nothing>([&](std::string_view line, auto& emit) {
      const Key key{line};
      if (!filter || filter->admit_key(encode_complete_key(encoded_key, key))) emit(key, {});
    }),
                       sort, output, [get_line](const Key& key, Nothing) { return get_line(key); });
  };
  if (!sort.is_descending)
    return write_in_order.template operator()<std::string_view>(std::identity());
  write_in_order.template operator()<Descending<std::string_view>>(
      [](const Descending<std::string_view>& key) { return key.value; });
}

/// Returns the keys of `sort` with their effective directions. The default is all output columns.
std::vector<BoundSortKey> get_sort_keys(const BoundPlan& plan, const plan::Sort& sort) {
  using enum plan::SortKey::Collation;
  std::vector<BoundSortKey> keys = plan.sort_keys;
  const std::vector<Field>& fields = plan.output_schema.fields;
  for (std::size_t i = 0; plan.sort_keys.empty() && i < fields.size(); ++i)
    keys.push_back({i, fields[i].type == DataType::text ? untrimmed_text : text});
  for (BoundSortKey& key : keys) key.is_descending ^= sort.is_descending;
  return keys;
}

/// Converts rows to their payload in the shuffle, which is the raw line or the encoded row.
class PayloadEncoder {
 public:
  explicit PayloadEncoder(const BoundPlan& plan)
      : copies_lines_(plan.copies_lines), columns_(plan.output_schema.fields.size()) {}

  /// Calls `emit_row(index, payload)` for the selected rows whose index satisfies `is_admitted`.
  void emit_payloads(SelectedRows& rows, auto is_admitted, auto emit_row) {
    std::size_t count = 0;
    rows.select_rows([&](std::size_t index) {
      const bool is_kept = is_admitted(index);
      indexes_[count] = static_cast<std::uint16_t>(index);
      count += is_kept ? 1 : 0;
      return is_kept;
    });
    if (count == 0) return;
    const Texts payloads = encode_payloads(rows);
    for (std::size_t i = 0; i < count; ++i) emit_row(indexes_[i], payloads[i]);
    encoder_.clear();
  }

 private:
  Texts encode_payloads(SelectedRows& rows) {
    if (copies_lines_)
      return gather_values(rows.get_batch().lines, rows.get_rows(), rows.get_arena());
    for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i] = rows.get_column(i);
    return encoder_.encode_rows(columns_, rows.size());
  }

  bool copies_lines_;
  std::vector<Column> columns_;
  std::array<std::uint16_t, RecordBatch::max_row_count> indexes_{};
  BatchEncoder encoder_;
};

void write_rows_by_key(const auto& batches, const BoundPlan& plan, const plan::Sort& sort,
                       const LimitedOutput& output) {
  RowKeyEncoder key_encoder(plan.field_schema, get_sort_keys(plan, sort));
  PayloadEncoder payload_encoder(plan);
  std::optional<TopKFilter> filter = make_limit_filter(output, sort);
  const auto emit_pairs = [&](SelectedRows& rows, auto& emit) {
    const Texts keys = key_encoder.encode_keys(rows);
    payload_encoder.emit_payloads(
        rows, [&](std::size_t index) { return !filter || filter->admit_key(keys[index]); },
        [&](std::size_t index, std::string_view payload) { emit(keys[index], payload); });
    // The keys of very long rows would otherwise stay resident during the reduce phase.
    key_encoder.clear();
  };
  write_sorted_pairs(
      batches.show_keys_as([&](std::string_view key) { return key_encoder.format_key(key); })
          .template map<std::string_view, std::string_view>(emit_pairs),
      sort, output, [](std::string_view, std::string_view payload) { return payload; });
}

struct KeyedPayload {
  std::string_view sort_key;
  std::string_view payload;
};

/// The reducer of one partition, whose rows arrive in sort order.
struct EmitFirstRows {
  void operator()(std::string_view /*partition*/, Values<KeyedPayload>& rows,
                  EncodedRowStep& emit) const {
    std::string previous_key;
    std::size_t count = 0;
    for (auto row = rows.begin(); count < top_count && row != rows.end(); ++row) {
      if (is_unique && count != 0 && row->sort_key == previous_key) continue;
      if (is_unique) previous_key = row->sort_key;
      emit(row->payload);
      ++count;
    }
  }

  std::size_t top_count;
  bool is_unique;
};

void write_top_rows_per_partition(const auto& batches, const BoundPlan& plan,
                                  const plan::Sort& sort, const LimitedOutput& output) {
  std::vector<BoundSortKey> partition_keys;
  for (const std::size_t field : plan.sort_partition_fields)
    partition_keys.push_back({field, plan::SortKey::Collation::text});
  RowKeyEncoder partition_encoder(plan.field_schema, partition_keys);
  RowKeyEncoder key_encoder(plan.field_schema, get_sort_keys(plan, sort));
  PayloadEncoder payload_encoder(plan);
  const std::size_t top_count = sort.top_count.value_or(SIZE_MAX);
  // With `is_unique`, the rows that the filter counts could be duplicates.
  const std::size_t filter_count = sort.is_unique ? SIZE_MAX : top_count;
  PartitionTopFilter filter(
      filter_count, get_side_table_quota(OpenFlow(batches).get_executor().get_shuffle_context()));
  const auto emit_pairs = [&](SelectedRows& rows, auto& emit) {
    const Texts partitions = partition_encoder.encode_keys(rows);
    const Texts keys = key_encoder.encode_keys(rows);
    std::array<bool, RecordBatch::max_row_count> is_admitted{};
    filter.admit_rows(partitions, keys, std::span(is_admitted).first(keys.size()));
    payload_encoder.emit_payloads(
        rows, [&](std::size_t index) { return is_admitted[index]; },
        [&](std::size_t index, std::string_view payload) {
          emit(partitions[index], KeyedPayload{keys[index], payload});
        });
    partition_encoder.clear();
    key_encoder.clear();
  };
  const auto rows =
      batches.show_keys_as([&](std::string_view key) { return partition_encoder.format_key(key); })
          .template map<std::string_view, KeyedPayload>(emit_pairs)
          .sort_values_by(&KeyedPayload::sort_key)
          .group(EmitFirstRows{top_count, sort.is_unique});
  write_with_limit(decode_to_output(rows, output.schema), output);
}

}  // namespace

bool is_table_input(const Source& source, const TableOptions& options) {
  if (options.has_header == true) return true;
  const FileList files = source.inputs();
  for (const InputFile file : files) {
    if (has_table_extension(file.path)) continue;
    if (!find_input_format(file).is_text()) return true;
    // The output directory of a job that wrote a header is a table as well.
    return is_one_table(files) &&
           std::filesystem::path(files[0].path).filename().native().starts_with(part_prefix) &&
           source.sample_input().metadata.has_header;
  }
  return true;
}

void write_sorted_lines(const Source& source, const plan::Sort& sort,
                        std::optional<std::uint64_t> row_limit) {
  write_lines_in_order(
      source.lines().map([](const Line& line, auto& emit) { emit(line.text()); }), sort,
      apply_top_count({.row_limit = row_limit, .write_header = [](RowWriter&) {}}, sort));
}

void write_sorted_rows(const BoundPlan& plan, const plan::Sort& sort, ScanOperator& scan,
                       JoinOperator& join) {
  const LimitedOutput output = apply_top_count(describe_limited_output(plan), sort);
  if (!sort.partition_columns.empty())
    return write_top_rows_per_partition(join.make_flow(scan), plan, sort, output);
  if (!plan.copies_lines || !sort.keys.empty())
    return write_rows_by_key(join.make_flow(scan), plan, sort, output);
  const auto emit_lines = [](SelectedRows& rows, auto& emit) {
    const RecordBatch& batch = rows.get_batch();
    batch.for_each_row([&](std::size_t row) { emit(batch.lines[row]); });
  };
  write_lines_in_order(join.make_flow(scan).map(emit_lines), sort, output);
}

}  // namespace millrace::table
