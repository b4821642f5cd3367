// The Hadoop configuration properties of a Streaming job.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "streaming/millrace_api.hpp"

namespace apps::streaming {

/// A key may be set by its deprecated or its current name. The getters take the current name.
class Configuration {
 public:
  using Values = std::map<std::string, std::string>;

  /// Collective. Precedence, in increasing order: defaults, `-conf` files, `-D`, other flags.
  explicit Configuration(const mr::Job& job);

  void set(const std::string& key, std::string value);

  /// Returns the value with each `${key}` expanded, or nullopt if it is unset or empty.
  std::optional<std::string> get_string(const std::string& key) const;
  /// Throws if the value is not an integer or is less than `minimum`.
  std::int64_t get_integer(const std::string& key, std::int64_t default_value,
                           std::int64_t minimum) const;
  bool get_bool(const std::string& key, bool default_value) const;

  /// Returns all properties, expanded, under both their current and their deprecated keys.
  Values get_all() const;

 private:
  void apply_assignments(const std::vector<std::string>& assignments);
  void apply_flags(const mr::Arguments& arguments);
  std::string expand_variables(std::string value) const;
  std::optional<std::string> find_variable(const std::string& name) const;

  Values values_;
};

/// Splits `text` at each of the `separators` characters, and omits empty strings.
std::vector<std::string> split_words(std::string_view text, std::string_view separators);

}  // namespace apps::streaming
