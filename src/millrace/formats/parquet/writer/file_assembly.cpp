#include "millrace/formats/parquet/writer/file_assembly.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace millrace::parquet_writer {
namespace {

void merge_summaries(std::vector<ColumnSummary>& summaries, std::span<const ColumnSummary> next) {
  if (next.empty()) return;
  if (summaries.empty()) summaries.resize(next.size());
  check_row_widths("Parquet", summaries.size(), next.size());
  for (std::size_t index = 0; index < next.size(); ++index) summaries[index].merge(next[index]);
}

/// `summaries` is empty if the output has no rows.
std::vector<OutputColumn> choose_columns(const OutputContext& context,
                                         std::vector<ColumnSummary> summaries) {
  std::vector<std::string> names = get_column_names(context);
  merge_summaries(summaries, std::vector<ColumnSummary>(names.size()));
  summaries.resize(std::max(summaries.size(), 1UZ));  // Some readers require a column.
  names.resize(summaries.size());
  std::vector<OutputColumn> columns;
  std::set<std::string> used_names;
  for (std::size_t index = 0; index < summaries.size(); ++index) {
    const Field declared = get_declared_field(context.rows.hints, index);
    summaries[index].merge(ColumnSummary::from_declared(declared));
    Field& field = columns.emplace_back(summaries[index].choose_column(declared)).field;
    const bool is_line = names.size() == 1 && names[0].empty() && field.type == DataType::string;
    field.name = make_unique_name(is_line ? "line" : names[index], index, used_names);
  }
  return columns;
}

/// Collective.
std::vector<OutputColumn> gather_columns(const OutputContext& context,
                                         std::span<const Fragment> fragments) {
  std::vector<ColumnSummary> summaries;
  for (const Fragment& fragment : fragments)
    merge_summaries(summaries, deserialize<FragmentMetadata>(fragment.metadata).summaries);
  const auto summaries_by_rank = context.communicator.gather(summaries);
  return context.communicator.from_root([&] {
    for (const auto& rank_summaries : summaries_by_rank) merge_summaries(summaries, rank_summaries);
    return choose_columns(context, std::move(summaries));
  });
}

/// Makes `binary` the type of each leaf whose index is in `leaves`. Counts leaves in `leaf_index`.
void mark_binary_leaves(Field& field, const std::set<std::size_t>& leaves,
                        std::size_t& leaf_index) {
  if (field.details->children.empty() && leaves.contains(leaf_index++))
    field.type = DataType::binary;
  for (Field& child : field.details->children) mark_binary_leaves(child, leaves, leaf_index);
}

/// A row group whose chunks have their final types.
struct RowGroup {
  RowGroupMetadata metadata{};
  /// The concatenation of these is the chunks.
  std::vector<FileFragment> ranges{};
  std::uint64_t size = 0;
};

/// A row group's entry in a footer.
struct FooterEntry {
  std::size_t part = 0;
  /// In the concatenation of all row groups.
  std::uint64_t offset = 0;
  RowGroupMetadata metadata{};
};

class FileAssembler {
 public:
  FileAssembler(const OutputContext& context, std::vector<OutputColumn> columns,
                EncoderContext& encoder_context, StagingFile& file)
      : context_(context),
        communicator_(context.communicator),
        columns_(std::move(columns)),
        encoder_context_(encoder_context),
        file_(file),
        encoders_(columns_.size()) {
    for (const OutputColumn& column : columns_)
      is_optional_.push_back(encoder_context.get_layout(column).is_optional);
  }

  /// Must be called in output order.
  void add_fragment(const Fragment& fragment) {
    FileFragment& sizes = fragment_sizes_.emplace_back(fragment.order, communicator_.rank());
    const auto metadata = deserialize<FragmentMetadata>(fragment.metadata);
    for (const StagedRowGroup& staged : metadata.row_groups) {
      row_groups_.push_back(finish_row_group(staged, fragment.file));
      sizes.row_ends.push_back(sizes.size += row_groups_.back().size);
    }
  }

  /// Collective. Returns the size of the output.
  std::uint64_t write_parts() {
    encoders_.clear();
    gather_binary_leaves();
    const PartPlan plan = gather_part_plan(communicator_, fragment_sizes_, [&](auto sorted) {
      return context_.plan_part_ends(sorted);
    });
    const std::vector<int> footer_ranks = choose_footer_ranks(plan);
    write_footers(footer_ranks, exchange_footer_entries(plan, footer_ranks));
    file_.file.close();

    const std::size_t part_count = plan.part_ends.size();
    auto [ranges, part_ends] = gather_part_plan(communicator_, ranges_, [&](auto sorted) {
      return get_partition_ends(sorted, part_count);
    });
    const std::uint64_t size = part_ends.empty() ? 0 : part_ends.back();
    PartLayout layout = context_.make_part_layout(std::move(part_ends));
    layout.part_header = magic_number;
    assemble_parts(communicator_, *context_.committer, context_.data_directory->path(), ranges,
                   layout);
    return size + part_count * magic_number.size();
  }

 private:
  RowGroup finish_row_group(const StagedRowGroup& staged, const std::string& file_name) {
    RowGroup row_group{.metadata = {.row_count = staged.row_count}};
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      const std::vector<Segment>& segments = staged.columns[index];
      const SegmentFormat& format = segments.front().format;
      if (segments.size() == 1 && !format.has_encoded_cells &&
          format.type == columns_[index].field.type && format.is_optional == is_optional_[index]) {
        const std::span chunks(segments.front().chunks);
        add_chunks(chunks.first(chunks.size() - (format.has_literals ? 1 : 0)), file_name,
                   row_group);
      } else {
        add_chunks(encode_again(segments, file_name, index), file_.name, row_group);
      }
    }
    return row_group;
  }

  std::vector<StagedChunk> encode_again(std::span<const Segment> segments,
                                        const std::string& file_name, std::size_t column_index) {
    const Field& field = columns_[column_index].field;
    std::unique_ptr<ColumnEncoder>& encoder = encoders_[column_index];
    if (!encoder) {
      encoder = std::make_unique<ColumnEncoder>(
          columns_[column_index], get_buffer_bytes(context_) / columns_.size(), encoder_context_);
    }
    Arena& arena = encoder_context_.arena;
    const auto append_cells = [&](const Column& cells) {
      encoder->append_cells(convert_cells(cells, field, arena));
      arena.clear();
      communicator_.poll();
    };
    const File source = File::open(context_.data_directory->path() / file_name);
    for (const Segment& segment : segments)
      read_segment(segment, source, field.type, encoder_context_, append_cells);
    return encoder->finish_chunks(file_);
  }

  void add_chunks(std::span<const StagedChunk> chunks, const std::string& file_name,
                  RowGroup& row_group) {
    for (const auto& [file_offset, metadata, has_invalid_utf8] : chunks) {
      if (has_invalid_utf8) binary_leaves_.insert(row_group.metadata.chunks.size());
      row_group.metadata.chunks.push_back(metadata);
      row_group.size += metadata.size;
      std::vector<FileFragment>& ranges = row_group.ranges;
      if (ranges.empty() || ranges.back().file != file_name ||
          ranges.back().file_offset + ranges.back().size != file_offset)
        ranges.push_back(
            {.rank = communicator_.rank(), .file_offset = file_offset, .file = file_name});
      ranges.back().size += metadata.size;
    }
  }

  /// Collective. Readers reject a string column that is not UTF-8. Binary has the same encoding.
  void gather_binary_leaves() {
    const auto leaves_by_rank = communicator_.gather(std::ranges::to<std::vector>(binary_leaves_));
    binary_leaves_.insert_range(communicator_.from_root([&] {
      return leaves_by_rank | std::views::join | std::ranges::to<std::set>() |
             std::ranges::to<std::vector>();
    }));
    for (std::size_t leaf_index = 0; OutputColumn& column : columns_)
      mark_binary_leaves(column.field, binary_leaves_, leaf_index);
  }

  /// A part's footer is written by the rank that has its first row group.
  static std::vector<int> choose_footer_ranks(const PartPlan& plan) {
    std::vector<int> ranks;
    auto fragment = plan.fragments.begin();
    std::uint64_t fragment_begin = 0;
    for (std::uint64_t part_begin = 0; const std::uint64_t part_end : plan.part_ends) {
      while (fragment != plan.fragments.end() && fragment_begin + fragment->size <= part_begin)
        fragment_begin += fragment++->size;
      ranks.push_back(fragment != plan.fragments.end() ? fragment->rank : 0);
      part_begin = part_end;
    }
    return ranks;
  }

  /// Collective. Assigns `row_groups_` to parts, and returns the entries of this rank's footers.
  std::vector<FooterEntry> exchange_footer_entries(const PartPlan& plan,
                                                   std::span<const int> footer_ranks) {
    std::vector<std::vector<FooterEntry>> entries(static_cast<std::size_t>(communicator_.size()));
    auto row_group = row_groups_.begin();
    for (std::uint64_t end = 0; const FileFragment& fragment : plan.fragments) {
      std::uint64_t offset = std::exchange(end, end + fragment.size);
      for (; fragment.rank == communicator_.rank() && offset < end; offset += row_group++->size) {
        const auto part = static_cast<std::size_t>(
            std::ranges::upper_bound(plan.part_ends, offset) - plan.part_ends.begin());
        entries[static_cast<std::size_t>(footer_ranks[part])].push_back(
            {part, offset, std::move(row_group->metadata)});
        for (FileFragment& range : row_group->ranges) {
          range.order = {part + 1, offset, ranges_.size()};
          ranges_.push_back(std::move(range));
        }
      }
    }
    auto received = communicator_.all_to_all(entries) | std::views::join | std::views::as_rvalue |
                    std::ranges::to<std::vector>();
    std::ranges::sort(received, {}, &FooterEntry::offset);
    return received;
  }

  void write_footers(std::span<const int> footer_ranks, std::vector<FooterEntry> entries) {
    auto entry = entries.begin();
    for (std::size_t part = 0; part < footer_ranks.size(); ++part) {
      if (footer_ranks[part] != communicator_.rank()) continue;
      std::vector<RowGroupMetadata> row_groups;
      for (; entry != entries.end() && entry->part == part; ++entry)
        row_groups.push_back(std::move(entry->metadata));
      const std::string footer = encoder_context_.call_module([&] {
        return encoder_context_.entries.serialize_footer(columns_, row_groups, MILLRACE_VERSION);
      });
      ranges_.push_back({.order = {part + 1, UINT64_MAX, 0},
                         .rank = communicator_.rank(),
                         .size = footer.size(),
                         .file_offset = file_.size,
                         .file = file_.name});
      file_.append(footer);
      communicator_.poll();
    }
  }

  const OutputContext& context_;
  Communicator& communicator_;
  std::vector<OutputColumn> columns_;
  EncoderContext& encoder_context_;
  StagingFile& file_;
  std::vector<bool> is_optional_;
  /// Null for a column that has not been encoded again.
  std::vector<std::unique_ptr<ColumnEncoder>> encoders_;

  std::vector<RowGroup> row_groups_;
  /// The final size of each fragment and of its row groups.
  std::vector<FileFragment> fragment_sizes_;
  /// The leaves that have invalid UTF-8.
  std::set<std::size_t> binary_leaves_;
  /// This rank's byte ranges of the output. The segment of each is its part.
  std::vector<FileFragment> ranges_;
};

}  // namespace

std::uint64_t assemble_files(const OutputContext& context, std::span<const Fragment> fragments,
                             EncoderContext& encoder_context, StagingFile& file) {
  FileAssembler assembler(context, gather_columns(context, fragments), encoder_context, file);
  std::map<RunOrder, const Fragment*> sorted;
  for (const Fragment& fragment : fragments) sorted[fragment.order] = &fragment;
  for (const auto& [order, fragment] : sorted) assembler.add_fragment(*fragment);
  return assembler.write_parts();
}

}  // namespace millrace::parquet_writer
