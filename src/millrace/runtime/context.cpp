#include "millrace/runtime/context.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "millrace/io/object_path.hpp"
#include "millrace/mpi/launcher/launch_environment.hpp"
#include "millrace/mpi/topology.hpp"

namespace millrace {
namespace {

constexpr std::string_view unversioned_input_reason =
    "an input is a pipe, or a table whose data is stored in external files";

/// Returns the default Tuning, overridden by the parameters whose names start with `millrace.`.
Tuning read_tuning(const JobConfig& config) {
  struct Setting {
    std::size_t Tuning::* field;
    std::size_t max_value;
  };
  static const std::map<std::string_view, Setting> settings{
      {"millrace.split_bytes", {&Tuning::split_bytes, SIZE_MAX}},
      {"millrace.read_bytes", {&Tuning::read_bytes, 256_MiB}},
      {"millrace.table_bytes", {&Tuning::table_bytes, SIZE_MAX}},
      {"millrace.run_bytes", {&Tuning::run_bytes, SIZE_MAX}},
      {"millrace.spill_cache_bytes", {&Tuning::spill_cache_bytes, SIZE_MAX}},
      {"millrace.merge_bytes", {&Tuning::merge_bytes, SIZE_MAX}},
      {"millrace.block_bytes", {&Tuning::block_bytes, 1_MiB}},
      {"millrace.round_bytes", {&Tuning::round_bytes, 32_MiB}},
  };
  Tuning tuning;
  for (const std::string& name : config.parameters | std::views::keys) {
    if (!name.starts_with("millrace.")) continue;
    const auto setting = settings.find(name);
    if (setting == settings.end()) throw UsageError(std::format("there is no setting {}", name));
    const auto bytes = parse_setting<std::size_t>("-D " + name, *config.find_parameter(name));
    if (bytes == 0 || bytes > setting->second.max_value)
      throw UsageError(std::format("-D {} must be from 1 to {}", name, setting->second.max_value));
    tuning.*setting->second.field = bytes;
  }
  return tuning;
}

/// Returns the fraction of the run time that periodic checkpoints may take.
double read_checkpoint_time_fraction() {
  const std::string text = get_environment_variable("MILLRACE_CHECKPOINT_PERCENT");
  const int percent = text.empty() ? 10 : parse_number<int>(text).value_or(0);
  if (percent < 1 || percent > 100) {
    throw UsageError(std::format(
        "MILLRACE_CHECKPOINT_PERCENT must be an integer from 1 to 100, not '{}'", text));
  }
  return percent / 100.0;
}

OutputOptions make_output_options(const JobConfig& config, bool is_embedded) {
  const auto& path = config.output_path;
  return {.path = path && path != "-" ? std::optional(resolve_local_path(*path)) : std::nullopt,
          .overwrite = config.overwrite,
          .parts = config.part_count,
          .compression = config.compression,
          .format_name = config.output_format,
          .partition_columns = config.partition_columns,
          .owns_standard_output = !is_embedded};
}

JobConfig validate_config(JobConfig config) {
  config.validate();
  return config;
}

}  // namespace

Context::Context(Communicator& communicator, JobConfig config,
                 std::optional<std::uint64_t> options_digest)
    : communicator_(communicator),
      config_(validate_config(std::move(config))),
      monitor_(communicator, !config_.quiet,
               [this] { return shuffle_context_.spill_pool.spilled_bytes(); }),
      tuning_(read_tuning(config_)),
      budget_(get_usable_node_memory(),
              communicator.get_topology().get_node_rank_count() * count_node_jobs(),
              config_.memory_bytes, get_available_address_space()),
      scratch_space_(config_.scratch_directory),
      shuffle_context_{.spill_pool = {scratch_space_, tuning_},
                       .poll = [&communicator] { communicator.poll(); },
                       .seed = static_cast<std::uint64_t>(communicator.rank())},
      checkpoint_manager_(communicator, shuffle_context_, counters_),
      output_manager_(communicator, make_output_options(config_, !options_digest), shuffle_context_,
                      checkpoint_manager_.get_state_registry()) {
  communicator.get_exchange().set_message_limit(tuning_.round_bytes);
  register_input(inputs_.emplace_back(communicator, config_.inputs, tuning_, scratch_space_,
                                      config_.table_options.format));
  update_memory_quotas();
  start_checkpointing(options_digest);
}

InputSet& Context::add_input(const std::vector<std::string>& paths) {
  InputSet& input = inputs_.emplace_back(communicator_, paths, tuning_, scratch_space_);
  register_input(input);
  if (const auto version = input.version()) {
    checkpoint_manager_.depend_on_value(as_bytes_view(*version));
  } else {
    checkpoint_manager_.disable_checkpointing(std::string(unversioned_input_reason));
  }
  return input;
}

void Context::update_memory_quotas() {
  MemoryQuotas quotas(budget_.get_rank_budget());
  quotas.table = std::min(quotas.table, tuning_.table_bytes);
  quotas.side_table = std::min(quotas.side_table, tuning_.table_bytes);
  quotas.runs = std::min(quotas.runs, tuning_.run_bytes);
  quotas.merge = std::min(quotas.merge, tuning_.merge_bytes);
  shuffle_context_.quotas = quotas;
  shuffle_context_.spill_pool.set_memory_limit(quotas.runs);
  communicator_.get_exchange().set_buffer_limit(quotas.exchange);
}

void Context::depend_on_file(const std::string& path) {
  output_manager_.protect_input(path);
  checkpoint_manager_.depend_on_file(path);
}

void Context::depend_on_root_file(const std::string& path) {
  output_manager_.protect_input(path);
  checkpoint_manager_.depend_on_root_file(std::string(get_file_path(path)));
}

void Context::start_checkpointing(std::optional<std::uint64_t> options_digest) {
  const auto input_version = get_default_input().version();
  CheckpointManager::Settings settings{
      .interval = config_.checkpoint_interval,
      .max_time_fraction = read_checkpoint_time_fraction(),
      .fingerprint = {.options = options_digest.value_or(0), .input = input_version.value_or(0)},
      .log_message =
          [this](const std::string& line, bool is_warning) {
            if (is_warning) return monitor_.warn(line);
            add_note(line);
            if (!config_.quiet) monitor_.log_message("millrace: " + line);
          },
      .measure_save = [this](const auto& save) { monitor_.run_in_phase(Phase::saving, save); }};
  const StagingDirectory* const directory =
      options_digest && input_version ? output_manager_.get_default_output().get_staging_directory()
                                      : nullptr;
  checkpoint_manager_.start(directory, std::move(settings));
  if (directory == nullptr) {
    checkpoint_manager_.disable_checkpointing(
        input_version ? "it has no -o" : std::string(unversioned_input_reason));
  }
}

void Context::register_input(const InputSet& input) {
  if (!communicator_.is_root()) return;
  notes_.append_range(input.notes());
  counters_[{"input", "files"}] += input.files().size();
  Counter& byte_count = counters_[{"input", "bytes"}];
  for (const InputFile file : input.files()) byte_count += file.size;
  output_manager_.protect_inputs(input.files());
}

}  // namespace millrace
