// records() and whole_files().
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Records = InTempDirectory;
using WholeFiles = InTempDirectory;

void list_records(Job& job) {
  job.records(4)
      .map([](const Record& record, auto& emit) {
        emit(record[0], record[1], record[2], record[3]);
      })
      .write();
}

TEST_F(Records, AreCompleteAcrossSplitsAndBlocks) {
  for_each_seed(8, [](Random& random) {
    std::string expected;
    for (const std::string name : {"a", "b", "c"}) {
      const std::string line_end = random.pick({"\n", "\r\n", "\r"});
      std::string text;
      for (std::size_t count = random.scale(40) - 1; count-- > 0;) {
        Strings lines(4);
        for (std::string& line : lines)
          text += (line = random.bytes(random.scale(60) - 1, "@+A")) + line_end;
        expected += model::row(lines);
      }
      write_command_output(random.one_in(4) ? "gzip" : "cat", name,
                           text + random.pick({"", line_end}));
    }
    EXPECT_TRUE(
        wrote(run_job(Strings{"a", "b", "c"} + random.generate_tiny_size_options(), list_records),
              expected));
  });
}

TEST_F(Records, FailIfTheFileEndsWithinOne) {
  write_file("reads", "@a\nAC\n+\n!!\n@b\nGT\n");
  EXPECT_TRUE(failed(run_job({"reads", "-D", "millrace.split_bytes=3"}, list_records), 1,
                     "reads, line 5: the file ends after 2 of this record's 4 lines"));
}

void list_files(Job& job) {
  job.whole_files()
      .map([](const WholeFile& file, auto& emit) { emit(file.name(), file.bytes()); })
      .write();
}

TEST_F(WholeFiles, AreDecodedAndNeverSplit) {
  write_directory("in", {{"a", "\uFEFFone\r\ntwo"}, {"b", ""}, {"c", "PK\x03\x04"}});
  write_command_output("iconv -t UTF-16 | zstd", "in/d", "three");
  EXPECT_TRUE(wrote(run_job({"in", "-D", "millrace.split_bytes=2"}, list_files),
                    "a\t\"one\r\ntwo\"\nb\t\nc\tPK\x03\x04\nd\tthree\n"));
}

TEST_F(WholeFiles, AreRejectedAboveTheSizeLimit) {
  write_file("huge", "");
  run_on_root([] { fs::resize_file("huge", max_record_size + 1); });
  EXPECT_TRUE(failed(run_job({"huge"}, list_files), 1, "huge is longer than the limit of 1 GiB"));
}

}  // namespace
}  // namespace millrace::test
