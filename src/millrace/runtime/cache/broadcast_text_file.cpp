#include "millrace/runtime/cache/broadcast_text_file.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <set>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/registry.hpp"
#include "millrace/formats/schema_union.hpp"
#include "millrace/formats/table_scan.hpp"
#include "millrace/formats/text/data_files.hpp"
#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_prefix_size = 256_KiB;

/// Extrapolates from `prefix` to text of `size` bytes.
std::uint64_t estimate_line_count(std::string_view prefix, std::uint64_t size) {
  const auto count = std::max(std::ranges::count(prefix, '\n'), std::ranges::count(prefix, '\r'));
  return static_cast<std::uint64_t>(Uint128{size} * static_cast<std::uint64_t>(count) /
                                    (prefix.size() + 1));
}

/// Returns the memory that caching `path` is expected to need. A pipe counts as empty.
std::uint64_t estimate_cached_size(const std::string& path, bool is_table) {
  std::uint64_t total = 0;
  for (const std::string& file_path : list_data_files(path)) {
    if (!std::filesystem::is_regular_file(file_path)) continue;
    const File file = File::open(file_path);
    total += file.size();
    if (!is_table) continue;
    std::string prefix(std::min<std::uint64_t>(file.size(), max_prefix_size), '\0');
    file.read_at(0, prefix);
    total +=
        BroadcastHashTable::estimate_size(file.size(), estimate_line_count(prefix, file.size()));
  }
  return total;
}

/// Throws if a column number selects differently named columns in the two files.
void check_positional_columns(const TableLayout& first, const TableLayout& layout,
                              const ColumnNames& columns) {
  for (const std::string& column : columns) {
    if (!first.is_positional(column)) continue;
    const std::size_t index = first.get_column_index(column);
    if (index >= std::min(first.header.size(), layout.header.size()) ||
        first.header[index] == layout.header[index] ||
        layout.find_column(first.header[index]).value_or(index) == index)
      continue;
    throw Error(std::format("column {} is '{}' in {} but '{}' in {}; refer to the column by name",
                            index + 1, first.header[index], first.file, layout.header[index],
                            layout.file));
  }
}

}  // namespace

std::unique_ptr<BroadcastTextFile> BroadcastTextFile::load_path(Communicator& communicator,
                                                                MemoryBudget& budget,
                                                                const std::string& path,
                                                                bool is_table) {
  budget.check_capacity(communicator.all_reduce_sum(
                            communicator.is_root() ? estimate_cached_size(path, is_table) : 0),
                        path);
  std::vector<Member> members;
  const auto write = [&](const File& destination) {
    std::uint64_t size = 0;
    const auto append_block = [&](std::string_view block) {
      budget.check_capacity(size += block.size(), path);
      destination.write(block);
      communicator.poll();
    };
    const auto add_member = [&](const InputFile& file) {
      const bool is_later_part = !file.first_part.empty();
      members.push_back({std::string(file.path), std::string(file.name), size,
                         is_later_part ? members.back().metadata : read_part_metadata(file.path),
                         is_later_part});
    };
    read_concatenated(path, append_block, add_member);
    if (members.empty())
      members.push_back(
          {path, std::filesystem::path(path).filename(), 0, read_part_metadata(path)});
  };
  auto buffer = broadcast_within_budget(communicator, budget, path, write);
  const std::string_view data = buffer->bytes();
  return std::make_unique<BroadcastTextFile>(communicator, budget, path, std::move(buffer), data,
                                             communicator.from_root([&] { return members; }));
}

BroadcastTextFile::BroadcastTextFile(Communicator& communicator, MemoryBudget& budget,
                                     const std::string& path,
                                     std::shared_ptr<NodeSharedBuffer> buffer,
                                     std::string_view data, std::vector<Member> members,
                                     const ColumnNames& column_names)
    : BroadcastFile(communicator, budget, path, std::move(buffer), data),
      members_(std::move(members)) {
  if (members_.empty()) members_.push_back({path, std::filesystem::path(path).filename()});
  for (const std::string& name : column_names) schema_.fields.push_back({name});
}

std::uint64_t BroadcastTextFile::estimate_row_count() const {
  return estimate_line_count(get_data().substr(0, max_prefix_size), get_data().size());
}

ByteSource BroadcastTextFile::open_members(std::size_t begin, std::size_t end) const {
  const Member& member = members_[begin];
  const std::uint64_t end_offset = end < members_.size() ? members_[end].offset : get_data().size();
  // Line numbers in several part files count from the start of the first.
  return make_memory_source(
      end - begin > 1 ? std::filesystem::path(member.path).parent_path().string() : member.path,
      get_data().substr(member.offset, end_offset - member.offset));
}

TableSample BroadcastTextFile::sample_members(std::size_t begin, std::size_t end) const {
  TableSample sample = TableSample::from_text(open_members(begin, end));
  sample.metadata = members_[begin].metadata;
  sample.schema = schema_;
  return sample;
}

std::size_t BroadcastTextFile::find_parts_end(std::size_t begin) const {
  std::size_t end = begin + 1;
  while (end < members_.size() && members_[end].is_later_part) ++end;
  return end;
}

InputFile BroadcastTextFile::describe_member(std::size_t index) const {
  const Member& member = members_[index];
  const ByteSource source = open_members(index, index + 1);
  const InputFormat* format = match_magic_number(source);
  if (format == nullptr) format = match_path(member.path);
  const bool is_readable = format != nullptr && !format->requires_path();
  // Like a stream, it cannot be opened by its path.
  return {.path = member.path,
          .name = member.name,
          .size = source.size,
          .is_stream = true,
          .format_id = is_readable ? get_format_id(*format) : std::uint8_t{0}};
}

std::string_view BroadcastTextFile::get_text() const {
  return describe_member(0).format_id != 0 ? get_generated_text() : bytes();
}

const TableSample& BroadcastTextFile::get_cached_sample(const TableOptions& options) const {
  const std::string key =
      std::format("{} {} {} {}", options.format, options.separator.has_value(),
                  options.has_header ? int{*options.has_header} : -1, options.pattern);
  if (const auto cached = samples_.find(key); cached != samples_.end()) return cached->second;
  std::size_t first = 0;
  while (first + 1 < members_.size() && open_members(first, first + 1).size == 0) ++first;
  const InputFile file = describe_member(first);
  const ByteSource source = open_members(first, first + 1);
  const InputFormat& format = schema_.fields.empty() ? detect_table_format(file, source, options)
                                                     : get_default_input_format();
  TableSample sample = &format == &get_default_input_format()
                           ? sample_delimited_text()
                           : discover_schema(format, first, apply_error_policy(options));
  for (const Member& member : members_) sample.add_partition_columns(member.path);
  sample.resolve_partition_columns(options, members_.front().path == path());
  return samples_.emplace(key, std::move(sample)).first->second;
}

TableSample BroadcastTextFile::discover_schema(const InputFormat& format, std::size_t first_member,
                                               const TableOptions& options) const {
  TableSample sample{.file = members_[first_member].path,
                     .format = std::string(get_sample_format_name(format))};
  SchemaUnion schemas(format);
  for (std::size_t i = first_member; i < members_.size(); ++i) {
    const InputFile file = describe_member(i);
    if (file.size == 0 && i != first_member) continue;
    schemas.add_schema(select_member_format(sample, file, options)
                           .discover_schema(file, open_members(i, i + 1), 0, file.size,
                                            {.table_options = options}),
                       file.path);
  }
  sample.schema = schemas.get_schema();
  return sample;
}

TableSample BroadcastTextFile::sample_delimited_text() const {
  for (std::size_t begin = 0;;) {
    const std::size_t end = find_parts_end(begin);
    TableSample sample = sample_members(begin, end);
    if (end == members_.size() ||
        !std::ranges::all_of(sample.rows, has_comment_syntax, &TableSample::Row::text))
      return sample;
    begin = end;
  }
}

/// Whether the first row of `member` has all names of the header of `layout`, but is not equal to
/// it. Appending to a Spark output directory produces such parts.
bool BroadcastTextFile::has_reordered_header(std::size_t member, const TableLayout& layout) const {
  if (layout.header.empty() || members_[member].metadata.is_known) return false;
  const TableSample sample = sample_members(member, member + 1);
  if (sample.rows.empty() || sample.rows.front().text == layout.header_line) return false;
  std::vector<std::string_view> fields;
  Arena scratch;
  split_fields(sample.rows.front().text, layout.dialect, fields, scratch);
  const std::set<std::string_view> names(std::from_range, fields);
  return std::ranges::all_of(layout.header, [&](const auto& name) { return names.contains(name); });
}

void BroadcastTextFile::for_each_table(const ScanOptions& options, const auto& visit) const {
  const TableLayout& first_layout = *options.first_layout;
  for (std::size_t begin = 0, end = 0; begin < members_.size(); begin = end) {
    const std::size_t parts_end = find_parts_end(begin);
    const TableSample sample = sample_members(begin, parts_end);
    const TableLayout* const reference =
        sample.file == first_layout.file || first_layout.width == 0 ? nullptr : &first_layout;
    const TableLayout layout =
        sample.infer_layout(options.columns, options.table_options, reference);
    check_positional_columns(first_layout, layout, options.columns);
    for (end = begin + 1; end < parts_end && !has_reordered_header(end, layout);) ++end;
    visit(begin, end, layout);
  }
}

bool BroadcastTextFile::has_mixed_decimal_separators(const ColumnNames& columns,
                                                     const TableOptions& options) const {
  if (members_.size() == 1 || !get_cached_sample(options).format.empty()) return false;
  const TableScan scan(get_cached_sample(options), {columns, options});
  std::set<DecimalSeparator> separators;
  for_each_table(scan.get_file_options(), [&](std::size_t, std::size_t, const TableLayout& layout) {
    if (layout.width != 0) separators.insert(layout.decimal_separator);
  });
  return separators.size() > 1;
}

void BroadcastTextFile::scan_table(const ColumnNames& columns, const TableOptions& options,
                                   bool records_skipped_rows, const BatchVisitor& visit) const {
  const TableSample& sample = get_cached_sample(options);
  std::optional<RejectLog::Recorder> recorder;
  const auto record_line = [&](std::uint64_t offset, std::string_view reason) {
    if (recorder) recorder->add_line(offset, reason);
  };
  TableScan scan(
      sample, {.columns = columns, .table_options = options, .record_skipped_line = record_line});
  const auto scan_range = [&](std::size_t begin, std::size_t end, const TableSample* file_sample) {
    const ByteSource source = open_members(begin, end);
    if (source.size == 0) return;
    if (records_skipped_rows && options.error_policy == ErrorPolicy::skip)
      recorder.emplace(make_recorder(source, begin));
    const auto reader = scan.open_reader(describe_member(begin), source, file_sample);
    reader->seek(0, source.size);
    while (const RecordBatch* const batch = reader->read_batch()) visit(*batch);
    if (recorder) recorder->flush_lines();
  };
  if (!sample.format.empty()) {
    for (std::size_t i = 0; i < members_.size(); ++i) scan_range(i, i + 1, nullptr);
  } else if (members_.size() == 1) {
    scan_range(0, 1, &sample);
  } else {
    for_each_table(scan.get_file_options(), [&](std::size_t begin, std::size_t end, const auto&) {
      const TableSample range_sample = sample_members(begin, end);
      scan_range(begin, end, &range_sample);
    });
  }
}

}  // namespace millrace
