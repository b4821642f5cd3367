// Runs jobs inside the test process, and makes assertions about their results.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

#include "millrace/api/command.hpp"
#include "support/strings.hpp"

namespace millrace::test {

/// The exit status and output of a job.
struct Result {
  int status = 0;
  std::string output;
  /// The error message or, for a child process, all of standard error.
  std::string message;
};

/// Collective: runs a job in this process with `--quiet`. Unless `arguments` has `-o`, the output
/// is a new directory `out`. Checks that all ranks get the same result.
Result run_job(const Strings& arguments, const Command& command);
Result run_job(const Strings& arguments, std::function<void(Job&)> body);

/// A counter in the report of the result in `out`; -1 if there is none.
std::int64_t reported(const std::string& group, const std::string& name);

/// The notes in that report, each on a line.
std::string reported_notes();

/// Whether two texts are equal. A failure shows the first difference.
testing::AssertionResult same_text(std::string_view actual, std::string_view expected);

testing::AssertionResult contains(std::string_view text, std::string_view substring);

/// Whether the job succeeded with just this output.
testing::AssertionResult wrote(const Result& result, std::string_view expected);

/// Whether the job failed with `status`, and its message contains `expected_message`.
testing::AssertionResult failed(const Result& result, int status,
                                std::string_view expected_message);

/// The body of a job that writes each word with its count.
void count_words(Job& job);

/// The body of a job that writes each line unchanged.
void copy_lines(Job& job);

}  // namespace millrace::test
