// Converts parsed Arguments to the JobConfig and the options digest that the runtime uses.
#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <format>

#include "millrace/api/run.hpp"
#include "millrace/formats/compressor.hpp"
#include "millrace/storage/memory_budget.hpp"
#include "millrace/util/digest.hpp"

namespace millrace {
namespace {

Compression parse_compression_option(const std::string& text) {
  if (const auto compression = parse_compression(text)) return *compression;
  throw UsageError(std::format("--compress must be gz or zst, not '{}'", text));
}

std::uint64_t parse_memory_option(const std::string& text) {
  if (const auto bytes = parse_size(text)) return *bytes;
  throw UsageError(std::format("--memory must be a size such as 64M or 4G, not '{}'", text));
}

std::pair<std::string, std::string> parse_parameter(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(std::format("-D takes NAME=VALUE, not '{}'", assignment));
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

}  // namespace

JobConfig make_job_config(const Arguments& arguments) {
  JobConfig config{.inputs = arguments.inputs,
                   .output_path = arguments.value("--output"),
                   .overwrite = arguments.has("--overwrite"),
                   .part_count = arguments.value<std::size_t>("--parts"),
                   .compression = arguments.value("--compress")
                                      .transform(parse_compression_option)
                                      .value_or(Compression::none),
                   .output_format = arguments.value("--output-format"),
                   .cache_files = arguments.values("--cache"),
                   .cache_archives = arguments.values("--archive"),
                   .memory_bytes = arguments.value("--memory").transform(parse_memory_option),
                   .scratch_directory = arguments.value("--scratch"),
                   .quiet = arguments.has("--quiet"),
                   .report_keys = arguments.has("--report-keys")};
  for (const std::string& assignment : arguments.values("-D"))
    config.parameters.push_back(parse_parameter(assignment));
  if (const auto columns = arguments.value("--partition-by"))
    boost::split(config.partition_columns, *columns, [](char byte) { return byte == ','; });
  if (const auto seconds = arguments.value<double>("--checkpoint-every"))
    config.checkpoint_interval = std::chrono::duration<double>(*seconds);
  try {
    // A format that follows `--with` is that of the joined table, not of the inputs.
    for (bool follows_join = false; const auto& option : arguments.options) {
      follows_join |= option.name == "--with";
      if (!follows_join || (option.name != "--format" && option.name != "--pattern"))
        apply_table_option(config.table_options, option);
    }
  } catch (const UsageError& error) {
    config.table_options_error = error.what();
  }
  return config;
}

std::uint64_t compute_options_digest(std::string_view command_name, Arguments arguments) {
  const std::vector<Option> runtime_options = get_runtime_options();
  std::erase_if(arguments.options, [&](const Arguments::ParsedOption& option) {
    return option.name == "--output" ||
           std::ranges::contains(runtime_options, option.name, &Option::name);
  });
  return digest(serialize(arguments), digest(command_name));
}

}  // namespace millrace
