// `millrace streaming`: runs Hadoop Streaming jobs on Millrace's shuffle.
#pragma once

#include <millrace/millrace.hpp>

namespace apps {

millrace::Command streaming_command();

}  // namespace apps
