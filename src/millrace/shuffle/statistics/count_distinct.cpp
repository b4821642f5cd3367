// The exact number of distinct values. Values are compared by their canonical text, so that files
// of different types agree. A chunk is a sequence of length-prefixed texts.
#include <algorithm>

#include "millrace/columnar/cast.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "millrace/shuffle/statistic_definition.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// Counts the distinct values of one group in a hash table. If they exceed the memory limit, it
/// writes them as sorted runs, and counts the keys of their merge.
class DistinctCounter {
 public:
  explicit DistinctCounter(const CollectorOptions& options)
      : shuffle_context_(*options.shuffle_context),
        byte_limit_(options.reduce_bytes),
        values_(sizeof(PackedKey), byte_limit_),
        writer_(shuffle_context_) {}

  void add_value(std::string_view value) {
    if (!values_.queue(value)) return;
    values_.resolve();
    if (values_.bytes() > byte_limit_) write_run();
  }

  /// Returns the count, and starts a new group.
  std::uint64_t finish_group() {
    values_.resolve();
    std::uint64_t count = 0;
    if (runs_.empty()) {
      count = values_.size();
    } else {
      if (values_.size() != 0) write_run();
      for (GroupReader reader(shuffle_context_, std::exchange(runs_, {})); reader.next_group();)
        ++count;
    }
    // Most groups are small, and clearing takes time in proportion to the capacity.
    values_.clear(/*capacity=*/0);
    return count;
  }

 private:
  void write_run() {
    for (const std::uint32_t key_id : values_.sort())
      writer_.add(values_.key(key_id), [](Buffer& output) { output.push_back(0); });
    runs_.push_back(writer_.finish({}));
    values_.clear();
    writer_.limit_sparse_indexes(runs_);
    limit_run_count(shuffle_context_, writer_, runs_);
  }

  ShuffleContext& shuffle_context_;
  std::size_t byte_limit_;
  KeyTable values_;
  RunWriter writer_;
  std::vector<Run> runs_;
};

/// Removes duplicates on the map side with a table of pairs, each a group (varint) and a value. An
/// item is the ID of a pair.
class DistinctCollector final : public ValueCollector {
 public:
  explicit DistinctCollector(const CollectorOptions& options)
      : ValueCollector(options), pairs_(sizeof(PackedKey), options.map_bytes), counter_(options) {}

  void add_values(std::span<const std::uint32_t> groups, const Column& column) override {
    arena_.clear();
    for (const std::string_view pair : encode_pairs(groups, column)) pairs_.queue(pair);
    const std::size_t previous_size = pairs_.size();
    pairs_.resolve();
    const std::size_t count = pairs_.size() - previous_size;
    const LogCursor log = prepare_items(count);
    for (std::size_t i = 0; i < count; ++i) {
      log.items[i] = previous_size + 1 + i;
      const char* pair = get_pair(log.items[i]).data();
      log.groups[i] = static_cast<std::uint32_t>(get_varint(pair));
    }
    commit_items(count);
  }

  std::size_t get_bytes() const override { return ValueCollector::get_bytes() + pairs_.bytes(); }

  bool is_full(std::size_t /*table_bytes*/) override {
    return pairs_.is_full(ValueCollector::get_bytes());
  }

  void clear_values() override {
    ValueCollector::clear_values();
    pairs_.clear();
  }

  void merge_chunk(std::string_view chunk) override {
    for (Decoder input(chunk, arena_); !input.done();)
      counter_.add_value(input.read<EncodingMode::unordered, std::string_view>());
  }

  void finalize_group(std::span<const Measure> /*measures*/, std::span<Number> results) override {
    std::ranges::fill(results, Number(counter_.finish_group()));
  }

 private:
  std::string_view get_pair(std::uint64_t item) const {
    return pairs_.key(static_cast<std::uint32_t>(item));
  }

  /// Returns a pair for each row that is not null. Untyped text is trimmed, and null if empty.
  std::span<const std::string_view> encode_pairs(std::span<const std::uint32_t> groups,
                                                 const Column& column) {
    const std::span texts = cast_to_text(column, arena_);
    const std::span pairs = allocate_array<std::string_view>(arena_, texts.size());
    const bool is_numeric = is_numeric_type(column.type());
    const bool has_empty_values =
        is_variable_size(column.type()) && column.type() != DataType::text;
    std::size_t count = 0;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      std::string_view text = texts[row];
      if (column.type() == DataType::text) text = trim_whitespace(text);
      if (text.empty() && (!has_empty_values || column.is_null(row))) continue;
      if (is_numeric) text = remove_insignificant_sign(text);
      char* const pair = arena_.allocate(max_varint_size + text.size());
      pairs[count++] = {pair, copy_to_padded(put_varint(pair, groups[row]), text)};
    }
    return pairs.first(count);
  }

  std::size_t serialize_items(std::span<const std::uint64_t> items, Buffer& output) const override {
    std::size_t count = 0;
    for (const std::size_t end = output.size() + max_chunk_bytes;
         count < items.size() && output.size() < end; ++count) {
      const std::string_view pair = get_pair(items[count]);
      const char* value = pair.data();
      get_varint(value);
      encode<EncodingMode::unordered>(output, std::string_view(value, pair.data() + pair.size()));
    }
    return count;
  }

  KeyTable pairs_;
  Arena arena_;
  DistinctCounter counter_;
};

}  // namespace

constexpr StatisticDefinition count_distinct_definition{
    .name = "distinct",
    .get_argument_mode = [](DataType) { return ArgumentMode::any_type; },
    .describe_result = describe_fixed_type<DataType::int64>,
    .make_collector = make_value_collector<DistinctCollector>};

}  // namespace millrace
