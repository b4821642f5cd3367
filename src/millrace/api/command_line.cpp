// Parses a command line into a Command and its Arguments.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <format>
#include <map>

#include "millrace/api/command.hpp"
#include "millrace/api/run.hpp"

namespace millrace {
namespace {

std::vector<Option> get_data_options() {
  return {
      {"-o,--output", "PATH",
       "A directory, a .parquet or .h5 file, or a .tsv, .txt, .csv or .jsonl[.gz|.zst] file; else "
       "standard output"},
      {"--output-format", "tsv|csv|jsonl|parquet", "The format of a directory or standard output"},
      {"--partition-by", "COL,...", "Write a COL=VALUE subdirectory for each value"},
      {"--parts", "N", "The number of part files"},
      {"--compress", "gz|zst", "Compress the part files"},
      {"--cache", "FILE[#NAME]", "Broadcast a file to every rank", Option::repeatable},
      {"--archive", "FILE[#NAME]",
       "Broadcast a zip or tar file to every rank; NAME/PATH is a member", Option::repeatable},
      {"-D", "NAME=VALUE", "A job parameter", Option::repeatable},
  };
}

Request make_text_request(std::string text) { return {.arguments = {}, .text = std::move(text)}; }

std::string format_overview(std::span<const Command> commands, const std::string& program) {
  std::string text =
      std::format("Usage: [mpirun -np N] {} JOB INPUT... [options]\n\nJobs:\n", program);
  for (const Command& command : commands)
    text += std::format("  {:<11}{}\n", command.name, command.summary);
  return text + std::format("\n`{} JOB --help` shows a job's options.\n", program);
}

void declare_option(CLI::App& app, const Option& option) {
  const bool is_flag = option.value_name.empty();
  const bool repeats = option.use == Option::repeatable || option.use == Option::at_least_once;
  CLI::Option* const added = is_flag ? app.add_flag(option.name) : app.add_option(option.name);
  added->description(option.help);
  added->required(option.use == Option::required || option.use == Option::at_least_once);
  if (is_flag) {
    added->disable_flag_override();
  } else {
    added->type_name(option.value_name);
    if (repeats) added->take_all();
  }
}

/// Inputs are not declared as a positional option, because CLI11 would parse `[ab]` as a list.
std::vector<std::string> extract_inputs(const std::vector<std::string>& unparsed_words) {
  std::vector<std::string> inputs;
  bool options_ended = false;
  for (const std::string& word : unparsed_words) {
    if (options_ended || word == "-" || !word.starts_with('-')) {
      inputs.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else {
      throw CLI::ValidationError("unknown option " + word);
    }
  }
  return inputs;
}

}  // namespace

Request parse_options(const Command& command, const std::string& name,
                      std::span<const std::string> words) {
  if (command.parse) {
    auto parsed = command.parse(words);
    if (auto* const text = std::get_if<std::string>(&parsed))
      return make_text_request(std::move(*text));
    return {.command = &command, .arguments = std::get<Arguments>(std::move(parsed)), .text = {}};
  }
  CLI::App app(command.summary, name + " INPUT...");
  app.allow_extras();
  for (const Option& option : command.options) declare_option(app, option);
  for (const Option& option : get_data_options()) declare_option(app, option);
  for (const Option& option : get_runtime_options()) declare_option(app, option);

  Request request{.command = &command, .arguments = {}, .text = {}};
  try {
    std::vector<std::string> reversed(words.rbegin(), words.rend());
    app.parse(reversed);
    request.arguments.inputs = extract_inputs(app.remaining());
    if (command.needs_input && request.arguments.inputs.empty())
      throw CLI::RequiredError("an input");
  } catch (const CLI::CallForHelp&) {
    // CLI11 wraps the lines of a footer, so an example in it could not be pasted into a shell.
    return make_text_request(
        app.help() + (command.example.empty() ? "" : "Example:\n  " + command.example + '\n'));
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::format("{}; see `{} --help`", error.what(), name));
  }
  std::map<const CLI::Option*, std::size_t> occurrence_counts;
  for (const CLI::Option* option : app.parse_order())
    request.arguments.options.push_back(
        {option->get_name(), option->results().at(occurrence_counts[option]++)});
  return request;
}

Request parse_command_line(std::span<const Command> commands, std::vector<std::string> words) {
  const std::string program = words.at(0).substr(words[0].rfind('/') + 1);
  const auto arguments = std::span(words).subspan(1);
  if (commands.size() == 1) return parse_options(commands.front(), program, arguments);

  if (arguments.empty())
    throw UsageError(std::format("name a job; `{} --help` lists them", program));
  if (arguments[0] == "--help" || arguments[0] == "-h")
    return make_text_request(format_overview(commands, program));
  if (arguments[0] == "--version") return make_text_request("Millrace " MILLRACE_VERSION "\n");
  const auto command = std::ranges::find(commands, arguments[0], &Command::name);
  if (command == commands.end())
    throw UsageError(
        std::format("there is no job '{}'; `{} --help` lists them", arguments[0], program));
  return parse_options(*command, program + " " + command->name, arguments.subspan(1));
}

}  // namespace millrace
