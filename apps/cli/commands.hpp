// The jobs of the `millrace` command. They use only the public API.
#pragma once

#include <millrace/millrace.hpp>

namespace apps {

namespace mr = millrace;

mr::Command wordcount_command();
mr::Command index_command();
mr::Command cat_command();
mr::Command schema_command();
mr::Command filter_command();
mr::Command join_command();
mr::Command sort_command();
mr::Command aggregate_command();

}  // namespace apps
