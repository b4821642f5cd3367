// A checkpoint is used only if all its inputs, options and dependencies are unchanged.
#include <fstream>

#include "support/support.hpp"

namespace millrace::test {
namespace {

std::string make_numbered_lines(std::string_view word) {
  std::string text;
  for (int line = 0; line < 40; ++line) text += std::format("{}{}\n", word, line % 10);
  return text;
}

class CheckpointValidation : public InTempDirectory {
 protected:
  CheckpointValidation() {
    write_file("in", make_numbered_lines("a"));
    write_file("other", "1\n");
  }

  /// Sorts the lines, and writes each with `suffix`.
  void append_to_lines(const Source& source, const std::string& suffix) {
    source.lines()
        .map<std::string, int>([&](const Line& line, auto& emit) {
          ++mapped_count_;
          emit(std::string(line.text()) + suffix, 1);
        })
        .sorted()
        .map([&](const std::string& key, int, auto& emit) {
          if (fails_in_reduce_) throw Error("injected failure");
          emit(key);
        })
        .write();
  }

  Result run(const std::function<void(Job&)>& body, const Strings& extra_arguments = {}) {
    mapped_count_ = 0;
    testing::internal::CaptureStderr();
    Result result = run_job(
        Strings{"in", "--checkpoint-every", "0", "-D", "millrace.split_bytes=20"} + extra_arguments,
        body);
    log_ = all_gather_strings(testing::internal::GetCapturedStderr()).front();
    const Strings counts = all_gather_strings(std::to_string(mapped_count_));
    mapped_count_ = 0;
    for (const std::string& count : counts) mapped_count_ += std::stoi(count);
    return result;
  }

  /// Leaves a checkpoint of the complete map phase.
  void fail_in_reduce(const std::function<void(Job&)>& body, const Strings& extra_arguments = {}) {
    fails_in_reduce_ = true;
    EXPECT_TRUE(failed(run(body, extra_arguments), 1, "injected failure"));
    fails_in_reduce_ = false;
  }

  void expect_rerun(const Result& result, std::string_view reason, std::string_view last_row) {
    EXPECT_EQ(result.message, "");
    EXPECT_TRUE(result.output.ends_with(last_row)) << result.output;
    EXPECT_EQ(mapped_count_, 40);
    EXPECT_TRUE(contains(log_, reason));
    EXPECT_FALSE(fs::exists(".out.millrace"));
  }

  const std::function<void(Job&)> default_body_ = [this](Job& job) {
    append_to_lines(job, job.param<std::string>("suffix", ""));
  };
  bool fails_in_reduce_ = false;
  int mapped_count_ = 0;
  std::string log_;
};

TEST_F(CheckpointValidation, IgnoresRuntimeOptions) {
  fail_in_reduce(default_body_);
  EXPECT_EQ(run(default_body_, {"--memory", "64M", "--scratch", ".", "--overwrite"}).status, 0);
  EXPECT_EQ(mapped_count_, 0);
  EXPECT_EQ(log_, "");
}

TEST_F(CheckpointValidation, DetectsChangedOptions) {
  fail_in_reduce(default_body_, {"-D", "suffix=x"});
  expect_rerun(run(default_body_, {"-D", "suffix=y"}), "the options have changed", "a9y\n");
}

TEST_F(CheckpointValidation, DetectsChangedInputWithTheSameSizeAndMtime) {
  fail_in_reduce(default_body_);
  run_on_root([] {
    const auto time = fs::last_write_time("in");
    std::ofstream("in") << make_numbered_lines("b");
    fs::last_write_time("in", time);
  });
  expect_rerun(run(default_body_), "the input has changed", "b9\n");
}

TEST_F(CheckpointValidation, DetectsAChangedCacheFileOrSideFile) {
  const std::vector<std::function<std::string(Job&)>> readers{
      [](Job& job) { return std::string(job.broadcast("other").bytes()); },
      [](Job& job) { return job.side_file("other").read_all(); },
      [](Job& job) {
        job.depend_on("other");
        return read_file("other");
      }};
  for (const auto& read : readers) {
    const auto body = [&](Job& job) { append_to_lines(job, read(job).substr(0, 1)); };
    write_file("other", "1\n");
    fail_in_reduce(body);
    write_file("other", "22\n");
    expect_rerun(run(body), "other has changed", "a92\n");
  }
}

TEST_F(CheckpointValidation, DetectsAChangedValueFromRankZero) {
  std::string suffix = "x";
  const auto body = [&](Job& job) { append_to_lines(job, job.from_root([&] { return suffix; })); };
  fail_in_reduce(body);
  suffix = "y";
  expect_rerun(run(body), "a value that the job broadcasts", "a9y\n");
}

TEST_F(CheckpointValidation, KeepsTheStagesBeforeAChangedInput) {
  write_file("other", make_numbered_lines("b"));
  const auto body = [&](Job& job) {
    const auto lines = job.lines()
                           .map([&](const Line& line, auto& emit) {
                             mapped_count_ += 1000;
                             emit(line.text());
                           })
                           .collect<std::string_view>();
    append_to_lines(job.open_input({"other"}), lines.back());
  };
  fail_in_reduce(body);
  write_file("other", make_numbered_lines("cc"));
  expect_rerun(run(body), "ignoring the later stages", "cc9a9\n");
}

TEST_F(CheckpointValidation, DetectsACorruptOrMissingFile) {
  for (const std::string_view kind : {"data-", "state-"}) {
    for (const bool removes : {false, true}) {
      fail_in_reduce(default_body_);
      run_on_root([&] {
        for (const auto& entry : fs::directory_iterator(".out.millrace/1")) {
          if (!entry.path().filename().native().starts_with(kind)) continue;
          std::fstream(entry.path()).seekp(2).write("??", 2);
          if (removes) fs::remove(entry);
        }
      });
      expect_rerun(run(default_body_), kind == "state-" && removes ? "" : "is damaged", "a9\n");
    }
  }
}

TEST_F(CheckpointValidation, KeepsTheCheckpointAfterAMistypedCommand) {
  fail_in_reduce(default_body_);
  EXPECT_TRUE(failed(run(default_body_, {"--cache", "absent"}), 1, "absent"));
  EXPECT_EQ(run(default_body_).status, 0);
  EXPECT_EQ(mapped_count_, 0);
}

TEST_F(CheckpointValidation, WritesNoCheckpointForALocalOrUnversionedSource) {
  const std::vector numbers{1, 2, 3};
  const auto emit_number = [](int number, auto& emit) { emit(number); };
  fail_in_reduce([&](Job& job) {
    append_to_lines(job, std::to_string(job.local(numbers).collect<int>().size()));
  });
  EXPECT_FALSE(fs::exists(".out.millrace"));
  fail_in_reduce([&](Job& job) {
    append_to_lines(job, std::to_string(job.source(numbers, emit_number).collect<int>().size()));
  });
  EXPECT_FALSE(fs::exists(".out.millrace"));
}

TEST_F(CheckpointValidation, RejectsATotalOfAVariableThatAMapperModified) {
  bool fails_early = true;
  const auto body = [&](Job& job) {
    std::uint64_t lines = 0;
    const auto kept =
        job.lines().map([&](const Line&, auto& emit) { emit(++lines); }).keep<std::uint64_t>();
    if (fails_early) throw Error("injected failure");
    append_to_lines(job, std::to_string(job.total(lines)));
  };
  fail_in_reduce(body);
  fails_early = false;
  EXPECT_TRUE(failed(run(body), 75, "a variable passed to job.total() is not checkpointed"));
  EXPECT_TRUE(run(body).output.ends_with("a940\n"));
}

}  // namespace
}  // namespace millrace::test
