// The report's charts. Their size on the page is bounded for any rank count.
#pragma once

#include <string>

#include "report/html.hpp"
#include "report/metrics.hpp"

namespace apps::report {

/// Renders the phases of each rank over time. A row that represents several ranks shows the one
/// with the least waiting time.
Html render_timeline_chart(const JobMetrics& job);

/// Renders a bar for each rank and a line at the mean. A bar that represents several ranks is solid
/// up to their minimum and pale up to their maximum.
Html render_balance_chart(const RankValues& metric, Phase color_phase,
                          std::string (*format)(double));

/// Renders the mean time per phase as a stacked bar. `length` is a fraction of the full width.
Html render_phase_bar(const PhaseSeconds& seconds, double length);

}  // namespace apps::report
