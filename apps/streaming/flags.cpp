#include "streaming/flags.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>

#include "streaming/exit_status.hpp"

namespace apps::streaming {
namespace {

struct Flag {
  enum Kind { generic, plain, list };

  std::string_view name;
  /// Empty if the flag takes no value.
  std::string_view value_name;
  /// Empty if the flag is omitted from the help text.
  std::string_view help;
  Kind kind = plain;
};

constexpr auto flags = std::to_array<Flag>({
    {"-D", "KEY=VALUE", "A Hadoop property, by its current or deprecated key", Flag::generic},
    {"-conf", "FILE.xml", "A Hadoop configuration file", Flag::generic},
    {"-files", "FILE[#NAME],...", "Ship these files to each task's working directory",
     Flag::generic},
    {"-archives", "FILE[#NAME],...", "Like -files, but extract each archive", Flag::generic},
    {"-libjars", "JARS", "", Flag::generic},
    {"-fs", "URI", "", Flag::generic},
    {"-jt", "ADDRESS", "", Flag::generic},
    {"-tokenCacheFile", "FILE", "", Flag::generic},
    {"-input", "PATH...", "Input files, directories and globs", Flag::list},
    {"-output", "DIR", "The output directory, which must not exist"},
    {"-mapper", "COMMAND", "Run once for each split, without a shell"},
    {"-combiner", "COMMAND", "Run on the sorted output of each mapper"},
    {"-reducer", "COMMAND", "Run once for each partition; or aggregate, or NONE"},
    {"-numReduceTasks", "N", "The number of partitions (default 1), at any rank count"},
    {"-file", "FILE...", "Like -files", Flag::list},
    {"-cmdenv", "NAME=VALUE", "An environment variable for the commands"},
    {"-inputformat", "CLASS", "TextInputFormat, KeyValueTextInputFormat or NLineInputFormat"},
    {"-partitioner", "CLASS", "HashPartitioner or KeyFieldBasedPartitioner"},
    {"-io", "text|keyonlytext", "Whether to split the commands' lines into key and value"},
    {"-lazyOutput", "", "Do not write empty part files"},
    {"-verbose", "", "Print the configuration"},
    {"-outputformat", "CLASS", ""},
    {"-inputreader", "CLASS", ""},
    {"-mapdebug", "SCRIPT", ""},
    {"-reducedebug", "SCRIPT", ""},
    {"-jobconf", "KEY=VALUE", ""},
    {"-cacheFile", "URI#NAME", ""},
    {"-cacheArchive", "URI#NAME", ""},
    {"-dfs", "URI", ""},
    {"-additionalconfspec", "FILE.xml", ""},
    {"-background", "", ""},
    {"-debug", "", ""},
    {"-info", "", ""},
    {"-help", "", ""},
    {"-h", "", ""},
});

std::string format_help() {
  std::string text =
      "Run a Hadoop Streaming job\n"
      "Usage: millrace streaming [generic options] -input PATH... -output DIR [options]\n";
  const auto add = [&](std::string_view name, std::string_view value,
                       std::string_view description) {
    if (!description.empty())
      text += std::format("  {:<28}{}\n", std::format("{} {}", name, value), description);
  };
  for (const bool is_generic : {true, false}) {
    text += is_generic ? "\nGeneric options, which come first:\n" : "\nOptions:\n";
    for (const Flag& flag : flags)
      if ((flag.kind == Flag::generic) == is_generic) add(flag.name, flag.value_name, flag.help);
  }
  for (const mr::Option& option : mr::get_runtime_options())
    add(option.name, option.value_name, option.help);
  return text +
         "\nExample:\n  millrace streaming -input books -output counts -mapper 'fmt -1' "
         "-reducer 'uniq -c'\n";
}

[[noreturn]] void throw_usage_error(std::string_view reason) {
  throw mr::Error(std::format("{}; see `millrace streaming -help`", reason));
}

class FlagParser {
 public:
  explicit FlagParser(std::span<const std::string> words) : remaining_(words) {}

  mr::Arguments parse() && {
    while (!remaining_.empty()) {
      const std::string word = take_word("");
      if (!parse_runtime_option(word)) parse_flag(word);
    }
    return std::move(arguments_);
  }

 private:
  std::string take_word(std::string_view flag) {
    if (remaining_.empty()) throw_usage_error(std::format("{} needs a value", flag));
    std::string word = std::exchange(remaining_, remaining_.subspan(1)).front();
    const bool is_quoted = word.starts_with('"') && word.find('"', 1) == word.size() - 1;
    return is_quoted ? word.substr(1, word.size() - 2) : word;
  }

  bool parse_runtime_option(const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    const auto option = std::ranges::find(runtime_options_, name, &mr::Option::name);
    if (option == runtime_options_.end()) return false;
    if (option->value_name.empty()) {
      if (name != word) throw_usage_error(name + " takes no value");
      add(name, "true");
    } else {
      add(name, name == word ? take_word(name) : word.substr(name.size() + 1));
    }
    return true;
  }

  void parse_flag(const std::string& word) {
    const bool is_joined_setting = word.starts_with("-D") && word.size() > 2;
    std::string name = word.substr(word.starts_with("--") ? 1 : 0);
    if (is_joined_setting) name.resize(2);
    const auto* const flag = std::ranges::find(flags, name, &Flag::name);
    if (flag == flags.end())
      throw_usage_error(std::format(
          "{} '{}'", word.starts_with('-') ? "unknown flag" : "unexpected argument", word));
    if (flag->kind == Flag::generic && has_seen_specific_flag_)
      throw_usage_error(name +
                        " is a generic option, which must come before -input and the others");
    has_seen_specific_flag_ = flag->kind != Flag::generic;

    if (flag->value_name.empty()) return add(name, "true");
    const std::string value = is_joined_setting ? word.substr(2) : take_word(name);
    if (name == "-D" && (value.find('=') == std::string::npos || value.starts_with('='))) return;
    add(name, value);
    while (flag->kind == Flag::list && !remaining_.empty() && !remaining_.front().starts_with('-'))
      add(name, take_word(name));
  }

  void add(const std::string& name, const std::string& value) {
    arguments_.options.push_back({name, value});
  }

  std::span<const std::string> remaining_;
  std::vector<mr::Option> runtime_options_ = mr::get_runtime_options();
  mr::Arguments arguments_;
  bool has_seen_specific_flag_ = false;
};

}  // namespace

std::variant<mr::Arguments, std::string> parse_flags(std::span<const std::string> words) {
  mr::Arguments arguments = FlagParser(words).parse();
  if (arguments.has("-help") || arguments.has("-h") || arguments.has("-info")) return format_help();
  for (const char* const required : {"-input", "-output"})
    if (get_first_value(arguments, required).value_or("").empty())
      throw_usage_error(std::format("{} is required", required));

  const std::string output =
      resolve_uri(*get_first_value(arguments, "-output"), exit_not_submitted);
  mr::revalidate_path(output);
  if (std::error_code ignored;
      !arguments.has("--overwrite") && std::filesystem::exists(output, ignored))
    throw mr::Error(output + " exists; add --overwrite to replace it", exit_not_submitted);
  // The trailing slash selects directory output, even if the name ends in `.txt`.
  arguments.options.push_back({"--output", output + '/'});
  return arguments;
}

std::optional<std::string> get_first_value(const mr::Arguments& arguments, std::string_view flag) {
  const auto values = arguments.values(flag);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::string resolve_uri(const std::string& uri, int exit_status) {
  for (const std::string_view prefix : {"file://localhost/", "file:///"})
    if (uri.starts_with(prefix)) return uri.substr(prefix.size() - 1);
  const std::size_t scheme_end = uri.find(":/");
  if (scheme_end == std::string::npos || uri.find('/') < scheme_end) return uri;
  if (uri.starts_with("file:/") && !uri.starts_with("file://")) return uri.substr(scheme_end + 1);
  throw mr::Error(uri + " is not a local path; copy the files to a mounted file system",
                  exit_status);
}

}  // namespace apps::streaming
