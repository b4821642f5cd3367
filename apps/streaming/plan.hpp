// The validated description of a Streaming job, derived from its flags and configuration.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "streaming/configuration.hpp"
#include "streaming/framing.hpp"
#include "streaming/key_fields.hpp"

namespace apps::streaming {

/// A mapper, combiner or reducer that is a command.
struct Program {
  std::string role;
  /// The unparsed command line.
  std::string command;
  std::vector<std::string> arguments;
  /// The executable's path, set by ship_files().
  std::string path{};
};

/// The map or the reduce side of a job.
struct Phase {
  /// `map` or `reduce`.
  std::string name;
  /// Empty for the identity mapper or reducer, and for `aggregate`.
  std::optional<Program> program;
  Framing input;
  Framing output;
  std::int64_t max_attempts = 0;
  std::int64_t max_failure_percent = 0;
};

struct InputFormat {
  enum Kind { text, key_value, n_lines };

  Kind kind = text;
  /// The record delimiter. If it is empty, records end at LF, CR or CRLF.
  std::string delimiter;
  Framing key_value_framing;
  /// Records of at least this many bytes, including the delimiter, are skipped.
  std::optional<std::uint64_t> record_size_limit;
  bool sends_keys = false;
};

struct Plan {
  /// Throws an Error that names any unsupported setting that would affect the output.
  Plan(const mr::Arguments& arguments, const Configuration& settings);

  InputFormat format;
  Phase map;
  Phase reduce;
  std::optional<Program> combiner;
  bool uses_aggregator = false;
  std::int64_t max_unique_values;
  std::uint32_t reducer_count = 0;
  Partitioner partitioner;
  /// If it has no ranges, keys are compared bytewise.
  KeyFields comparator;

  Framing output;
  mr::PartOptions parts;

  std::chrono::milliseconds timeout;
  bool fails_on_nonzero_exit;
  /// A mapper that has written this many records may exit without reading all its input.
  std::uint64_t min_records_for_early_exit;
  std::string reporter_prefix;

 private:
  bool has_offset_keys() const { return !map.program && format.kind != InputFormat::key_value; }
  Partitioner choose_partitioner(const Configuration& settings) const;
  KeyFields choose_comparator(const Configuration& settings) const;
  void check_key_type(const Configuration& settings) const;
};

}  // namespace apps::streaming
