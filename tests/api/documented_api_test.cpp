// Compiles and runs the documented API names that the other test directories do not use.
#include <millrace/millrace.hpp>

#include "support/support.hpp"

namespace millrace::test {
namespace {

using DocumentedApi = InTempDirectory;

TEST_F(DocumentedApi, BookmarkRereadsAPartition) {
  write_file("in", "1b\n0a\n1a\n");
  const Result result = run_job({"in"}, [](Job& job) {
    job.lines()
        .map<std::string_view, int>([](const Line& line, auto& emit) { emit(line.text(), 0); })
        .partition_by(2, [](std::string_view key) { return key[0] - '0'; })
        .each_partition([](auto& pairs, RowWriter& output) {
          const auto reopen_partition = pairs.bookmark();
          for (; !pairs.done(); pairs.advance()) output.field(pairs.key());
          for (const auto cursor = reopen_partition(); !cursor->done(); cursor->advance())
            output.field(cursor->key());
          output.end_row();
        })
        .write();
  });
  EXPECT_TRUE(wrote(result, "0a\t0a\n1a\t1b\t1a\t1b\n"));
}

TEST_F(DocumentedApi, AddToOutputCopiesAFileBesideTheParts) {
  write_file("model", "weights");
  const Result result = run_job({"model"}, [](Job& job) {
    const auto tasks = job.source(std::vector{0, 1}, [](int task, auto& emit) { emit(task); });
    const auto write_part = [&](int task, RowWriter& output) {
      job.add_to_output("model", std::format("model-{}", task));
      output(task);
    };
    job.write_parts(tasks.map(write_part), 2);
  });
  EXPECT_TRUE(wrote(result, "0\n1\n"));
  EXPECT_EQ(read_file("out/model-0"), "weights");
  EXPECT_EQ(read_file("out/model-1"), "weights");
}

TEST_F(DocumentedApi, ScratchDirectoryIsEmptyPrivateAndRemoved) {
  write_file("in", "");
  std::string path;
  const Result result = run_job({"in"}, [&](Job& job) {
    const auto directory = job.scratch_folder();
    path = directory.path();
    EXPECT_TRUE(fs::is_empty(path));
    fs::create_directory(path + "/child");
  });
  EXPECT_EQ(result.status, 0) << result.message;
  EXPECT_EQ(std::ranges::count(all_gather_strings(path), path), 1);
  EXPECT_FALSE(fs::exists(path));
}

TEST_F(DocumentedApi, DescribeColumnsNamesHdf5Datasets) {
  write_file("in", "a b b\n");
  const auto write_table = [](Job& job) {
    job.describe_columns({.names = {"token", "total"}});
    count_words(job);
  };
  EXPECT_EQ(run_job({"in", "-o", "counts.h5"}, write_table).status, 0);
  const Result result = run_job({"counts.h5"}, [](Job& job) {
    job.rows({"total", "token"})
        .map([](const Row& row, auto& emit) { emit(row[0], row[1]); })
        .write();
  });
  EXPECT_TRUE(wrote(result, "1\ta\n2\tb\n"));
}

TEST_F(DocumentedApi, ShowKeysAsFormatsTheKeysOfTheReport) {
  write_file("in", "a\nb\nb\n");
  const Result result = run_job({"in", "--report-keys"}, [](Job& job) {
    job.lines()
        .show_keys_as([](std::string_view key) { return std::format("key={}", key); })
        .map<std::string_view, int>([](const Line& line, auto& emit) { emit(line.text(), 1); })
        .reduce(std::plus{})
        .write();
  });
  EXPECT_TRUE(wrote(result, "a\t1\nb\t2\n"));
  EXPECT_TRUE(contains(read_file("out/_report.json"), R"("key":"key=b")"));
}

TEST_F(DocumentedApi, WarnPrintsOnRankZeroAndNoteIsReported) {
  write_file("in", "a\n");
  testing::internal::CaptureStderr();
  const Result result = run_job({"in"}, [](Job& job) {
    job.warn("the model is outdated");
    job.note("model version 3");
    copy_lines(job);
  });
  const std::string error_output = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(wrote(result, "a\n"));
  EXPECT_EQ(error_output.contains("the model is outdated"), get_test_rank() == 0) << error_output;
  EXPECT_EQ(reported_notes(), "model version 3\n");
}

TEST_F(DocumentedApi, NeedsInputDecidesWhetherInputsAreRequired) {
  Command command;
  command.body = [](Job& job) {
    job.source(std::vector{4, 5}, [](int number, auto& emit) { emit(number); }).write();
  };
  EXPECT_EQ(run_job({}, command).status, 2);
  command.needs_input = false;
  EXPECT_TRUE(wrote(run_job({}, command), "4\n5\n"));
}

TEST_F(DocumentedApi, ParseReplacesTheParserAndErrorSetsTheExitStatus) {
  Command command;
  command.needs_input = false;
  command.parse = [](std::span<const std::string> words) -> std::variant<Arguments, std::string> {
    return Arguments{.inputs = {}, .options = {{"last word", words.back()}}};
  };
  command.body = [](Job& job) {
    throw Error("received " + job.arguments().value("last word").value_or(""), 42);
  };
  EXPECT_TRUE(failed(run_job({"+custom"}, command), 42, "received +custom"));
}

TEST_F(DocumentedApi, RowBatchesYieldColumnsForFindMany) {
  write_file("logins.csv", "day,uid\n1,7\n2,9\n3,8\n");
  write_file("users.csv", "uid,name\n7,Ada\n8,Lin\n");
  const Result result = run_job({"logins.csv", "--cache", "users.csv#users"}, [](Job& job) {
    const auto users = job.cache("users").as_table("uid", {"name"});
    job.row_batches({"uid", "day"})
        .map([&](const RowBatch& batch, auto& emit) {
          const auto matches = users.find_many(batch.column(0));
          for (std::size_t i = 0; i < batch.size(); ++i)
            if (matches[i]) emit(batch.column(1)[i], matches[i][0]);
        })
        .write();
  });
  EXPECT_TRUE(wrote(result, "1\tAda\n3\tLin\n"));
}

TEST_F(DocumentedApi, AnInputThatIsOverwrittenWhileItIsMappedFailsTheJob) {
  write_file("in", "old\n");
  const Result result = run_job({"in"}, [](Job& job) {
    job.lines()
        .map([](const Line& line, auto& emit) {
          File::open_for_writing("in").write("new and longer\n");
          emit(line.text());
        })
        .write();
  });
  EXPECT_TRUE(failed(result, 1, "input in was changed during the job"));
}

}  // namespace
}  // namespace millrace::test
