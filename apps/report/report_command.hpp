// `millrace report`: renders the `_report.json` of a finished job as an HTML page.
#pragma once

#include <millrace/millrace.hpp>

namespace apps {

millrace::Command report_command();

}  // namespace apps
