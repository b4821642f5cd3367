// Renders a job's metrics as an HTML page.
#pragma once

#include <string>

#include "report/metrics.hpp"

namespace apps::report {

/// The page is self-contained: it has no scripts and no external references.
std::string render_page(const JobMetrics& job);

}  // namespace apps::report
