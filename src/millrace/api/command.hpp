// The entry point of a program, and the description of its commands and options.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/runtime/job_config.hpp"

namespace millrace {

class Job;

/// A command-line option that a program adds to the standard ones.
struct Option {
  enum Use { optional, required, repeatable, at_least_once };

  /// Such as `--top`.
  std::string name;
  /// Such as `N`; empty for a flag.
  std::string value_name;
  std::string help;
  Use use = optional;
};

/// A parsed command line.
struct Arguments {
  struct ParsedOption {
    std::string name;
    std::string value;
  };

  std::vector<std::string> inputs;
  /// In command-line order.
  std::vector<ParsedOption> options;

  bool has(std::string_view name) const { return !values(name).empty(); }
  std::vector<std::string> values(std::string_view name) const;

  /// The last value of the option `name`, as a string, bool or number.
  template <class T = std::string>
  std::optional<T> value(std::string_view name) const {
    const auto texts = values(name);
    if (texts.empty()) return std::nullopt;
    return parse_setting<T>(name, texts.back());
  }
};

/// A job with its options and help text.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  std::function<void(Job&)> body;
  /// False if the job can run without input files.
  bool needs_input = true;
  /// Replaces the standard parser. Returns the Arguments, or a text to print instead of running the
  /// job. It should accept and return the options of get_runtime_options().
  std::function<std::variant<Arguments, std::string>(std::span<const std::string>)> parse{};
};

/// The complete main() of a program: initializes MPI, parses the command line, runs `body` on every
/// rank and commits the output. An exception on any rank terminates all ranks with one message.
/// Returns the exit status.
int run(int argc, char** argv, std::function<void(Job&)> body);

/// Like the above, for a job with custom options. If there are several, argv[1] selects one.
int run(int argc, char** argv, const std::vector<Command>& commands);

/// The standard options that do not affect a job's result, such as `--memory`.
std::vector<Option> get_runtime_options();

/// Returns `options`, followed by `--header`, `--no-header`, `--delimiter`, `--quotes`,
/// `--no-quotes`, `--backslash-escapes`, `--no-comments`, `--decimal`, and those of `--format`,
/// `--pattern`, `--null`, `--on-error` and `--rejects` that `options` does not define.
std::vector<Option> with_table_options(std::vector<Option> options);

/// Applies `option` to `options` if it is one of those table options.
void apply_table_option(TableOptions& options, const Arguments::ParsedOption& option);

/// The result of parsing: a `command` to run or, if that is null, a `text` to print.
struct Request {
  const Command* command = nullptr;
  Arguments arguments;
  std::string text;
};

/// The parser of run(). `words` starts with the program name. Throws UsageError.
Request parse_command_line(std::span<const Command> commands, std::vector<std::string> words);

}  // namespace millrace
