#include "millrace/formats/output_format.hpp"

#include <algorithm>
#include <format>

#include "millrace/formats/compressor.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

std::string OutputContext::create_file_name(std::string_view prefix) {
  return std::format("{}/{}-{}-{}-{}", data_directory->get_attempt(), prefix, output_index,
                     communicator.rank(), file_count++);
}

std::string OutputContext::get_part_suffix() const {
  return std::format("{}{}", part_extension, get_extension(compression));
}

PartLayout OutputContext::make_part_layout(std::vector<std::uint64_t> part_ends) const {
  return {.part_ends = std::move(part_ends),
          .extension = get_part_suffix(),
          .empty_part_content = std::nullopt,
          .part_directories = part_directories ? &*part_directories : nullptr};
}

std::vector<std::uint64_t> OutputContext::plan_part_ends(
    std::span<const FileFragment> fragments) const {
  if (committer->is_single_file()) return choose_part_ends(fragments, 1);
  if (partition_count) return get_partition_ends(fragments, *partition_count);
  return part_count ? choose_part_ends(fragments, *part_count) : get_fragment_ends(fragments);
}

std::vector<std::string> get_column_names(const OutputContext& context) {
  const ColumnHints& hints = context.rows.hints;
  if (!context.header.empty()) return context.header;
  if (!hints.names.empty()) return hints.names;
  return hints.schema.fields | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
}

std::string make_unique_name(std::string name, std::size_t column_index,
                             std::set<std::string>& used_names) {
  if (name.empty()) name = std::format("column{}", column_index + 1);
  while (!used_names.insert(name).second) name += std::format("_{}", column_index + 1);
  return name;
}

Field get_declared_field(const ColumnHints& hints, std::size_t column_index) {
  if (column_index < hints.schema.fields.size()) return hints.schema.fields[column_index];
  return {.name = "",
          .type = column_index < hints.text_columns ? DataType::text : DataType::number,
          .has_only_nulls = true};
}

DecimalSeparator get_decimal_separator(const OutputContext& context, const RecordBatch& batch,
                                       std::size_t column_index) {
  if (batch.schema != nullptr && column_index < batch.schema->fields.size())
    return batch.schema->fields[column_index].decimal_separator;
  const std::optional<TableLayout>& layout = context.rows.source_layout;
  return layout ? layout->decimal_separator : DecimalSeparator::point;
}

void check_row_widths(std::string_view format_name, std::size_t first_width,
                      std::size_t second_width) {
  if (first_width == second_width) return;
  throw Error(std::format("{} output needs rows of one length, but these have {} and {} fields",
                          format_name, std::min(first_width, second_width),
                          std::max(first_width, second_width)));
}

std::vector<FragmentLocation> gather_fragment_locations(Communicator& communicator,
                                                        std::span<const Fragment> fragments) {
  std::vector<FragmentLocation> locations;
  locations.reserve(fragments.size());
  for (const Fragment& fragment : fragments)
    locations.push_back({fragment.order, communicator.rank(), locations.size(), fragment.size});
  const auto locations_by_rank = communicator.gather(locations);
  return communicator.from_root([&] {
    auto sorted = locations_by_rank | std::views::join | std::ranges::to<std::vector>();
    std::ranges::sort(sorted, {}, &FragmentLocation::order);
    return sorted;
  });
}

}  // namespace millrace
