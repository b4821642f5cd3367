#include "streaming/configuration.hpp"

#include <algorithm>
#include <array>
#include <boost/property_tree/xml_parser.hpp>
#include <cstdlib>
#include <format>
#include <sstream>

#include "streaming/flags.hpp"
#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

struct DeprecatedKey {
  std::string_view deprecated;
  /// Without the prefix `mapreduce.`.
  std::string_view current;
};

constexpr auto deprecated_keys = std::to_array<DeprecatedKey>({
    {"io.sort.mb", "task.io.sort.mb"},
    {"job.local.dir", "job.local.dir"},
    {"key.value.separator.in.input.line", "input.keyvaluelinerecordreader.key.value.separator"},
    {"map.input.file", "map.input.file"},
    {"map.input.length", "map.input.length"},
    {"map.input.start", "map.input.start"},
    {"map.output.key.field.separator", "map.output.key.field.separator"},
    {"mapred.cache.archives", "job.cache.archives"},
    {"mapred.cache.files", "job.cache.files"},
    {"mapred.cache.localArchives", "job.cache.local.archives"},
    {"mapred.cache.localFiles", "job.cache.local.files"},
    {"mapred.compress.map.output", "map.output.compress"},
    {"mapred.input.dir", "input.fileinputformat.inputdir"},
    {"mapred.input.dir.recursive", "input.fileinputformat.input.dir.recursive"},
    {"mapred.input.pathFilter.class", "input.pathFilter.class"},
    {"mapred.job.id", "job.id"},
    {"mapred.job.map.memory.mb", "map.memory.mb"},
    {"mapred.job.name", "job.name"},
    {"mapred.job.priority", "job.priority"},
    {"mapred.job.queue.name", "job.queuename"},
    {"mapred.job.reduce.memory.mb", "reduce.memory.mb"},
    {"mapred.line.input.format.linespermap", "input.lineinputformat.linespermap"},
    {"mapred.linerecordreader.maxlength", "input.linerecordreader.line.maxlength"},
    {"mapred.map.child.env", "map.env"},
    {"mapred.map.max.attempts", "map.maxattempts"},
    {"mapred.map.tasks", "job.maps"},
    {"mapred.map.tasks.speculative.execution", "map.speculative"},
    {"mapred.mapoutput.key.class", "map.output.key.class"},
    {"mapred.max.map.failures.percent", "map.failures.maxpercent"},
    {"mapred.max.reduce.failures.percent", "reduce.failures.maxpercent"},
    {"mapred.max.split.size", "input.fileinputformat.split.maxsize"},
    {"mapred.min.split.size", "input.fileinputformat.split.minsize"},
    {"mapred.output.compress", "output.fileoutputformat.compress"},
    {"mapred.output.compression.codec", "output.fileoutputformat.compress.codec"},
    {"mapred.output.dir", "output.fileoutputformat.outputdir"},
    {"mapred.output.key.class", "job.output.key.class"},
    {"mapred.output.key.comparator.class", "job.output.key.comparator.class"},
    {"mapred.output.value.groupfn.class", "job.output.group.comparator.class"},
    {"mapred.reduce.child.env", "reduce.env"},
    {"mapred.reduce.max.attempts", "reduce.maxattempts"},
    {"mapred.reduce.tasks", "job.reduces"},
    {"mapred.reduce.tasks.speculative.execution", "reduce.speculative"},
    {"mapred.skip.map.max.skip.records", "map.skip.maxrecords"},
    {"mapred.skip.reduce.max.skip.groups", "reduce.skip.maxgroups"},
    {"mapred.task.id", "task.attempt.id"},
    {"mapred.task.is.map", "task.ismap"},
    {"mapred.task.partition", "task.partition"},
    {"mapred.task.timeout", "task.timeout"},
    {"mapred.text.key.comparator.options", "partition.keycomparator.options"},
    {"mapred.text.key.partitioner.options", "partition.keypartitioner.options"},
    {"mapred.textoutputformat.separator", "output.textoutputformat.separator"},
    {"mapred.tip.id", "task.id"},
    {"mapred.work.output.dir", "task.output.dir"},
    {"user.name", "job.user.name"},
});

std::string get_current_key(const std::string& key) {
  const auto* const found = std::ranges::find(deprecated_keys, key, &DeprecatedKey::deprecated);
  return found == deprecated_keys.end() ? key : std::format("mapreduce.{}", found->current);
}

/// Returns each property of a Hadoop XML configuration file as `name=value`.
std::vector<std::string> read_properties(const std::string& path) {
  namespace tree = boost::property_tree;
  std::istringstream xml(mr::File::open(path).read_all());
  std::vector<std::string> assignments;
  try {
    tree::ptree document;
    tree::read_xml(xml, document);
    for (const auto& [tag, element] : document.get_child("configuration")) {
      if (tag.ends_with("include"))
        throw mr::Error(path + " includes another file; pass that file with a separate -conf");
      if (tag == "property")
        assignments.push_back(element.get<std::string>("name") + '=' + element.get("value", ""));
    }
  } catch (const tree::ptree_error& error) {
    throw mr::Error(std::format("{} is not a Hadoop configuration file: {}", path, error.what()));
  }
  return assignments;
}

}  // namespace

Configuration::Configuration(const mr::Job& job)
    : values_{{"mapreduce.job.maps", "2"},
              {"mapreduce.job.name", "streaming"},
              {"mapreduce.job.queuename", "default"},
              {"mapreduce.job.reduces", "1"},
              {"mapreduce.map.maxattempts", "4"},
              {"mapreduce.reduce.maxattempts", "4"},
              {"mapreduce.task.timeout", "600000"}} {
  if (const char* const user = std::getenv("USER")) set("user.name", user);
  const mr::Arguments& arguments = job.arguments();
  for (const char* const flag : {"-conf", "-additionalconfspec"})
    for (const std::string& file : arguments.values(flag))
      apply_assignments(job.from_root([&] { return read_properties(resolve_uri(file)); }));
  apply_assignments(arguments.values("-D"));
  apply_assignments(arguments.values("-jobconf"));
  apply_flags(arguments);
}

void Configuration::set(const std::string& key, std::string value) {
  values_[get_current_key(key)] = std::move(value);
}

/// The last assignment to a key applies, except that a current key overrides its deprecated form.
void Configuration::apply_assignments(const std::vector<std::string>& assignments) {
  for (const bool is_current : {false, true}) {
    for (const std::string& assignment : assignments) {
      const std::size_t equals = assignment.find('=');
      if (equals == std::string::npos)
        throw mr::Error(std::format("-jobconf takes KEY=VALUE, not '{}'", assignment));
      const std::string key(java::trim(std::string_view(assignment).substr(0, equals)));
      if ((get_current_key(key) == key) == is_current) set(key, assignment.substr(equals + 1));
    }
  }
}

void Configuration::apply_flags(const mr::Arguments& arguments) {
  constexpr auto keys_by_flag = std::to_array<std::pair<const char*, const char*>>({
      {"-numReduceTasks", "mapreduce.job.reduces"},
      {"-partitioner", "mapred.partitioner.class"},
      {"-fs", "fs.defaultFS"},
      {"-dfs", "fs.defaultFS"},
      {"-io", "stream.map.input"},
      {"-io", "stream.map.output"},
      {"-io", "stream.reduce.input"},
      {"-io", "stream.reduce.output"},
  });
  for (const auto& [flag, key] : keys_by_flag)
    if (const auto value = get_first_value(arguments, flag)) set(key, *value);
  if (get_first_value(arguments, "-reducer") == "NONE") set("mapreduce.job.reduces", "0");
  if (get_first_value(arguments, "-jt") == "local") set("mapreduce.framework.name", "local");
}

std::optional<std::string> Configuration::get_string(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end() || found->second.empty()) return std::nullopt;
  return expand_variables(found->second);
}

std::int64_t Configuration::get_integer(const std::string& key, std::int64_t default_value,
                                        std::int64_t minimum) const {
  const auto text = get_string(key);
  if (!text) return default_value;
  const auto value = java::parse_long(java::trim(*text));
  if (!value) throw mr::Error(std::format("{} must be an integer, not '{}'", key, *text));
  if (*value < minimum) throw mr::Error(std::format("{} must be at least {}", key, minimum));
  return *value;
}

bool Configuration::get_bool(const std::string& key, bool default_value) const {
  const std::string text = java::to_lower_case(java::trim(get_string(key).value_or("")));
  return text == "true" || (default_value && text != "false");
}

Configuration::Values Configuration::get_all() const {
  Values properties;
  for (const auto& [key, value] : values_) properties[key] = expand_variables(value);
  for (const DeprecatedKey& entry : deprecated_keys) {
    const auto found = properties.find(std::format("mapreduce.{}", entry.current));
    if (found != properties.end()) properties[std::string(entry.deprecated)] = found->second;
  }
  return properties;
}

/// As in Hadoop, expansion stops at the first undefined variable.
std::string Configuration::expand_variables(std::string value) const {
  constexpr int max_replacements = 20;
  for (int count = 0; count <= max_replacements; ++count) {
    const std::size_t begin = value.find("${");
    const std::size_t end = value.find('}', begin);
    if (end == std::string::npos) return value;
    const auto replacement = find_variable(value.substr(begin + 2, end - begin - 2));
    if (!replacement) return value;
    value.replace(begin, end + 1 - begin, *replacement);
  }
  throw mr::Error(std::format("a property needs more than {} substitutions of ${{key}}: {:.100}",
                              max_replacements, value));
}

std::optional<std::string> Configuration::find_variable(const std::string& name) const {
  if (const auto found = values_.find(get_current_key(name)); found != values_.end())
    return found->second;
  const char* const value = name.starts_with("env.") ? std::getenv(name.c_str() + 4) : nullptr;
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<std::string> split_words(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(separators, begin), text.size());
    if (end != begin) words.emplace_back(text.substr(begin, end - begin));
  }
  return words;
}

}  // namespace apps::streaming
