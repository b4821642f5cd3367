#include "report/page.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <functional>
#include <set>

#include "report/advice.hpp"
#include "report/charts.hpp"
#include "report/html.hpp"
#include "report/style.hpp"

namespace apps::report {
namespace {

using Format = std::string (*)(double);

std::string get_job_name(const JobMetrics& job) {
  if (job.command.empty()) return "A job";
  std::string name = job.command.front().substr(job.command.front().rfind('/') + 1);
  if (name == "millrace" && job.command.size() > 1 && !job.command[1].starts_with('-'))
    name = job.command[1];
  return name;
}

/// Returns the command line with shell quoting.
std::string format_command(const JobMetrics& job) {
  std::string text;
  for (const std::string& word : job.command) {
    const bool is_plain =
        !word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()[]{}*?!") == std::string::npos;
    if (!text.empty()) text += ' ';
    text += is_plain ? word : std::format("'{}'", boost::replace_all_copy(word, "'", R"('\'')"));
  }
  return text;
}

Html render_tile(std::string_view name, const std::string& value, const std::string& detail) {
  return html("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>", name, value, detail);
}

Html render_tiles(const JobMetrics& job) {
  const std::size_t node_count = std::set(job.hosts.begin(), job.hosts.end()).size();
  const double input_bytes = job.get_counter("input", "bytes");
  // A resumed run reads only the input that its checkpoint does not cover.
  double bytes_read = job.stages.empty() ? input_bytes : 0;
  for (const Stage& stage : job.stages)
    bytes_read = std::min(input_bytes, bytes_read + stage.input_bytes.sum());
  const RankValues& shuffled = job.shuffled_bytes;
  const double spilled = job.spilled_bytes.sum();
  Html items = render_tile("Time", format_seconds(job.seconds),
                           format_quantity(job.rank_count, "rank") +
                               (node_count != 0 ? ", " + format_quantity(node_count, "node") : ""));
  items += render_tile(
      "Input", format_bytes(input_bytes),
      format_quantity(static_cast<std::size_t>(job.get_counter("input", "files")), "file") +
          (bytes_read > 0 ? ", " + format_bytes(bytes_read / job.seconds) + "/s" : ""));
  items += render_tile("Shuffled", format_bytes(shuffled.sum()),
                       spilled > 0 ? format_bytes(spilled) + " spilled" : "nothing spilled");
  items += render_tile(
      "Output", format_bytes(job.get_counter("output", "bytes")),
      job.stages.empty() ? "" : "after " + format_quantity(job.stages.back().last, "stage"));
  items +=
      render_tile("Peak memory", format_bytes(job.peak_bytes.max()),
                  "budget " + format_bytes(job.budget_bytes.values[job.peak_bytes.get_max_rank()]) +
                      " per rank");
  return html(R"(<dl class="tiles">{}</dl>)", items);
}

Html render_advice_section(const JobMetrics& job) {
  Html cards;
  for (const Advice& advice : generate_advice(job)) {
    cards += html(R"(<li><h3>{}</h3><p>{}</p><p class="remedy">{}</p></li>)", advice.title,
                  advice.finding, advice.remedy);
  }
  return html(R"(<section id="advice"><h2>Advice</h2>{}</section>)",
              cards.markup.empty()
                  ? html(R"(<p class="ok">These metrics show no performance problem.</p>)")
                  : html("<ul>{}</ul>", cards));
}

Html render_swatch(std::size_t phase) {
  return html(R"(<i class="swatch {0}"></i>{0})", millrace::phase_names[phase]);
}

Html render_timeline_section(const JobMetrics& job) {
  if (job.timelines.empty()) {
    return html(R"(<section id="timeline"><h2>Timeline</h2><p class="hint">The release that ran )"
                "this job recorded no timeline, stages or keys.</p></section>");
  }
  Html legend;
  double total_seconds = 0;
  for (const RankValues& phase : job.phase_seconds.by_phase) total_seconds += phase.sum();
  for (std::size_t phase = 0; phase < phase_count; ++phase) {
    if (const double seconds = job.phase_seconds.by_phase[phase].sum();
        seconds >= total_seconds / 1000)
      legend += html("<li>{} <b>{}</b></li>", render_swatch(phase),
                     format_percent(seconds, total_seconds));
  }
  return html(R"(<section id="timeline"><h2>Timeline</h2><ul class="legend">{}</ul>)"
              R"(<div class="wide">{}</div></section>)",
              legend, render_timeline_chart(job));
}

Html render_balance(std::string_view title, const RankValues& metric, Phase color_phase,
                    Format format) {
  if (metric.sum() == 0) return {};
  return html(
      R"(<figure><figcaption><h4>{}</h4><span>the maximum is {:.2f} times the mean (dashed)</span>)"
      "</figcaption>{}</figure>",
      title, divide_or_zero(metric.max(), metric.mean()),
      render_balance_chart(metric, color_phase, format));
}

Html render_distribution_row(const Html& name, const RankValues& metric, Format format) {
  return html("<tr><th>{}<td>{}<td>{}<td>{}<td>{}", name, format(metric.min()),
              format(metric.median()), format(metric.max()), metric.get_max_rank());
}

Html render_distribution_table(const Stage& stage) {
  Html rows;
  const double min_shown_seconds = stage.get_duration() / 1000;
  for (std::size_t phase = 0; phase < phase_count; ++phase) {
    if (const RankValues& seconds = stage.seconds.by_phase[phase];
        seconds.max() > min_shown_seconds)
      rows += render_distribution_row(render_swatch(phase), seconds, format_seconds);
  }
  for (const auto& [name, bytes] :
       {std::pair("input", &stage.input_bytes), std::pair("to the shuffle", &stage.mapped_bytes),
        std::pair("from the shuffle", &stage.reduced_bytes),
        std::pair("spilled", &stage.spilled_bytes), std::pair("peak memory", &stage.peak_bytes)})
    if (bytes->max() > 0) rows += render_distribution_row(html("{}", name), *bytes, format_bytes);
  return html(
      "<figure><figcaption><h4>Across the ranks</h4></figcaption><table><thead><tr><th>"
      "<td>min<td>median<td>max<td>on rank<tbody>{}</table></figure>",
      rows);
}

Html format_key(const Key& key) {
  if (!key.text) return html("<em>redacted</em>");
  return key.text->empty() ? html("<em>empty</em>") : format_code(*key.text);
}

Html render_keys_table(const Stage& stage) {
  if (!stage.keys || stage.keys->heaviest.empty()) return {};
  const Keys& keys = *stage.keys;
  const std::string stage_suffix =
      stage.first == stage.last ? "" : std::format(" in stage {}", keys.stage);
  const bool is_uniform =
      keys.count > 100 && keys.heaviest.front().weight < 2 * keys.total_weight / keys.count;
  if (is_uniform) {
    return html(R"(<figure><figcaption><h4>Heaviest keys</h4></figcaption><p class="hint">None of )"
                "the {} keys{} has twice the mean weight.</p></figure>",
                format_count(keys.count), stage_suffix);
  }
  Html rows;
  for (const Key& key : keys.heaviest) {
    rows += html(R"(<tr><th title="{}">{}<td>{}<td><span class="strip"><i class="reduce" )"
                 R"(style="width:{:.1f}%"></i></span><td>{}<td>{})",
                 key.text.value_or("Run with --report-keys to show keys"), format_key(key),
                 keys.weight_unit == "bytes" ? format_bytes(key.weight) : format_count(key.weight),
                 100 * divide_or_zero(key.weight, keys.heaviest.front().weight),
                 format_percent(key.weight, keys.total_weight), key.rank);
  }
  return html(R"(<figure><figcaption><h4>Heaviest keys</h4><span>of {}{}</span></figcaption>)"
              R"(<table class="keys"><thead><tr><th>key<td>{}<td><td>percent<td>rank<tbody>{})"
              "</table></figure>",
              format_count(keys.count), stage_suffix, keys.weight_unit, rows);
}

Html render_stages_section(const JobMetrics& job) {
  if (job.stages.empty()) {
    return html(
        R"(<section id="stages"><h2>Balance</h2><div class="pair">{}{}</div></section>)",
        render_balance("Lines mapped", job.lines, Phase::map, format_count),
        render_balance("Shuffle balance", job.shuffled_bytes, Phase::shuffle, format_bytes));
  }
  const Stage& longest = *std::ranges::max_element(job.stages, {}, &Stage::get_duration);
  const double longest_seconds = longest.get_duration();
  Html stages;
  for (const Stage& stage : job.stages) {
    const double seconds = stage.get_duration();
    const bool is_open =
        &stage == &longest || (job.stages.size() <= 3 && seconds > job.seconds / 10);
    stages += html(
        R"(<details{}><summary><h3>{}</h3>{}<span>{}</span></summary><div class="pair">{}{}{}{})"
        "</div></details>",
        is_open ? " open" : "", stage.get_name(),
        render_phase_bar(stage.seconds, divide_or_zero(seconds, longest_seconds)),
        format_seconds(seconds),
        render_balance("Shuffle balance", stage.reduced_bytes, Phase::shuffle, format_bytes),
        stage.input_bytes.sum() > 0
            ? render_balance("Input mapped", stage.input_bytes, Phase::map, format_bytes)
            : render_balance("Sent to the shuffle", stage.mapped_bytes, Phase::map, format_bytes),
        render_keys_table(stage), render_distribution_table(stage));
  }
  return html(R"(<section id="stages"><h2>Stages</h2>{}</section>)", stages);
}

Html render_counters_section(const JobMetrics& job) {
  Html rows;
  for (const Counter& counter : job.counters) {
    const bool is_negative = static_cast<std::int64_t>(counter.count) < 0;
    rows += html(R"(<tr><th><bdi class="hint">{}</bdi> <bdi>{}</bdi><td>{})", counter.group,
                 counter.name,
                 is_negative ? '-' + format_count(-counter.count) : format_count(counter.count));
  }
  Html notes;
  for (const std::string& note : job.notes) notes += html("<li>{}</li>", note);
  if (!job.notes.empty())
    notes = html(R"(<section id="notes"><h2>Notes</h2><ul>{}</ul></section>)", notes);
  return html(R"(<div class="pair"><section id="counters"><h2>Counters</h2><table>{}</table>)"
              "</section>{}</div>",
              rows, notes);
}

Html render_ranks_section(const JobMetrics& job) {
  Html head;
  std::vector<std::function<std::string(std::size_t)>> cells;
  const auto add_column = [&](std::string_view name, const RankValues& metric, Format format) {
    if (metric.max() == 0) return;
    head += html("<td>{}", name);
    cells.emplace_back([&metric, format](std::size_t rank) { return format(metric.values[rank]); });
  };
  if (!job.hosts.empty()) {
    head += html("<td>node");
    cells.emplace_back([&](std::size_t rank) { return job.hosts[rank]; });
  }
  for (const Phase phase : {Phase::map, Phase::shuffle, Phase::reduce, Phase::waiting})
    add_column(millrace::phase_names[get_index(phase)], job.phase_seconds[phase], format_seconds);
  add_column("lines", job.lines, format_count);
  add_column("reduced", job.shuffled_bytes, format_bytes);
  add_column("spilled", job.spilled_bytes, format_bytes);
  add_column("peak memory", job.peak_bytes, format_bytes);
  Html rows;
  for (std::size_t rank = 0; rank < job.rank_count; ++rank) {
    rows += html("<tr><th>{}", rank);
    for (const auto& cell : cells) rows += html("<td>{}", cell(rank));
  }
  return html(R"(<section id="ranks"><h2>Ranks</h2><details{}><summary><h3>{}</h3></summary>)"
              R"(<div class="wide long"><table><thead><tr><th>rank{}<tbody>{}</table></div>)"
              "</details></section>",
              job.rank_count <= 16 ? " open" : "", format_quantity(job.rank_count, "rank"), head,
              rows);
}

}  // namespace

std::string render_page(const JobMetrics& job) {
  return html(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} · Millrace report</title>
<style>{1}</style>
<main>
<header><p class="hint">Millrace report</p><h1>{0}</h1><pre id="command">{2}</pre></header>
{3}
{4}
{5}
{6}
{7}
{8}
</main>
</html>
)",
              get_job_name(job), Html{std::string(style_sheet)}, format_command(job),
              render_tiles(job), render_advice_section(job), render_timeline_section(job),
              render_stages_section(job), render_counters_section(job), render_ranks_section(job))
      .markup;
}

}  // namespace apps::report
