// A fragment consists of sorted runs, whose keys are the partition values. finish_output() shuffles
// the runs, so that each rank encodes an equal share of the rows, one partition after another. The
// memory and the number of open files therefore do not depend on the number of partitions.
#include "millrace/runtime/output/partitioned_output.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <format>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/json_cells.hpp"
#include "millrace/columnar/row_codec.hpp"
#include "millrace/formats/output_registry.hpp"
#include "millrace/runtime/output/partition_path.hpp"
#include "millrace/runtime/output/row_encoder.hpp"
#include "millrace/shuffle/grouping_store.hpp"
#include "millrace/shuffle/map_output_buffer.hpp"
#include "millrace/shuffle/shuffle.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// A key has one of these for each partition column.
struct PartitionValue {
  bool is_null = false;
  std::string_view text;
};

bool is_missing_cell(const Column& column, std::size_t row, std::string_view text) {
  const bool has_empty_nulls = column.type() == DataType::text || column.type() == DataType::number;
  return column.is_null(row) || (has_empty_nulls && text.empty());
}

std::size_t find_partition_column(const std::string& column, std::span<const std::string> names) {
  auto name = std::ranges::find(names, column);
  if (name == names.end())
    name = std::ranges::find_if(names, [&](auto& other) { return boost::iequals(other, column); });
  if (name != names.end()) return static_cast<std::size_t>(name - names.begin());
  const std::size_t number = parse_number<std::size_t>(column).value_or(0);
  if (number != 0 && (names.empty() || number <= names.size())) return number - 1;
  throw UsageError(std::format("--partition-by: the output has no column '{}'; {}", column,
                               names.empty() ? "its columns have no names, so give a number"
                                             : "it has " + join_strings(names, ", ")));
}

void check_partition_count(std::size_t count) {
  if (count > max_parts)
    throw Error(std::format("--partition-by would write more than {} partitions", max_parts));
}

/// Passes all rows of the current group to the consumer of `builder`.
void decode_group_rows(GroupReader& groups, RecordBatchBuilder& builder) {
  Arena unused;
  do {
    for (Decoder rows(groups.values(), unused); !rows.done(); builder.end_row())
      decode_cells(rows.read<EncodingMode::unordered, std::string_view>(), builder);
  } while (groups.next_record());
  builder.flush();
}

/// The fragment's size is its row count, and its metadata is the size of its widest row.
class PartitionSorter final : public FragmentWriter {
 public:
  /// Borrows both arguments.
  PartitionSorter(ShuffleContext& shuffle_context, const std::vector<std::size_t>& key_indexes)
      : shuffle_context_(shuffle_context), key_indexes_(key_indexes) {}

  void write_batch(const RecordBatch& batch) override {
    check_width(batch.columns.size());
    if (!rows_)
      rows_.emplace(GroupingStore(), shuffle_context_, shuffle_context_.quotas.side_table);
    arena_.clear();
    key_texts_.clear();
    for (const std::size_t index : key_indexes_)
      key_texts_.push_back(cast_to_unquoted_text(batch.columns[index], arena_));
    value_columns_.clear();
    for (std::size_t index = 0; index < batch.columns.size(); ++index)
      if (!std::ranges::contains(key_indexes_, index))
        value_columns_.push_back(batch.columns[index]);
    batch.for_each_row([&](std::size_t row) {
      const auto encode_key = [&](Buffer& key) {
        for (const auto [index, texts] : std::views::zip(key_indexes_, key_texts_)) {
          encode<EncodingMode::ordered>(
              key,
              PartitionValue{is_missing_cell(batch.columns[index], row, texts[row]), texts[row]});
        }
      };
      cells_.clear_and_shrink();
      for (const Column& column : value_columns_) encode_cell(column, row, cells_);
      rows_->add_encoded(encode_key, cells_.view());
    });
    row_count_ += batch.get_selected_count();
    column_count_ = std::max(column_count_, batch.columns.size());
  }

  Fragment close_fragment() override {
    if (!rows_) return {};
    return {.size = row_count_,
            .buffers = std::move(*rows_).finish(),
            .metadata = serialize(column_count_)};
  }

 private:
  void check_width(std::size_t column_count) const {
    if (const std::size_t last = std::ranges::max(key_indexes_); last >= column_count) {
      throw Error(std::format("--partition-by needs column {}, but an output row has {} field(s)",
                              last + 1, column_count));
    }
    if (column_count == key_indexes_.size())
      throw UsageError("--partition-by names every output column, which leaves none for the files");
  }

  ShuffleContext& shuffle_context_;
  const std::vector<std::size_t>& key_indexes_;
  std::optional<MapOutputBuffer<GroupingStore>> rows_;
  std::uint64_t row_count_ = 0;
  std::size_t column_count_ = 0;

  // Of the current batch.
  Arena arena_;
  std::vector<std::span<const std::string_view>> key_texts_;
  std::vector<Column> value_columns_;
  Buffer cells_;
};

class PartitionedOutputFormat final : public OutputFormat {
 public:
  PartitionedOutputFormat(OutputContext& context, std::vector<std::string> columns,
                          std::string format_name)
      : context_(context),
        columns_(std::move(columns)),
        format_name_(std::move(format_name)),
        // This also rejects invalid options before the job runs.
        capabilities_(create_part_format(context)->get_capabilities()) {}

  OutputCapabilities get_capabilities() const override { return capabilities_; }

  void end_header() override {
    const std::vector<std::string> names = get_column_names(context_);
    const bool has_names = !std::ranges::all_of(names, &std::string::empty);
    for (const std::string& column : columns_) {
      const std::size_t index =
          find_partition_column(column, std::span(names).first(has_names ? names.size() : 0));
      if (std::ranges::contains(key_indexes_, index))
        throw UsageError(std::format("--partition-by names the column '{}' twice", column));
      key_indexes_.push_back(index);
    }
  }

  std::unique_ptr<FragmentWriter> open_fragment() override {
    return std::make_unique<PartitionSorter>(context_.shuffle_context, key_indexes_);
  }

  OutputSummary finish_output(std::span<const Fragment> fragments) override {
    names_ = gather_column_names(fragments);
    OutputContext part_context = make_part_context();
    const std::unique_ptr<OutputFormat> format = create_part_format(part_context);
    RowEncoder encoder(*format, part_context, [](const RecordBatch& /*batch*/) {});
    if (context_.communicator.is_root() && !context_.header.empty())
      encoder.get_row_writer()(remove_keys(context_.header));
    encoder.end_header();

    std::vector<std::string> directories;
    std::vector<Fragment> part_fragments;
    std::unique_ptr<FragmentWriter> writer;
    // A builder per partition would fragment the heap, because its buffers are aligned.
    RecordBatchBuilder builder(part_context.rows.hints.schema, [&](const RecordBatch& batch) {
      writer->write_batch(batch);
      context_.communicator.poll();
    });
    for (GroupReader groups(context_.shuffle_context, shuffle_rows(fragments));
         groups.next_group();) {
      directories.push_back(format_directory(groups.key()));
      check_partition_count(directories.size());
      writer = format->open_fragment();
      decode_group_rows(groups, builder);
      part_fragments.push_back(writer->close_fragment());
    }
    format->seal_fragments();
    part_context.part_directories = number_partitions(directories, part_fragments);
    part_context.partition_count = part_context.part_directories->size();
    return format->finish_output(part_fragments);
  }

 private:
  std::unique_ptr<OutputFormat> create_part_format(OutputContext& context) const {
    return create_output_format(context.path, format_name_, context);
  }

  template <class T>
  std::vector<T> remove_keys(const std::vector<T>& items) const {
    std::vector<T> remaining;
    for (std::size_t index = 0; index < items.size(); ++index)
      if (!std::ranges::contains(key_indexes_, index)) remaining.push_back(items[index]);
    return remaining;
  }

  /// Collective. The names are unique, so that no file has a column with a partition's name.
  std::vector<std::string> gather_column_names(std::span<const Fragment> fragments) const {
    std::vector<std::string> names = get_column_names(context_);
    std::size_t count = names.size();
    for (const Fragment& fragment : fragments)
      count = std::max(count, deserialize<std::size_t>(fragment.metadata));
    names.resize(std::ranges::max(context_.communicator.all_gather(count)));
    std::set<std::string> used_names;
    for (std::size_t index = 0; index < names.size(); ++index)
      names[index] = make_unique_name(names[index], index, used_names);
    return names;
  }

  OutputContext make_part_context() const {
    OutputContext context = context_;
    context.part_directories.emplace();
    context.header.clear();
    RowDescription& rows = context.rows;
    rows.column_names = remove_keys(rows.column_names);
    rows.hints.names = remove_keys(names_);
    rows.hints.schema.fields = remove_keys(rows.hints.schema.fields);
    rows.hints.last_takes_rest = false;
    return context;
  }

  /// Collective. Returns the runs of this rank's range of partitions and rows.
  std::vector<Run> shuffle_rows(std::span<const Fragment> fragments) const {
    Communicator& communicator = context_.communicator;
    std::vector<Run> runs;
    std::uint64_t fragment_number = 0;
    for (const FragmentLocation& location : gather_fragment_locations(communicator, fragments)) {
      ++fragment_number;
      if (location.rank != communicator.rank()) continue;
      for (const Run& run : fragments[location.index].buffers)
        runs.push_back(
            {{fragment_number, 0, runs.size()}, run.spill_buffer, run.begin, run.end, {}});
    }
    if (communicator.size() > 1) build_sparse_indexes(context_.shuffle_context, runs);
    return shuffle(communicator, context_.shuffle_context, std::move(runs), {});
  }

  std::string format_directory(std::string_view key) const {
    Arena scratch;
    Decoder decoder(key, scratch);
    std::vector<std::string> components;
    for (const std::size_t index : key_indexes_) {
      const auto [is_null, text] = decoder.read<EncodingMode::ordered, PartitionValue>();
      components.push_back(
          format_partition_name(names_[index], is_null ? std::nullopt : std::optional(text)));
    }
    return join_strings(components, "/");
  }

  /// Collective. Returns the directories of all ranks, and makes the segment of each of `fragments`
  /// the index of its directory. Adjacent ranks can share a directory.
  std::vector<std::string> number_partitions(const std::vector<std::string>& directories,
                                             std::span<Fragment> fragments) const {
    Communicator& communicator = context_.communicator;
    const auto directories_by_rank = communicator.gather(directories);
    auto all_directories = communicator.from_root([&] {
      std::vector<std::string> distinct;
      std::ranges::unique_copy(directories_by_rank | std::views::join,
                               std::back_inserter(distinct));
      check_partition_count(distinct.size());
      return distinct;
    });
    if (directories.empty()) return all_directories;
    auto index = static_cast<std::uint64_t>(
        std::ranges::find(all_directories, directories.front()) - all_directories.begin());
    for (Fragment& fragment : fragments)
      fragment.order = {++index, 0, static_cast<std::uint64_t>(communicator.rank())};
    return all_directories;
  }

  OutputContext& context_;
  std::vector<std::string> columns_;
  std::string format_name_;
  OutputCapabilities capabilities_;
  /// The indexes of `columns_` in a row.
  std::vector<std::size_t> key_indexes_;
  /// Of all columns.
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<OutputFormat> create_partitioned_output(OutputContext& context,
                                                        std::vector<std::string> columns,
                                                        std::string format_name) {
  return std::make_unique<PartitionedOutputFormat>(context, std::move(columns),
                                                   std::move(format_name));
}

}  // namespace millrace
