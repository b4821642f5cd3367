// Signal handling: handlers set flags, which the job checks at safe points.
#pragma once

namespace millrace {

/// Converts SIGINT and SIGTERM to an Error at the next throw_if_interrupted(), so that the job
/// removes its uncommitted output. A process that does not reach that call within 3 s is killed.
/// SIGUSR1, which a scheduler sends before a time limit, only sets is_checkpoint_signal_pending().
void install_signal_handlers();

/// Makes a write to a pipe without a reader fail with EPIPE. Otherwise SIGPIPE would kill the rank,
/// and the launcher would print a long diagnostic.
void install_sigpipe_handler();

void throw_if_interrupted();

/// Blocks until poll() reports `event`. Throws an Error on SIGINT or SIGTERM, even if termination
/// is deferred.
void wait_until_ready(int descriptor, short event);

bool is_checkpoint_signal_pending();
bool is_termination_pending();

/// While `is_deferred` is true, SIGTERM only sets is_termination_pending(), so that the job can
/// write a checkpoint. The process is then killed unless it calls throw_if_interrupted() every 30
/// s.
void defer_termination(bool is_deferred);

/// Restores the default action of SIGTERM and sleeps for 5 s.
void wait_for_termination();

}  // namespace millrace
