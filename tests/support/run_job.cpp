#include "support/run_job.hpp"

#include <algorithm>
#include <millrace/millrace.hpp>
#include <nlohmann/json.hpp>

#include "millrace/api/run.hpp"
#include "support/files.hpp"
#include "support/ranks.hpp"

namespace millrace::test {
namespace {

nlohmann::json read_report() { return nlohmann::json::parse(read_file("out/_report.json")); }

std::string format_excerpt(std::string_view text) {
  return testing::PrintToString(std::string(text.substr(0, 400)));
}

testing::AssertionResult make_result_failure(const Result& result) {
  return testing::AssertionFailure() << "status " << result.status << ", message " << result.message
                                     << ", output " << format_excerpt(result.output);
}

}  // namespace

Result run_job(const Strings& arguments, const Command& command) {
  const auto option = std::ranges::find(arguments, "-o");
  const bool names_output = option != arguments.end();
  run_on_root([&] {
    if (!names_output) std::filesystem::remove_all("out");
  });
  const Strings start = names_output ? Strings{"test"} : Strings{"test", "-o", "out"};
  const JobResult job_result = execute({&command, 1}, start + Strings{"--quiet"} + arguments);

  const std::string status_line = std::to_string(job_result.status) + ' ' + job_result.message;
  EXPECT_EQ(status_line, all_gather_strings(status_line).front());
  if (job_result.status != 0) return {job_result.status, "", job_result.message};
  return {0, read_output(names_output ? option[1] : "out"), ""};
}

Result run_job(const Strings& arguments, std::function<void(Job&)> body) {
  return run_job(arguments, Command{"", "", "", with_table_options({}), std::move(body)});
}

std::int64_t reported(const std::string& group, const std::string& name) {
  const nlohmann::json count = read_report()["counters"][group][name];
  return count.is_null() ? -1 : count.get<std::int64_t>();
}

std::string reported_notes() {
  const nlohmann::json notes = read_report()["notes"];
  std::string lines;
  for (const auto& note : notes) lines += note.get<std::string>() + '\n';
  return lines;
}

testing::AssertionResult same_text(std::string_view actual, std::string_view expected) {
  if (actual == expected) return testing::AssertionSuccess();
  const std::string_view common(actual.begin(), std::ranges::mismatch(actual, expected).in1);
  const std::size_t begin =
      std::max(common.rfind('\n') + 1, common.size() - std::min<std::size_t>(common.size(), 200));
  return testing::AssertionFailure() << "from line " << std::ranges::count(common, '\n') + 1
                                     << "\n  actual:   " << format_excerpt(actual.substr(begin))
                                     << "\n  expected: " << format_excerpt(expected.substr(begin));
}

testing::AssertionResult contains(std::string_view text, std::string_view substring) {
  if (text.find(substring) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no " << format_excerpt(substring) << " in:\n" << text;
}

testing::AssertionResult wrote(const Result& result, std::string_view expected) {
  return result.status == 0 ? same_text(result.output, expected) : make_result_failure(result);
}

testing::AssertionResult failed(const Result& result, int status,
                                std::string_view expected_message) {
  if (result.status != status || !result.output.empty()) return make_result_failure(result);
  return contains(result.message, expected_message);
}

void count_words(Job& job) {
  job.lines()
      .map<std::string_view, std::uint64_t>([](const Line& line, auto& emit) {
        for (const std::string_view word : line.words()) emit(word, 1);
      })
      .reduce(std::plus{})
      .write();
}

void copy_lines(Job& job) {
  job.lines().map([](const Line& line, RowWriter& out) { out.line(line.text()); }).write();
}

}  // namespace millrace::test
