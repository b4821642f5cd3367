// The options that `join` and `aggregate` share.
#pragma once

#include <millrace/table.hpp>
#include <utility>

#include "commands.hpp"
#include "join_spec.hpp"

namespace apps {

inline mr::plan::Join::Type parse_join_type(const mr::Arguments& arguments) {
  using enum mr::plan::Join::Type;
  auto type = left;
  for (const auto& [option, option_type] : {std::pair("--inner", inner), std::pair("--semi", semi),
                                            std::pair("--anti", anti), std::pair("--full", full)}) {
    if (arguments.has(option) && std::exchange(type, option_type) != left)
      throw mr::UsageError("pass only one of --inner, --semi, --anti and --full");
  }
  return type;
}

/// Returns a scan of the input, followed by a join for each `--with`. A table option applies to
/// the table of the preceding `--with`, or to the input if there is none.
inline mr::LogicalPlan parse_join_options(const mr::Arguments& arguments) {
  using mr::plan::Join;
  const Join::Type type = parse_join_type(arguments);
  const auto strategy =
      arguments.has("--shuffle") ? Join::Strategy::shuffle : Join::Strategy::broadcast;
  mr::LogicalPlan plan;
  for (const auto& option : arguments.options) {
    if (option.name == "--with") {
      const JoinSpec spec = JoinSpec::parse(option.value);
      mr::plan::Scan table{spec.path};
      plan.operators.emplace_back(Join{std::move(table), spec.keys, "", type, strategy});
    }
    mr::plan::Scan& scan =
        plan.operators.empty() ? plan.scan : std::get<Join>(plan.operators.back()).table;
    mr::apply_table_option(scan.options, option);
  }
  return plan;
}

}  // namespace apps
