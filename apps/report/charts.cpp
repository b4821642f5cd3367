#include "report/charts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

namespace apps::report {
namespace {

using millrace::phase_names;

/// The timeline's width in SVG units; each unit is one column.
constexpr std::size_t column_count = 960;
constexpr double label_width = 92;
constexpr double right_margin = 4;
/// A block of columns with more than `max_phase_changes` phase changes shows only the proportion of
/// each phase, since their order would be illegible.
constexpr std::size_t block_columns = 40;
constexpr std::size_t max_phase_changes = 7;
constexpr std::size_t max_labelled_rows = 32;
constexpr std::size_t max_rows = 128;
constexpr std::size_t max_bars = 112;

/// Rounds `minimum` up to 1, 2 or 5 times a power of ten.
double round_step(double minimum) {
  const double power = std::pow(10, std::floor(std::log10(minimum)));
  for (const double factor : {1, 2, 5})
    if (factor * power >= minimum) return factor * power;
  return 10 * power;
}

/// The ranks in [begin, end), which are drawn as one row or bar.
struct Band {
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::vector<Band> make_bands(std::size_t rank_count, std::size_t max_count) {
  const std::size_t size = (rank_count - 1) / max_count + 1;
  std::vector<Band> bands;
  for (std::size_t begin = 0; begin < rank_count; begin += size)
    bands.push_back({begin, std::min(begin + size, rank_count)});
  return bands;
}

std::span<const double> slice_band(const RankValues& metric, Band band) {
  return std::span(metric.values).subspan(band.begin, band.end - band.begin);
}

std::size_t get_rank_label_step(std::size_t rank_count, double max_labels) {
  return static_cast<std::size_t>(
      round_step(std::max(1.0, static_cast<double>(rank_count) / max_labels)));
}

/// Whether a block with more than `max_phase_changes` phase changes starts at column `x`.
bool is_dense_block(std::span<const std::size_t> phases, std::size_t x) {
  if (x % block_columns != 0) return false;
  std::size_t changes = 0;
  for (std::size_t i = x + 1; i < x + block_columns; ++i)
    changes += phases[i] != phases[i - 1] ? 1U : 0U;
  return changes > max_phase_changes;
}

/// Appends the sections of a timeline from top to bottom.
class TimelineBuilder {
 public:
  explicit TimelineBuilder(const JobMetrics& job) : job_(job) {}

  void add_stage_names() {
    if (job_.stages.size() < 2) return;
    for (std::size_t i = 0; i < job_.stages.size(); ++i) {
      const Stage& stage = job_.stages[i];
      const double left = to_x(stage.start_seconds);
      const double width =
          to_x(i + 1 < job_.stages.size() ? job_.stages[i + 1].start_seconds : job_.seconds) - left;
      std::string name = stage.get_name();
      name.erase(0, name.find(' ') + 1);
      const bool fits = 7 * static_cast<double>(name.size()) + 4 < width;
      svg_ += html(R"(<g><title>{}</title><rect class="stage" x="{:.1f}" y="{}" width="{:.1f}" )"
                   R"(height="18"/><text x="{:.1f}" y="{}">{}</text></g>)",
                   stage.get_name(), left, y_, std::max(width - 1, 0.5), left + 4, y_ + 13,
                   fits ? name : "");
    }
    add_label("stage", y_ + 9);
    y_ += 24;
  }

  /// Adds a stacked area chart of the fraction of ranks in each phase.
  void add_overview() {
    constexpr double height = 90;
    std::vector<std::array<double, phase_count>> counts(column_count);
    for (std::size_t rank = 0; rank < job_.rank_count; ++rank) {
      const std::vector<std::size_t> phases = sample_phases(rank);
      for (std::size_t x = 0; x < column_count; ++x) ++counts[x][phases[x]];
    }
    for (auto& count : counts) std::partial_sum(count.begin(), count.end(), count.begin());
    for (std::size_t phase = phase_count; phase-- > 0;) {
      std::string outline;
      for (std::size_t x = 0; x < column_count; ++x) {
        if (x > 0 && counts[x][phase] == counts[x - 1][phase]) continue;
        const double fraction = counts[x][phase] / static_cast<double>(job_.rank_count);
        outline += std::format("H{}V{:.1f}", x, y_ + height * (1 - fraction));
      }
      svg_ += html(R"(<path class="{0}" d="M0 {1}{2}H{3}V{1}z"/>)", phase_names[phase], y_ + height,
                   outline, column_count);
    }
    add_label("all ranks", y_ + height / 2);
    y_ += height + 10;
  }

  void add_labelled_row(std::size_t rank, const std::string& label, double height) {
    std::string times = std::format("Rank {} on {}", rank, job_.hosts[rank]);
    for (std::size_t phase = 0; phase < phase_count; ++phase) {
      if (const double seconds = job_.phase_seconds.by_phase[phase].values[rank]; seconds > 0)
        times += std::format(" · {} {}", phase_names[phase], format_seconds(seconds));
    }
    svg_ += html(R"(<g class="row"><title>{}</title>{}</g>)", times, render_row(rank, height - 3));
    add_label(label, y_ + (height - 3) / 2);
    y_ += height;
  }

  void add_bands() {
    const std::vector<Band> bands = make_bands(job_.rank_count, max_rows);
    const double top = y_ += 7;
    const double height = std::floor(std::min(6.0, 384.0 / static_cast<double>(bands.size())));
    for (const Band band : bands) {
      const auto waits = slice_band(job_.phase_seconds[Phase::waiting], band);
      const std::size_t rank =
          band.begin + static_cast<std::size_t>(std::ranges::min_element(waits) - waits.begin());
      svg_ += html(R"(<g class="row"><title>Rank {} on {}</title>{}</g>)", rank, job_.hosts[rank],
                   render_row(rank, height));
      y_ += height;
    }
    ranks_per_row_ = bands.front().end;
    const double per_rank = height / static_cast<double>(ranks_per_row_);
    for (std::size_t rank = 0; rank < job_.rank_count;
         rank += get_rank_label_step(job_.rank_count, 10))
      add_label("rank " + format_count(rank), top + 3 + static_cast<double>(rank) * per_rank);
    y_ += 3;
  }

  void add_time_axis() {
    auto [unit, name] = std::pair(1.0, "s");
    if (job_.seconds < 1) std::tie(unit, name) = std::pair(0.001, "ms");
    if (job_.seconds > 300) std::tie(unit, name) = std::pair(60, "min");
    if (job_.seconds > 18'000) std::tie(unit, name) = std::pair(3600, "h");
    const double step = round_step(job_.seconds / unit / 10);
    for (int tick = 0; to_x(tick * step * unit) < column_count - 20; ++tick) {
      svg_ += html(R"(<path class="tick" d="M{0:.1f} {1}v5"/>)"
                   R"(<text x="{0:.1f}" y="{2}" text-anchor="middle">{3:g} {4}</text>)",
                   to_x(tick * step * unit), y_, y_ + 18, tick * step, name);
    }
    y_ += 24;
  }

  Html finish() const {
    std::string hint =
        has_dense_blocks_
            ? "Where phases change too often to draw in order, their proportions are shown. "
            : "";
    if (ranks_per_row_ > 1) {
      hint += std::format(
          "Each thin row represents {} ranks, and shows the one with the least waiting time.",
          ranks_per_row_);
    }
    return html(
        R"(<svg class="timeline" role="img" aria-label="The phases of each rank over time" )"
        R"(viewBox="{} 0 {} {}">{}</svg><p class="hint">{}</p>)",
        -label_width, label_width + column_count + right_margin, y_, svg_, hint);
  }

 private:
  double to_x(double seconds) const { return std::min(seconds / job_.seconds, 1.0) * column_count; }

  /// Returns the phase index of `rank` for each column.
  std::vector<std::size_t> sample_phases(std::size_t rank) const {
    std::vector<std::size_t> phases;
    for (const Span& span : job_.timelines[rank])
      phases.resize(static_cast<std::size_t>(std::round(to_x(span.end_seconds))),
                    get_index(span.phase));
    // All ranks finish together, but each records its last time slot slightly earlier.
    phases.resize(column_count, get_index(Phase::waiting));
    return phases;
  }

  Html render_row(std::size_t rank, double height) {
    const std::vector<std::size_t> phases = sample_phases(rank);
    std::array<std::string, phase_count> outlines;
    const auto add = [&](std::size_t phase, std::size_t begin, std::size_t end, double top,
                         double size) {
      outlines[phase] += std::format("M{0} {2:.5g}H{1}v{3:.3g}H{0}z", begin, end, top, size);
    };
    for (std::size_t begin = 0, end = 0; begin < column_count; begin = end) {
      if (!is_dense_block(phases, begin)) {
        for (++end;
             end < column_count && phases[end] == phases[begin] && !is_dense_block(phases, end);)
          ++end;
        add(phases[begin], begin, end, y_, height);
        continue;
      }
      has_dense_blocks_ = true;
      end += block_columns;
      const auto block = std::span(phases).subspan(begin, block_columns);
      const double step = height / block_columns;
      std::size_t before = 0;
      for (std::size_t phase = 0; phase < phase_count; ++phase) {
        const auto count = static_cast<std::size_t>(std::ranges::count(block, phase));
        if (count == 0) continue;
        const std::size_t after = before + count;
        if (height < 10) {
          add(phase, begin + before, begin + after, y_, height);
        } else {
          add(phase, begin, end, y_ + height - step * static_cast<double>(after),
              step * static_cast<double>(count));
        }
        before = after;
      }
    }
    Html paths;
    for (std::size_t phase = 0; phase < phase_count; ++phase) {
      if (!outlines[phase].empty())
        paths += html(R"(<path class="{}" d="{}"/>)", phase_names[phase], outlines[phase]);
    }
    return paths;
  }

  void add_label(const std::string& text, double middle) {
    svg_ += html(R"(<text x="-8" y="{:.1f}" text-anchor="end">{}</text>)", middle + 4, text);
  }

  const JobMetrics& job_;
  Html svg_;
  double y_ = 0;
  std::size_t ranks_per_row_ = 1;
  bool has_dense_blocks_ = false;
};

}  // namespace

Html render_timeline_chart(const JobMetrics& job) {
  TimelineBuilder builder(job);
  builder.add_stage_names();
  if (job.rank_count <= max_labelled_rows) {
    for (std::size_t rank = 0; rank < job.rank_count; ++rank)
      builder.add_labelled_row(rank, "rank " + format_count(rank), job.rank_count <= 8 ? 34 : 18);
  } else {
    const std::vector<double>& waits = job.phase_seconds[Phase::waiting].values;
    const auto [minimum, maximum] = std::ranges::minmax_element(waits);
    const auto busiest = static_cast<std::size_t>(minimum - waits.begin());
    const auto most_idle = static_cast<std::size_t>(maximum - waits.begin());
    builder.add_overview();
    builder.add_labelled_row(busiest, "busiest: " + format_count(busiest), 18);
    builder.add_labelled_row(most_idle, "idlest: " + format_count(most_idle), 18);
    builder.add_bands();
  }
  builder.add_time_axis();
  return builder.finish();
}

Html render_balance_chart(const RankValues& metric, Phase color_phase,
                          std::string (*format)(double)) {
  constexpr double width = 448;
  constexpr double height = 130;
  const std::size_t rank_count = metric.values.size();
  const std::vector<Band> bands = make_bands(rank_count, max_bars);
  const double pitch = width / static_cast<double>(bands.size());
  const double gap = pitch > 8 ? pitch / 5 : 0;
  const auto to_y = [&](double value) {
    return height * (1 - divide_or_zero(value, metric.max()));
  };

  Html svg;
  double x = gap / 2;
  for (const Band band : bands) {
    const auto [minimum, maximum] = std::ranges::minmax(slice_band(metric, band));
    const auto render_bar = [&](double value, std::string_view kind) {
      return html(R"(<rect class="{} {}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                  phase_names[get_index(color_phase)], kind, x, to_y(value), pitch - gap,
                  height - to_y(value));
    };
    svg += band.end - band.begin == 1
               ? html("<g><title>Rank {}: {}</title>{}</g>", band.begin, format(maximum),
                      render_bar(maximum, "bar"))
               : html("<g><title>Ranks {}–{}: {} to {}</title>{}{}</g>", band.begin, band.end - 1,
                      format(minimum), format(maximum), render_bar(maximum, "pale"),
                      render_bar(minimum, "bar"));
    x += pitch;
  }
  const double per_rank = pitch / static_cast<double>(bands.front().end);
  for (std::size_t rank = 0; rank < rank_count;
       rank += get_rank_label_step(rank_count, rank_count <= 16 ? 16 : 8)) {
    svg += html(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
                (static_cast<double>(rank) + 0.5) * per_rank, height + 16, format_count(rank));
  }
  const double mean_y = to_y(metric.mean());
  if (mean_y > 14)
    svg += html(R"(<text x="-8" y="4" text-anchor="end">{}</text>)", format(metric.max()));
  return html(R"(<svg class="balance" role="img" aria-label="A bar for each rank" )"
              R"(viewBox="-76 -10 {0} {1}">{2}<path class="tick" d="M0 {3}H{4}"/>)"
              R"(<path class="mean" d="M-4 {5:.1f}H{4}"><title>The mean</title></path>)"
              R"(<text x="-8" y="{6:.1f}" text-anchor="end">{7}</text>)"
              R"(<text x="-16" y="{8}" text-anchor="end">rank</text></svg>)",
              width + 88, height + 32, svg, height, width, mean_y, mean_y + 4,
              format(metric.mean()), height + 16);
}

Html render_phase_bar(const PhaseSeconds& seconds, double length) {
  Html parts;
  double total_seconds = 0;
  for (const RankValues& phase : seconds.by_phase) total_seconds += phase.mean();
  for (std::size_t phase = 0; phase < phase_count; ++phase) {
    const double mean = seconds.by_phase[phase].mean();
    if (mean == 0) continue;
    parts +=
        html(R"(<i class="{0}" style="width:{1:.2f}%" title="{0} {2}"></i>)", phase_names[phase],
             100 * length * divide_or_zero(mean, total_seconds), format_seconds(mean));
  }
  return html(R"(<span class="strip">{}</span>)", parts);
}

}  // namespace apps::report
