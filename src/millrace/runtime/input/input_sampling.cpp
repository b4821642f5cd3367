// The members of InputSet that determine the schema of its table.
#include <algorithm>
#include <map>

#include "millrace/formats/registry.hpp"
#include "millrace/formats/schema_union.hpp"
#include "millrace/formats/table_scan.hpp"
#include "millrace/runtime/input/input_set.hpp"
#include "millrace/runtime/task_scheduler.hpp"

namespace millrace {

InputSet::SampleKey InputSet::make_sample_key(const TableOptions& options) const {
  return {encoded_lists_.size(), options.format, options.pattern, options.has_header,
          options.separator.has_value()};
}

const InputSample& InputSet::get_sample(const TableOptions& options) const {
  const SampleKey key = make_sample_key(options);
  for (const auto* const samples : {&complete_samples_, &samples_})
    if (const auto cached = samples->find(key); cached != samples->end()) return cached->second;
  InputSample sample = communicator_.from_root([&] { return inspect_first_file(options); });
  if (!sample.table.is_schema_complete &&
      get_sample_format(sample.table).get_schema_scope() == SchemaScope::all_files)
    sample = discover_schema(std::move(sample), options);
  return samples_.emplace(key, std::move(sample)).first->second;
}

const InputSample& InputSet::get_complete_sample(const TableOptions& options) const {
  const InputSample& sample = get_sample(options);
  if (sample.table.is_schema_complete) return sample;
  return complete_samples_.emplace(make_sample_key(options), discover_schema(sample, options))
      .first->second;
}

InputSample InputSet::inspect_first_file(const TableOptions& options) const {
  InputSample sample;
  TableSample& table = sample.table;
  for (const InputFile file : files()) {
    const ByteSource source = open_file(file);
    const InputFormat& format = detect_table_format(file, source, options);
    sample = {std::string(file.path), format.inspect_file(file, source, options)};
    table.format = get_sample_format_name(format);
    const bool has_rows =
        table.has_explicit_schema() || !table.is_schema_complete ||
        !std::ranges::all_of(table.rows, has_comment_syntax, &TableSample::Row::text);
    if (format.get_schema_scope() != SchemaScope::first_file && files().size() > 1)
      table.is_schema_complete = false;
    if (has_rows) break;
  }
  for (const InputFile file : files()) table.add_partition_columns(file.path);
  table.resolve_partition_columns(options, is_file_argument_);
  return sample;
}

InputSample InputSet::discover_schema(InputSample sample, const TableOptions& options) const {
  const InputFormat& format = get_sample_format(sample.table);
  ScanOptions scan_options{.table_options = options, .poll = [&] { communicator_.poll(); }};
  // For each distinct schema, its first split and that split's file. Most inputs have few.
  std::map<std::string, std::pair<std::uint64_t, std::size_t>> first_splits;
  for_each_split(TaskScheduler(communicator_), Splitting::by_size, [&](SplitReader& reader) {
    const Split& split = reader.split;
    if ((split.file.size == 0 && split.file.format_id == 0) ||
        (split.begin != 0 && format.get_schema_scope() == SchemaScope::all_files))
      return;
    communicator_.poll();
    scan_options.block_reader = &reader.block_reader;
    const Schema schema =
        select_member_format(sample.table, split.file, options)
            .discover_schema(split.file, reader.source, split.begin, split.end, scan_options);
    const std::pair position(split.number, split.file_index);
    auto& first = first_splits.try_emplace(serialize(schema), position).first->second;
    first = std::min(first, position);
  });
  using Entry = std::pair<std::pair<std::uint64_t, std::size_t>, std::string>;
  std::vector<Entry> entries;
  for (const auto& [schema, position] : first_splits) entries.emplace_back(position, schema);
  auto entries_by_rank = communicator_.gather(std::exchange(entries, {}));
  return communicator_.from_root([&] {
    for (auto& rank_entries : entries_by_rank)
      entries.append_range(std::exchange(rank_entries, {}));
    std::ranges::sort(entries);
    SchemaUnion schemas(format);
    for (const auto& [position, schema] : entries)
      schemas.add_schema(deserialize<Schema>(schema), files()[position.second].path);
    sample.table.schema = schemas.get_schema();
    sample.table.is_schema_complete = true;
    sample.table.resolve_partition_columns(options, is_file_argument_);
    return sample;
  });
}

}  // namespace millrace
