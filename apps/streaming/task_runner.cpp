#include "streaming/task_runner.hpp"

#include <filesystem>
#include <format>
#include <print>

namespace apps::streaming {

TaskRunner::TaskRunner(mr::Job& job, const Configuration& settings, const Plan& plan,
                       SymlinkMap links)
    : job_(job), settings_(settings), plan_(plan), links_(std::move(links)) {}

bool TaskRunner::run_map(const InputSplit& split, const std::function<void()>& attempt) {
  Configuration settings = settings_;
  settings.set("mapreduce.map.input.file",
               "file:" + std::filesystem::absolute(split.path).lexically_normal().string());
  settings.set("mapreduce.map.input.start", std::to_string(split.start));
  settings.set("mapreduce.map.input.length", std::to_string(split.length));
  const std::string input =
      std::format("{}, bytes {} to {}", split.path, split.start, split.start + split.length);
  return run_task(plan_.map, split.index, std::move(settings), input, attempt);
}

bool TaskRunner::run_reduce(std::size_t partition, const std::function<void()>& attempt) {
  const std::string input = std::format("partition {} of {}", partition, plan_.reducer_count);
  return run_task(plan_.reduce, partition, settings_, input, attempt);
}

bool TaskRunner::run_task(const Phase& phase, std::uint64_t task_index, Configuration settings,
                          const std::string& input, const std::function<void()>& attempt) {
  const bool is_map = &phase == &plan_.map;
  const bool has_commands = phase.program || (is_map && plan_.combiner);
  if (has_commands && !sandbox_) sandbox_.emplace(job_, links_);
  const std::string job_id = settings.get_string("mapreduce.job.id").value_or("");
  const std::string id =
      std::format("{}_{}_{:06}", job_id.substr(job_id.find('_')), phase.name.front(), task_index);
  settings.set("mapreduce.task.id", "task" + id);
  settings.set("mapreduce.task.partition", std::to_string(task_index));
  settings.set("mapreduce.task.ismap", is_map ? "true" : "false");

  std::string last_failure;
  for (std::int64_t attempt_number = 1;; ++attempt_number) {
    settings.set("mapreduce.task.attempt.id", std::format("attempt{}_{}", id, attempt_number - 1));
    if (has_commands) sandbox_->prepare_attempt(phase, settings);
    counters_.clear();
    ++job_.counter("Job Counters", std::format("Launched {} tasks", phase.name));
    try {
      attempt();
      break;
    } catch (const AttemptFailed& failure) {
      ++job_.counter("Job Counters", std::format("Failed {} tasks", phase.name));
      const std::string message =
          std::format("{} task {} failed (attempt {} of {}): {}", phase.name, task_index,
                      attempt_number, phase.max_attempts, failure.cause);
      const std::string details = "\n  input: " + input + failure.details;
      const bool is_last = attempt_number == phase.max_attempts;
      if (is_last && ++get_abandoned_counter(phase) > get_max_failures(phase))
        throw mr::Error(message + details);
      // Printed immediately, since the remaining attempts may be slow. Repeats are suppressed.
      if (std::exchange(last_failure, failure.cause + details) != failure.cause + details ||
          is_last)
        std::print(stderr, "millrace: {}{}\n", message, details);
      if (is_last) return false;
    }
  }
  if (has_commands) sandbox_->commit_side_files();
  for (const auto& [name, count] : counters_) job_.counter(name.first, name.second) += count;
  return true;
}

TaskProcess TaskRunner::start_process(const Program& program,
                                      TaskProcess::OutputCallback on_output) {
  return {job_, plan_, *sandbox_, program, counters_, std::move(on_output)};
}

void TaskRunner::check_failures() const {
  for (const Phase* const phase : {&plan_.map, &plan_.reduce}) {
    if (phase->max_failure_percent == 0) continue;
    const std::uint64_t count = job_.total(get_abandoned_counter(*phase));
    if (count <= get_max_failures(*phase)) continue;
    throw mr::Error(
        std::format("{0} {1} tasks failed, and mapreduce.{1}.failures.maxpercent allows {2}", count,
                    phase->name, get_max_failures(*phase)));
  }
}

mr::Counter& TaskRunner::get_abandoned_counter(const Phase& phase) const {
  return job_.counter("Job Counters", std::format("Abandoned {} tasks", phase.name));
}

std::uint64_t TaskRunner::get_max_failures(const Phase& phase) const {
  const std::uint64_t task_count = &phase == &plan_.map ? map_count_ : plan_.reducer_count;
  return task_count * static_cast<std::uint64_t>(phase.max_failure_percent) / 100;
}

}  // namespace apps::streaming
