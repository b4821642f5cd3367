#include "millrace/runtime/job_config.hpp"

#include <format>
#include <ranges>

#include "millrace/formats/output_registry.hpp"
#include "millrace/storage/memory_budget.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

const std::string* JobConfig::find_parameter(std::string_view name) const {
  for (const auto& [parameter_name, value] : parameters | std::views::reverse)
    if (parameter_name == name) return &value;
  return nullptr;
}

void JobConfig::validate() const {
  if (part_count && (*part_count == 0 || *part_count > max_parts))
    throw UsageError(std::format("--parts must be from 1 to {}", max_parts));
  if (memory_bytes && *memory_bytes < MemoryBudget::minimum) {
    throw UsageError(std::format("--memory must be at least {}, not {}",
                                 format_size(MemoryBudget::minimum), format_size(*memory_bytes)));
  }
  if (!(checkpoint_interval.count() >= 0))
    throw UsageError("--checkpoint-every must be a non-negative number of seconds");
}

OutputKind get_output_kind(const JobConfig& config) {
  if (!config.partition_columns.empty()) return OutputKind::typed;
  if (config.output_path.value_or("-") == "-" && !config.output_format)
    return OutputKind::standard_output;
  const std::string_view extension = get_format_extension(config.output_path, config.output_format);
  if (extension == ".jsonl" || extension == ".ndjson") return OutputKind::json_lines;
  const bool is_typed = extension == ".parquet" || extension == ".h5" || extension == ".hdf5";
  return is_typed ? OutputKind::typed : OutputKind::delimited_text;
}

}  // namespace millrace
