#include "streaming/plan.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "streaming/flags.hpp"
#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

/// Whether `class_name` is the Hadoop class `name`, with or without its package.
bool is_hadoop_class(std::string_view class_name, std::string_view name) {
  class_name = java::trim(class_name);
  return class_name == name || (class_name.starts_with("org.apache.hadoop.") &&
                                class_name.substr(class_name.rfind('.') + 1) == name);
}

/// Returns the index of `class_name` in `supported`, or 0 if `class_name` is unset.
std::size_t choose_class(std::string_view setting_name,
                         const std::optional<std::string>& class_name,
                         std::initializer_list<std::string_view> supported) {
  if (!class_name) return 0;
  const auto* const found = std::ranges::find_if(
      supported, [&](std::string_view name) { return is_hadoop_class(*class_name, name); });
  if (found != supported.end()) return static_cast<std::size_t>(found - supported.begin());
  throw mr::Error(
      std::format("{} {} is not supported: Millrace cannot run Java classes; expected one of {}",
                  setting_name, *class_name, mr::join_strings(supported, ", ")));
}

void reject_unsupported(const mr::Arguments& arguments, const Configuration& settings) {
  const auto reject_class = [](std::string_view setting_name,
                               const std::optional<std::string>& class_name) {
    if (class_name)
      throw mr::Error(std::format("{} {} is not supported: Millrace cannot run Java classes",
                                  setting_name, *class_name));
  };
  reject_class("-inputreader", get_first_value(arguments, "-inputreader"));
  for (const char* const key :
       {"mapreduce.job.map.class", "mapreduce.job.combine.class", "mapreduce.job.reduce.class",
        "mapreduce.job.partitioner.class", "mapreduce.job.inputformat.class",
        "mapreduce.job.outputformat.class", "mapreduce.job.output.group.comparator.class",
        "mapreduce.job.combiner.group.comparator.class", "mapreduce.input.pathFilter.class",
        "stream.io.identifier.resolver.class"})
    reject_class(key, settings.get_string(key));
  choose_class("-outputformat", get_first_value(arguments, "-outputformat"), {"TextOutputFormat"});
  for (const char* const key : {"mapreduce.map.skip.maxrecords", "mapreduce.reduce.skip.maxgroups"})
    if (settings.get_integer(key, 0, 0) != 0)
      throw mr::Error(std::format("{} is not supported: bad records are never skipped", key));
  for (const char* const key : {"fs.defaultFS", "fs.default.name"})
    if (const auto uri = settings.get_string(key)) resolve_uri(*uri);
}

/// As in Hadoop, both an opening and a closing quote end the current word.
std::vector<std::string> split_command(std::string_view command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char character : command) {
    const bool is_quote = quote == 0 ? character == '"' || character == '\'' : character == quote;
    if (is_quote) quote = quote == 0 ? character : '\0';
    if (is_quote || (character == ' ' && quote == 0)) {
      words.emplace_back();
    } else {
      words.back() += character;
    }
  }
  std::erase(words, "");
  return words;
}

bool is_aggregate_reducer(const mr::Arguments& arguments) {
  const std::string reducer = get_first_value(arguments, "-reducer").value_or("");
  return java::to_lower_case(reducer) == "aggregate" ||
         is_hadoop_class(reducer, "ValueAggregatorReducer");
}

std::optional<Program> read_program(const std::string& role, const mr::Arguments& arguments,
                                    const Configuration& settings) {
  const std::string_view identity = role == "mapper" ? "IdentityMapper" : "IdentityReducer";
  const auto command = get_first_value(arguments, '-' + role);
  const std::string key = std::format("mapred.{}.class", role);
  if (!command) choose_class(key, settings.get_string(key), {identity});
  if (!command || is_hadoop_class(*command, identity)) return std::nullopt;
  Program program{role, *command, split_command(*command)};
  if (program.arguments.empty()) throw mr::Error(std::format("-{} needs a command", role));
  return program;
}

/// `stream_name` is `map.input`, `map.output`, `reduce.input` or `reduce.output`.
Framing read_framing(const std::string& stream_name, const Configuration& settings) {
  const std::string kind =
      java::to_lower_case(settings.get_string("stream." + stream_name).value_or("text"));
  if (kind != "text" && kind != "keyonlytext")
    throw mr::Error(std::format("-io {} is not supported; use text or keyonlytext", kind));
  return {
      .separator = settings.get_string("stream." + stream_name + ".field.separator").value_or("\t"),
      .key_field_count = static_cast<std::size_t>(
          settings.get_integer("stream.num." + stream_name + ".key.fields", 1, 1)),
      .is_key_only = kind == "keyonlytext"};
}

Phase read_phase(const std::string& name, const Configuration& settings) {
  return {name,
          std::nullopt,
          read_framing(name + ".input", settings),
          read_framing(name + ".output", settings),
          settings.get_integer("mapreduce." + name + ".maxattempts", 4, 1),
          std::min<std::int64_t>(
              settings.get_integer("mapreduce." + name + ".failures.maxpercent", 0, 0), 100)};
}

InputFormat read_format(const mr::Arguments& arguments, const Configuration& settings) {
  InputFormat format;
  format.kind = static_cast<InputFormat::Kind>(
      choose_class("-inputformat", get_first_value(arguments, "-inputformat"),
                   {"TextInputFormat", "KeyValueTextInputFormat", "NLineInputFormat"}));
  const bool is_text = format.kind == InputFormat::text;
  if (is_text)
    format.delimiter = settings.get_string("textinputformat.record.delimiter").value_or("");
  format.key_value_framing.separator =
      settings.get_string("mapreduce.input.keyvaluelinerecordreader.key.value.separator")
          .value_or("\t")
          .substr(0, 1);
  if (const auto size =
          settings.get_integer("mapreduce.input.linerecordreader.line.maxlength", 0, 1))
    format.record_size_limit = size;
  format.sends_keys = !settings.get_bool(
      "stream.map.input.ignoreKey", is_text && !read_framing("map.input", settings).is_key_only);
  return format;
}

mr::PartOptions read_part_options(const mr::Arguments& arguments, const Configuration& settings) {
  mr::PartOptions options{.keeps_empty_parts = !arguments.has("-lazyOutput"),
                          .has_success_marker = settings.get_bool(
                              "mapreduce.fileoutputcommitter.marksuccessfuljobs", true)};
  if (!settings.get_bool("mapreduce.output.fileoutputformat.compress", false)) return options;
  using enum mr::Compression;
  constexpr std::array compressions{deflate, deflate, gzip, bzip2, zstd};
  options.compression = compressions.at(choose_class(
      "the codec", settings.get_string("mapreduce.output.fileoutputformat.compress.codec"),
      {"DefaultCodec", "DeflateCodec", "GzipCodec", "BZip2Codec", "ZStandardCodec"}));
  return options;
}

std::uint32_t read_reducer_count(const Configuration& settings) {
  const std::int64_t count = settings.get_integer("mapreduce.job.reduces", 1, 0);
  if (std::cmp_greater(count, mr::max_parts))
    throw mr::Error(std::format("a job can have up to {} reduce tasks", mr::max_parts));
  return static_cast<std::uint32_t>(count);
}

KeyFields make_key_fields(std::string_view options, const Configuration& settings) {
  return {options, settings.get_string("mapreduce.map.output.key.field.separator").value_or("\t")};
}

}  // namespace

Plan::Plan(const mr::Arguments& arguments, const Configuration& settings)
    : format(read_format(arguments, settings)),
      map(read_phase("map", settings)),
      reduce(read_phase("reduce", settings)),
      max_unique_values(settings.get_integer("aggregate.max.num.unique.values", INT64_MAX, 0)),
      reducer_count(read_reducer_count(settings)),
      partitioner(1, {}, make_key_fields("", settings)),
      comparator(make_key_fields("", settings)),
      parts(read_part_options(arguments, settings)),
      timeout(settings.get_integer("mapreduce.task.timeout", 0, 0)),
      fails_on_nonzero_exit(settings.get_bool("stream.non.zero.exit.is.failure", true)),
      min_records_for_early_exit(static_cast<std::uint64_t>(
          settings.get_integer("stream.minRecWrittenToEnableSkip_", INT64_MAX, 0))),
      reporter_prefix(settings.get_string("stream.stderr.reporter.prefix").value_or("reporter:")) {
  reject_unsupported(arguments, settings);
  map.program = read_program("mapper", arguments, settings);
  if (reducer_count != 0) {
    uses_aggregator = is_aggregate_reducer(arguments);
    if (!uses_aggregator) reduce.program = read_program("reducer", arguments, settings);
    if (!uses_aggregator && !has_offset_keys())
      combiner = read_program("combiner", arguments, settings);
    partitioner = choose_partitioner(settings);
    comparator = choose_comparator(settings);
    check_key_type(settings);
  }
  map.output.is_key_only &= map.program.has_value();
  output.separator =
      settings.get_string("mapreduce.output.textoutputformat.separator").value_or("\t");
  output.is_key_only = !uses_aggregator && (reduce.program ? reduce : map).output.is_key_only;
}

Partitioner Plan::choose_partitioner(const Configuration& settings) const {
  using enum Partitioner::Kind;
  if (choose_class("-partitioner", settings.get_string("mapred.partitioner.class"),
                   {"HashPartitioner", "KeyFieldBasedPartitioner"}) == 0)
    return {reducer_count, has_offset_keys() ? number_hash : text_hash, comparator};
  std::string options =
      settings.get_string("mapreduce.partition.keypartitioner.options").value_or("");
  if (const auto count = settings.get_integer("num.key.fields.for.partition", -1, 0); count >= 0)
    options = count == 0 ? "" : std::format("-k1,{}", count);
  return {reducer_count, Partitioner::Kind::key_fields, make_key_fields(options, settings)};
}

KeyFields Plan::choose_comparator(const Configuration& settings) const {
  const auto class_name = settings.get_string("mapreduce.job.output.key.comparator.class");
  const bool uses_key_fields = choose_class("the comparator", class_name,
                                            {"Text$Comparator", "KeyFieldBasedComparator"}) == 1;
  if (has_offset_keys()) {
    if (class_name) throw mr::Error("a comparator needs text keys, not offsets: add -mapper cat");
    return make_key_fields("-n", settings);
  }
  const auto options = settings.get_string("mapreduce.partition.keycomparator.options");
  return make_key_fields(uses_key_fields ? options.value_or("") : "", settings);
}

/// Hadoop fails a job whose identity mapper emits keys of a type other than the declared one.
void Plan::check_key_type(const Configuration& settings) const {
  if (map.program) return;
  bool expects_text =
      reduce.program || settings.get_string("stream.reduce.output") ||
      is_hadoop_class(settings.get_string("mapreduce.job.output.key.class").value_or(""), "Text");
  if (const auto declared = settings.get_string("mapreduce.map.output.key.class"))
    expects_text = is_hadoop_class(*declared, "Text");
  expects_text |= settings.get_string("stream.map.output").has_value();
  if (has_offset_keys() && (expects_text || uses_aggregator)) {
    throw mr::Error(
        "the identity mapper emits offsets as keys, but text keys are expected, so Hadoop "
        "fails this job too: add -mapper cat");
  }
  if (!has_offset_keys() && !expects_text) {
    throw mr::Error(
        "the identity mapper emits text keys, but offsets are expected, so Hadoop fails this "
        "job too: add -mapper cat");
  }
}

}  // namespace apps::streaming
