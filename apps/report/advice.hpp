// Diagnoses performance problems from a job's metrics.
#pragma once

#include <string>
#include <vector>

#include "report/html.hpp"
#include "report/metrics.hpp"

namespace apps::report {

struct Advice {
  std::string title;
  /// The evidence in the metrics.
  Html finding;
  Html remedy;
};

/// Returns at most one item for each kind of problem. Insignificant problems are omitted.
std::vector<Advice> generate_advice(const JobMetrics& job);

}  // namespace apps::report
