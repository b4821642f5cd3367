// LIKE and the regular expression functions.
#include <re2/re2.h>

#include <array>
#include <format>
#include <memory>

#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"
#include "millrace/table/expression/utf8.hpp"

namespace millrace::expression {
namespace {

/// Backtracks only to the last `%`, so the time is at most the product of the two sizes.
bool matches_like(std::string_view text, std::string_view pattern, std::optional<char> escape) {
  std::optional<std::string_view> retry_pattern;
  std::string_view retry_text;
  const auto skip_character = [](std::string_view& view) {
    view.remove_prefix(std::max(get_prefix_size(view, 1), 1UZ));
  };
  while (!text.empty()) {
    const bool is_escaped = pattern.size() > 1 && pattern.front() == escape;
    if (!is_escaped && pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry_pattern = pattern;
      retry_text = text;
    } else if (!is_escaped && pattern.starts_with('_')) {
      pattern.remove_prefix(1);
      skip_character(text);
    } else if (!pattern.empty() && pattern[is_escaped ? 1 : 0] == text.front()) {
      pattern.remove_prefix(is_escaped ? 2 : 1);
      text.remove_prefix(1);
    } else if (retry_pattern) {
      skip_character(retry_text);
      text = retry_text;
      pattern = *retry_pattern;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%') == std::string_view::npos;
}

/// Returns a kernel for the patterns `%TEXT%`, `TEXT%`, `%TEXT` and `TEXT`, or an empty one.
Kernel find_substring_kernel(std::string_view pattern) {
  const bool has_any_prefix = pattern.starts_with('%');
  pattern.remove_prefix(has_any_prefix ? 1 : 0);
  const bool has_any_suffix = pattern.ends_with('%');
  pattern.remove_suffix(has_any_suffix ? 1 : 0);
  if (pattern.find_first_of("%_") != std::string_view::npos) return {};
  return make_kernel<std::string_view>([=](Cursor, std::string_view text) {
    if (has_any_prefix) return has_any_suffix ? text.contains(pattern) : text.ends_with(pattern);
    return has_any_suffix ? text.starts_with(pattern) : text == pattern;
  });
}

Operand compile_like(Builder& builder, const Operands& operands) {
  Operands arguments{require_string(builder, operands[0]), require_string(builder, operands[1])};
  std::optional<char> escape;
  if (operands.size() == 3) {
    const std::string_view text = require_string_constant(builder, operands[2], "ESCAPE");
    if (text.size() != 1) builder.reject_call("ESCAPE must be one ASCII character");
    escape = text.front();
    arguments.push_back(operands[2]);
  }
  Kernel kernel;
  if (!escape && arguments[1]->is_valid_constant())
    kernel = find_substring_kernel(arguments[1]->get_constant<std::string_view>());
  if (!kernel) {
    kernel = make_kernel<std::string_view, std::string_view>(
        [escape](Cursor, std::string_view text, std::string_view pattern) {
          return matches_like(text, pattern, escape);
        });
  }
  return builder.add_operation("like", DataType::boolean, std::move(arguments), std::move(kernel));
}

Operand compile_ilike(Builder& builder, const Operands& operands) {
  Operands lowered;
  for (const Operand operand : operands) lowered.push_back(compile_lower(builder, {operand}));
  return compile_like(builder, lowered);
}

/// Compiles the pattern in `operands[1]`, with the flags at `flags_index` if that exists.
std::shared_ptr<const RE2> compile_regex(Builder& builder, const Operands& operands,
                                         std::size_t flags_index) {
  RE2::Options options(RE2::Quiet);
  if (flags_index < operands.size()) {
    for (const char flag : require_string_constant(builder, operands[flags_index], "the flags")) {
      if (flag != 'i' && flag != 'c' && flag != 's')
        builder.reject_call("the flags of a regular expression are i, c and s");
      if (flag == 's') options.set_dot_nl(true);
      if (flag != 's') options.set_case_sensitive(flag == 'c');
    }
  }
  const std::string pattern(require_string_constant(builder, operands[1], "the pattern"));
  auto regex = std::make_shared<const RE2>(pattern, options);
  if (!regex->ok()) builder.reject_call("invalid regular expression: " + regex->error());
  return regex;
}

Operands convert_subject(Builder& builder, Operands operands) {
  operands.front() = require_string(builder, operands.front());
  return operands;
}

Operand compile_regexp_matches(Builder& builder, const Operands& operands) {
  return builder.add_operation(
      "regexp_matches", DataType::boolean, convert_subject(builder, operands),
      make_kernel<std::string_view>(
          [regex = compile_regex(builder, operands, 2)](Cursor, std::string_view text) {
            return regex->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                                nullptr, 0);
          }));
}

Operand compile_regexp_extract(Builder& builder, const Operands& operands) {
  constexpr int max_group = 9;
  const Operand index = operands.size() > 2 ? require_integer(builder, operands[2])
                                            : builder.add_constant(std::int64_t{0});
  const std::int64_t group = index->is_valid_constant() ? index->get_constant<std::int64_t>() : -1;
  if (group < 0 || group > max_group)
    builder.reject_call(std::format("the group must be a literal from 0 to {}", max_group));
  return builder.add_operation(
      "regexp_extract", DataType::string, convert_subject(builder, operands),
      make_kernel<std::string_view>([regex = compile_regex(builder, operands, 3), group](
                                        Cursor, std::string_view text) -> std::string_view {
        std::array<re2::StringPiece, max_group + 1> groups;
        if (!regex->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                          groups.data(), static_cast<int>(group) + 1))
          return {};
        const re2::StringPiece match = groups[static_cast<std::size_t>(group)];
        return {match.data(), match.size()};
      }));
}

}  // namespace

std::span<const Function> get_pattern_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"like", 2, 3, compile_like},
      {"ilike", 2, 3, compile_ilike},
      {"regexp_matches", 2, 3, compile_regexp_matches},
      {"regexp_extract", 2, 4, compile_regexp_extract},
  });
  return functions;
}

}  // namespace millrace::expression
