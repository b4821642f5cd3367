#include "millrace/api/run.hpp"

#include <chrono>
#include <cstdio>
#include <new>
#include <optional>
#include <print>

#include "millrace/api/job_output.hpp"
#include "millrace/embed.hpp"
#include "millrace/mpi/environment.hpp"
#include "millrace/mpi/mpi_handle.hpp"
#include "millrace/os/signals.hpp"
#include "millrace/runtime/cache/broadcast_cache.hpp"
#include "millrace/runtime/context.hpp"
#include "millrace/storage/scratch_directory.hpp"

namespace millrace {
namespace {

void print_failure(const JobResult& result) {
  std::print(stderr, "millrace: {}\n", result.message);
}

JobResult catch_failure(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const PeerFailed&) {
    return {};
  } catch (const Error& error) {
    return {error.status(), error.what()};
  } catch (const std::bad_alloc&) {
    return {1, "out of memory"};
  } catch (const std::exception& error) {
    return {1, error.what()};
  } catch (...) {
    return {1, "the job threw something that is not a std::exception"};
  }
}

/// One job on one communicator, from the creation of its Context to the commit or the failure.
class JobRunner {
 public:
  /// `command_line` is only recorded in the report.
  JobRunner(Communicator& communicator, std::vector<std::string> command_line)
      : communicator_(communicator), command_line_(std::move(command_line)) {}

  /// Collective: calls `work`, which should call run_job(), and returns the same result on all
  /// ranks. Aborts all processes if this rank failed and another is unresponsive.
  JobResult supervise(const std::function<void()>& work) {
    const JobResult local_result = catch_failure(work);
    if (context_) context_->get_monitor().hide_progress();
    if (const auto result = communicator_.finish(local_result)) return *result;
    if (context_) discard_outputs(*context_);
    print_failure(local_result);
    Communicator::abort(local_result.status);
  }

  /// Collective. See Context for `options_digest`.
  void run_job(const std::function<void(Job&)>& body, JobConfig config, const Arguments& arguments,
               std::optional<std::uint64_t> options_digest) {
    if (!options_digest) config.quiet = true;
    Context& context = context_.emplace(communicator_, std::move(config), options_digest);
    remove_abandoned_scratch_directories(context.get_scratch_space());
    context.get_monitor().enter(Phase::cache);
    BroadcastCache cache(context);
    Job job(context, cache, arguments);
    context.get_monitor().enter(Phase::program);
    body(job);
    commit_job(context, command_line_, start_time_);
  }

  /// Collective: runs the command of `request`, or prints its text.
  void run_request(const Request& request, bool is_embedded) {
    if (request.command == nullptr) {
      if (communicator_.is_root()) File::standard_output().write(request.text);
      return;
    }
    std::optional<std::uint64_t> options_digest;
    if (!is_embedded)
      options_digest = compute_options_digest(request.command->name, request.arguments);
    run_job(request.command->body, make_job_config(request.arguments), request.arguments,
            options_digest);
  }

 private:
  Communicator& communicator_;
  std::vector<std::string> command_line_;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
  /// Outlives Communicator::finish(), so that staged output is deleted only after all ranks have
  /// stopped writing to it.
  std::optional<Context> context_;
};

JobResult execute_on(Communicator& communicator, std::span<const Command> commands,
                     const std::vector<std::string>& command_line) {
  JobRunner runner(communicator, command_line);
  return runner.supervise(
      [&] { runner.run_request(parse_command_line(commands, command_line), false); });
}

/// Runs `work` on a duplicate of `parent`, and throws a failure on all ranks.
void supervise_embedded(MPI_Comm parent, const std::vector<std::string>& arguments,
                        const std::function<void(JobRunner&)>& work) {
  Communicator communicator(to_handle(parent));
  std::vector<std::string> reported_command{"run_on"};
  reported_command.append_range(arguments);
  JobRunner runner(communicator, std::move(reported_command));
  const JobResult result = runner.supervise([&] { work(runner); });
  if (result.status == 2) throw UsageError(result.message);
  if (result.status != 0) throw Error(result.message);
}

}  // namespace

JobResult execute(std::span<const Command> commands, const std::vector<std::string>& command_line) {
  Communicator communicator;
  return execute_on(communicator, commands, command_line);
}

void detail::run_embedded(MPI_Comm communicator, const std::function<void(Job&)>& body,
                          const JobConfig& config) {
  supervise_embedded(communicator, {},
                     [&](JobRunner& runner) { runner.run_job(body, config, {}, std::nullopt); });
}

void detail::run_embedded(MPI_Comm communicator, const std::function<void(Job&)>& body,
                          const std::vector<std::string>& arguments) {
  const Command command{"", "", "", with_table_options({}), body, false};
  supervise_embedded(communicator, arguments, [&](JobRunner& runner) {
    runner.run_request(parse_options(command, "millrace", arguments), true);
  });
}

int run(int argc, char** argv, const std::vector<Command>& commands) {
  install_signal_handlers();
  const MpiEnvironment environment;
  if (environment.has_launcher()) install_sigpipe_handler();
  Communicator communicator;
  const JobResult result = execute_on(communicator, commands, {argv, argv + argc});
  if (result.status == 0) return 0;
  if (communicator.is_root()) {
    print_failure(result);
  } else {
    wait_for_termination();  // An exit here would race with the abort on rank 0.
  }
  // After a non-zero exit without MPI_Abort, a launcher waits a second and prints a long notice.
  if (environment.has_launcher()) Communicator::abort(result.status);
  return result.status;
}

int run(int argc, char** argv, std::function<void(Job&)> body) {
  return run(argc, argv,
             std::vector<Command>{{"", "", "", with_table_options({}), std::move(body)}});
}

}  // namespace millrace
